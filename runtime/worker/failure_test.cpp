// Fails the 1st, 2nd, ... nth driver call, or host allocation, of each operation in turn.

#include "runtime/launch/context.h"
#include "runtime/testing/counted_heap.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using testing::AnyOf;
using testing::ElementsAre;

enum class Failing : std::uint8_t { kDriverCalls, kHostAllocations };

// Makes one step of whatever runs inside during() fail.
class Saboteur {
 public:
  Saboteur(Failing what, std::ptrdiff_t nth) : what_(what), nth_(nth) {}

  [[nodiscard]] DeviceOptions device_options() {
    return {.id = DeviceId{1},
            .faults = [this](DriverCall) { return calls_left_ > 0 && --calls_left_ == 0; }};
  }

  template <class Operation>
  auto during(const Operation& operation) {
    std::atomic<std::ptrdiff_t>& left =
        what_ == Failing::kDriverCalls ? calls_left_ : heap().fail_in;
    left = nth_;
    auto result = operation();
    struck_ = left.exchange(0) == 0;
    // A failure may be absorbed by a retry, but none comes from nowhere.
    if (!result) {
      EXPECT_TRUE(struck_) << outcome_of(result);
      EXPECT_THAT(result.error().code, AnyOf(ErrorCode::kOutOfMemory, ErrorCode::kDeviceFault))
          << outcome_of(result);
      EXPECT_THAT(result.error().message,
                  AnyOf(testing::HasSubstr("memory"), testing::HasSubstr("the driver failed")));
    }
    return result;
  }
  [[nodiscard]] bool struck() const { return struck_; }

 private:
  Failing what_;
  std::ptrdiff_t nth_;
  std::atomic<std::ptrdiff_t> calls_left_ = 0;
  bool struck_ = false;
};

void inner(GraphBody& graph, Builtins kernels) {
  const Tensor y = graph.tensor(0);
  const Tensor moved =
      graph
          .submit(kernels.copy_async,
                  TaskArgs().add_input(y).add_output(NewTensor{y.dtype(), y.shape()}))
          .output();
  graph.submit(kernels.roll, TaskArgs().add_inout(moved).blocks(2).sync_start());
  graph.submit(kernels.accumulate, TaskArgs().add_inout(y).add_input(moved));
  graph.submit(kernels.await, TaskArgs().add_input(y.at({0})).add_scalar(1));
}

void outer(GraphBody& graph, Builtins kernels) {
  graph.submit_graph(GRAPH_KEY("inner"), inner, TaskArgs().add_inout(graph.tensor(0)), kernels);
}

// A worker, and a program that uses most of the runtime: y = {1, 2, 3} becomes {3, 5, 4}, and z a
// copy.
struct Bench {
  Bench(const Arch& arch, Saboteur& saboteur) : worker(arch, saboteur.device_options()) {}

  Worker worker;
  Builtins kernels = register_builtins(worker.kernels()).value();
  std::vector<std::uint32_t> y{1, 2, 3};
  std::vector<std::uint32_t> z{0, 0, 0};
  RunArgs host_args = std::move(RunArgs().inout("y", y).out("z", z));
  Orchestrate program = [this](Orchestration& graph) {
    graph.submit_graph(outer, TaskArgs().add_inout(graph.tensor(0)), kernels);
    graph.submit(kernels.copy, TaskArgs()
                                   .name("a name too long for a short string")
                                   .add_input(graph.tensor(0))
                                   .add_output(graph.tensor(1)));
  };
};

// The same in kernel mode.
struct KernelBench : Bench {
  KernelBench(const Arch& arch, Saboteur& saboteur) : Bench(arch, saboteur) {
    EXPECT_THAT(device.copy_to(on_y.address, std::as_bytes(std::span(y))), Succeeds());
  }

  Status init() { return context.init({.seed = 1}, plan); }
  Status launch() { return context.launch(id, args, stream); }
  void make_ready() {
    EXPECT_THAT(init(), Succeeds());
    id = context.prepare_callable(callable).value();
  }
  std::vector<std::uint32_t> fetch(const DeviceTensor& tensor) {
    EXPECT_THAT(device.copy_from(std::as_writable_bytes(std::span(z)), tensor.address), Succeeds());
    return z;
  }
  void expect_only_the_callers_resources() {
    EXPECT_EQ(device.memory().bytes_in_use(), 24U);
    EXPECT_EQ(device.streams().live_handles(), 1U);
  }

  Device& device = worker.device();
  DeviceTensor on_y{device.malloc(12).value(), DType::kU32, {3}};
  DeviceTensor on_z{device.malloc(12).value(), DType::kU32, {3}};
  RunArgs args = std::move(RunArgs().inout("y", on_y).out("z", on_z));
  StreamId stream = device.streams().create_stream().value();
  LaunchContext context{device};
  Callable callable{{Direction::kInOut, Direction::kOut}, 0, program};
  Requirements plan = LaunchContext(device).requirements(callable, args).value();
  CallableId id{};
};

class EachFailure : public testing::TestWithParam<std::tuple<std::size_t, Failing>> {
 protected:
  void SetUp() override {
    if (failing_ == Failing::kHostAllocations && !heap_can_fail()) GTEST_SKIP() << "not under TSan";
  }

  // Runs the scenario with each step failing, until there is none left to fail. Returns their
  // number.
  template <class Scenario>
  std::ptrdiff_t sweep(const Scenario& scenario) {
    for (std::ptrdiff_t nth = 1;; ++nth) {
      SCOPED_TRACE(nth);
      Saboteur saboteur(failing_, nth);
      const std::size_t live_bytes = heap().live_bytes;
      scenario(saboteur);
      // The first round also makes what libraries keep for good.
      if (nth > 1 && !HasFailure()) {
        EXPECT_EQ(heap().live_bytes.load(), live_bytes) << "a leak";
      }
      if (!saboteur.struck() || HasFailure()) return nth - 1;
    }
  }

  const Arch& arch_ = *architectures()[std::get<0>(GetParam())];
  Failing failing_ = std::get<1>(GetParam());
};
INSTANTIATE_TEST_SUITE_P(On, EachFailure,
                         testing::Combine(testing::Range(std::size_t{0}, architectures().size()),
                                          testing::Values(Failing::kDriverCalls,
                                                          Failing::kHostAllocations)),
                         [](const auto& point) {
                           return std::string(architectures()[std::get<0>(point.param)]->name) +
                                  (std::get<1>(point.param) == Failing::kDriverCalls ? "_driver"
                                                                                     : "_host");
                         });

TEST_P(EachFailure, OfABuildLeavesTheBuilderAsGoodAsNew) {
  const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
    Bench bench(arch_, saboteur);
    Bench clean(arch_, saboteur);
    std::ignore =
        saboteur.during([&] { return bench.worker.build(bench.host_args, bench.program); });
    EXPECT_TRUE(std::ranges::equal(
        bench.worker.build(bench.host_args, bench.program).value().serialize().bytes(),
        clean.worker.build(clean.host_args, clean.program).value().serialize().bytes()));
    EXPECT_EQ(bench.worker.device_bytes_in_use(), 0U);
  });
  // Building touches no device.
  EXPECT_EQ(steps == 0, failing_ == Failing::kDriverCalls) << steps;
}

TEST_P(EachFailure, OfAnUploadCanBeRetriedToTheSameBytes) {
  const auto uploaded_bytes = [&](Saboteur& saboteur, bool sabotaged) {
    KernelBench bench(arch_, saboteur);
    Packet packet = bench.worker.build(bench.args, bench.program).value().serialize();
    Slot slot = Slot::seal(bench.device, bench.plan.capacity).value();
    EXPECT_THAT(packet.bind(slot.identity(), std::array{Region{bench.on_y.address, 12},
                                                        Region{bench.on_z.address, 12}}),
                Succeeds());
    if (sabotaged && !saboteur.during([&] { return slot.load(packet); })) {
      EXPECT_THAT(slot.execute({}), Fails(ErrorCode::kInvalidState, "holds no packet"));
    }
    EXPECT_THAT(slot.load(packet), Succeeds());
    EXPECT_THAT(slot.execute({.seed = 1}), Completes(2));
    std::vector<std::byte> bytes;
    for (const Region region : {slot.identity().packet, slot.identity().definitions}) {
      std::ranges::copy(bench.device.memory().fetch(region).value(), std::back_inserter(bytes));
    }
    return bytes;
  };
  EXPECT_GE(sweep([&](Saboteur& saboteur) {
              EXPECT_EQ(uploaded_bytes(saboteur, true), uploaded_bytes(saboteur, false));
            }),
            3);
}

TEST_P(EachFailure, OfARunCopiesNothingBackAndCanBeRetried) {
  for (const RunOptions& options :
       {RunOptions{.seed = 1, .trace = true}, RunOptions{.threads = 2}}) {
    const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
      Bench bench(arch_, saboteur);
      const BuildLease build = bench.worker.build(bench.host_args, bench.program).value();
      if (!saboteur.during([&] { return bench.worker.run(bench.host_args, build, options); })) {
        EXPECT_THAT(bench.y, ElementsAre(1, 2, 3));
        EXPECT_THAT(bench.z, ElementsAre(0, 0, 0));
        EXPECT_THAT(bench.worker.run(bench.host_args, build, options), Completes(2));
      }
      EXPECT_THAT(bench.z, ElementsAre(3, 5, 4));
    });
    EXPECT_GE(steps, 13);
  }
}

TEST_P(EachFailure, OfAStreamedRunCopiesNothingBackAndCanBeRetried) {
  for (RunOptions options : {RunOptions{.seed = 1, .trace = true}, RunOptions{.threads = 1}}) {
    options.runtime = Runtime::kStreaming;
    options.rings = each_ring({2, 64, 1});
    const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
      Bench bench(arch_, saboteur);
      const auto run = [&] { return bench.worker.run(bench.host_args, bench.program, options); };
      if (!saboteur.during(run)) {
        EXPECT_THAT(bench.y, ElementsAre(1, 2, 3));
        EXPECT_THAT(bench.z, ElementsAre(0, 0, 0));
        EXPECT_THAT(run(), Completes(2));
      }
      EXPECT_THAT(bench.z, ElementsAre(3, 5, 4));
    });
    EXPECT_GE(steps, 10);
  }
}

TEST_P(EachFailure, OfInitRollsBack) {
  const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
    KernelBench bench(arch_, saboteur);
    if (saboteur.during([&] { return bench.init(); })) return;
    EXPECT_EQ(bench.context.state(), ContextState::kNew);
    bench.expect_only_the_callers_resources();
    bench.make_ready();
    EXPECT_THAT(bench.launch(), Succeeds());
    EXPECT_THAT(bench.fetch(bench.on_z), ElementsAre(3, 5, 4));
  });
  EXPECT_GE(steps, 13);
}

TEST_P(EachFailure, OfALaunchRunsNoneOfItAndClosesCleanly) {
  for (const bool captured : {false, true}) {
    const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
      KernelBench bench(arch_, saboteur);
      Streams& streams = bench.device.streams();
      bench.make_ready();
      ASSERT_THAT(captured ? streams.begin_capture(bench.stream) : Status(), Succeeds());
      const bool launched = saboteur.during([&] { return bench.launch(); }).has_value();
      const bool poisoned = bench.context.state() == ContextState::kPoisoned;
      // Only a host allocation can fail before anything is enqueued.
      if (failing_ == Failing::kDriverCalls || launched) {
        EXPECT_EQ(poisoned, !launched);
      }
      if (captured) {
        const Result<CapturedGraphId> graph = streams.end_capture(bench.stream);
        ASSERT_EQ(graph.has_value(), !poisoned);
        if (graph) {
          EXPECT_TRUE(streams.launch(*graph, bench.stream) && streams.destroy(*graph));
        }
      }
      EXPECT_THAT(streams.synchronize(bench.stream), Succeeds());
      EXPECT_EQ(bench.fetch(bench.on_y).front(), launched ? 3U : 1U);
      EXPECT_EQ(bench.launch().has_value(), !poisoned);
      EXPECT_THAT(bench.context.close(), Succeeds());
      bench.expect_only_the_callers_resources();
    });
    EXPECT_GE(steps, 13);
  }
}

TEST_P(EachFailure, OnTheDeviceSurfacesAtTheNextWait) {
  const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
    KernelBench bench(arch_, saboteur);
    bench.make_ready();
    ASSERT_THAT(bench.launch(), Succeeds());
    const Status waited =
        saboteur.during([&] { return bench.device.streams().synchronize(bench.stream); });
    EXPECT_EQ(bench.context.state(), waited ? ContextState::kReady : ContextState::kPoisoned);
    EXPECT_THAT(bench.context.close(), Succeeds());
    bench.expect_only_the_callers_resources();
  });
  EXPECT_GE(steps, 3);
}

TEST_P(EachFailure, OfCloseLeavesItClosingUntilARetry) {
  const std::ptrdiff_t steps = sweep([&](Saboteur& saboteur) {
    KernelBench bench(arch_, saboteur);
    bench.make_ready();
    if (!saboteur.during([&] { return bench.context.close(); })) {
      EXPECT_EQ(bench.context.state(), ContextState::kClosing);
      EXPECT_THAT(bench.launch(), Fails(ErrorCode::kInvalidState, "is closing"));
      EXPECT_THAT(bench.context.close(), Succeeds());
    }
    EXPECT_EQ(bench.context.state(), ContextState::kClosed);
    bench.expect_only_the_callers_resources();
  });
  // Two streams, five events and the memory; closing allocates nothing.
  EXPECT_EQ(steps, failing_ == Failing::kDriverCalls ? 8 : 0);
}

}  // namespace
}  // namespace lockstep
