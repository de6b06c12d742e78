#include "runtime/packet/packet.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;
using testing::Each;
using testing::ElementsAre;

template <class T>
concept Computable = requires(T scalar) { scalar + 1; } || std::convertible_to<T, double> ||
                     std::convertible_to<T, Scalar>;
static_assert(!Computable<decltype(std::declval<GraphBody>().scalar(0))>,
              "nothing can be derived from a boundary scalar");
template <class T>
concept SeesElements = requires(T& graph) { graph.get(Tensor()); };
static_assert(SeesElements<Orchestration> && !SeesElements<GraphBody>);
static_assert(!ConstructionParameter<const int*> && !ConstructionParameter<std::string_view>);
struct HidesAPointer {
  std::uint64_t size;
  const int* data;
};
static_assert(!ConstructionParameter<HidesAPointer> &&
              !ConstructionParameter<std::reference_wrapper<const int>>);

// y += x + k, through a temporary.
void step(GraphBody& graph, Builtins kernels) {
  const Tensor x = graph.tensor(0);
  const Submitted sum =
      graph.submit(kernels.add_scalar, TaskArgs()
                                           .add_input(x)
                                           .add_output(NewTensor{x.dtype(), x.shape(), "t"})
                                           .add_scalar(graph.scalar(0)));
  graph.submit(kernels.accumulate, TaskArgs().add_inout(graph.tensor(1)).add_input(sum.output()));
}

void twice(GraphBody& graph, Builtins kernels) {
  for (int call = 0; call < 2; ++call) {
    graph.submit_graph(
        GRAPH_KEY("step"), step,
        TaskArgs().add_tensors(graph.tensor(0), graph.tensor(1)).add_scalar(graph.scalar(0)),
        kernels);
  }
}

class Graphs : public TargetTest {
 protected:
  using Body = std::function<void(Orchestration&, const Tensor& x, const Tensor& y)>;

  Result<RunReport> run_on_x_and_y(const Body& body) {
    return run(RunArgs().in("x", x_).inout("y", y_),
               [&](Orchestration& graph) { body(graph, graph.tensor(0), graph.tensor(1)); });
  }
  void call_step(Orchestration& graph, const Tensor& x, const Tensor& y, Scalar k) {
    graph.submit_graph(GRAPH_KEY("step"), step, TaskArgs().add_input(x).add_inout(y).add_scalar(k),
                       builtins_);
  }
  std::uint64_t heap_bytes() { return worker_.last_build()->image.heap_bytes; }

  const Builtins builtins_ = static_cast<const Builtins&>(kernels_);
  std::vector<std::int32_t> x_{1, 2, 3, 4};
  std::vector<std::int32_t> y_{0, 0, 0, 0};
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Graphs);

TEST_P(Graphs, AreRecordedAndUploadedOnceAcrossCallsAndRuns) {
  const auto program = [&](Orchestration& graph, const Tensor& x, const Tensor& y) {
    call_step(graph, x.slice(0, 0, 2), y.slice(0, 0, 2), 10);
    call_step(graph, x.slice(0, 2, 4), y.slice(0, 1, 3), 20);
    call_step(graph, x.slice(0, 1, 3), y.slice(0, 2, 4), 30);
  };
  const RunReport first = run_on_x_and_y(program).value();
  EXPECT_THAT(y_, ElementsAre(11, 35, 56, 33));
  EXPECT_EQ(first.completed, 3U);
  EXPECT_EQ(first.counters.slots, 3U);
  EXPECT_EQ(first.counters.records, 1U);
  EXPECT_EQ(first.counters.hits, 2U);
  EXPECT_EQ(first.counters.definition_bytes_uploaded,
            worker_.last_build()->image.definitions.size());
  EXPECT_GT(first.counters.definition_bytes_uploaded, 0U);

  const RunReport second = run_on_x_and_y(program).value();
  EXPECT_THAT(y_, ElementsAre(22, 70, 112, 66));
  EXPECT_EQ(second.counters.records, 0U);
  EXPECT_EQ(second.counters.hits, 3U);
  EXPECT_EQ(second.counters.definition_bytes_uploaded, 0U);

  worker_.limit_definition_cache(0);
  EXPECT_EQ(run_on_x_and_y(program).value().counters.records, 3U);
  EXPECT_THAT(y_, ElementsAre(33, 105, 168, 99));
}

TEST_P(Graphs, ALeaseOutlastsLaterBuildsAndRunsAnywhere) {
  static_assert(!std::is_copy_constructible_v<BuildLease> &&
                std::is_move_constructible_v<BuildLease>);
  const RunArgs args = std::move(RunArgs().in("x", x_).inout("y", y_).scalar(10));
  const auto program = [&](Orchestration& graph) {
    call_step(graph, graph.tensor(0), graph.tensor(1), graph.scalar(0));
  };
  const BuildLease build = worker_.build(args, program).value();
  const Packet before = build.serialize();
  EXPECT_EQ(worker_.device_bytes_in_use(), 0U);
  EXPECT_THAT(worker_.run(args, build, options_), Completes(1));

  // More Definitions than the device has room for, so that their region grows and moves.
  constexpr auto kLarge = [](GraphBody& graph) {
    for (int node = 0; node < 150'000; ++node) graph.submit_dummy(TaskArgs());
  };
  const std::uint64_t small_slot = worker_.device_bytes_in_use();
  EXPECT_THAT(run(RunArgs(), [&](Orchestration& graph) { graph.submit_graph(kLarge, TaskArgs()); }),
              Completes(1));
  EXPECT_GT(worker_.device_bytes_in_use(), small_slot);

  Worker other(*architectures().back());
  ASSERT_THAT(register_builtins(other.kernels()), Succeeds());
  for (Worker* worker : {&worker_, &other})
    EXPECT_THAT(worker->run(args, build, options_), Completes(1));
  EXPECT_THAT(y_, ElementsAre(33, 36, 39, 42));
  EXPECT_TRUE(std::ranges::equal(build.serialize().bytes(), before.bytes()));
  EXPECT_THAT(worker_.run(RunArgs().in("y", y_).inout("x", x_).scalar(10), build),
              Fails(kInvalidArgument, R"(is "x", not "y")"));
  EXPECT_THAT(worker_.run(RunArgs().in("x", x_).inout("y", y_).scalar(11), build),
              Fails(kInvalidArgument, "other scalars"));
}

TEST_P(Graphs, ANewShapeStrideAliasOrRelativeOffsetGetsItsOwnDefinition) {
  const auto report = run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
    call_step(graph, x, y, 0);                                   // 1 2 3 4
    call_step(graph, x.slice(0, 0, 2), y.slice(0, 0, 2), 0);     // 2 4 3 4
    call_step(graph, x.slice(0, 0, 4, 2), y.slice(0, 0, 2), 0);  // 3 7 3 4
    call_step(graph, y.slice(0, 0, 2), y.slice(0, 1, 3), 0);     // 3 10 10 4
    call_step(graph, y.slice(0, 0, 2), y.slice(0, 2, 4), 0);     // 3 10 13 14
    call_step(graph, y.slice(0, 1, 3), y.slice(0, 2, 4), 0);     // As the fourth, moved along.
  });
  EXPECT_THAT(y_, ElementsAre(3, 10, 23, 27));
  EXPECT_EQ(report.value().counters.records, 5U);
  EXPECT_EQ(report.value().counters.hits, 1U);
}

TEST_P(Graphs, ConstructionParametersAndTheCallableAreInTheKey) {
  constexpr auto kFill = [](GraphBody& graph, KernelId fill, int value) {
    graph.submit(fill, TaskArgs().add_output(graph.tensor(0)).add_scalar(value));
  };
  const auto submit = [&](Orchestration& graph) {
    for (const int at : {0, 1, 2}) {
      graph.submit_graph(kFill, TaskArgs().add_output(graph.tensor(0).at({at})), kernels_.fill,
                         5 + at % 2);
    }
  };
  EXPECT_EQ(run(RunArgs().inout("y", y_), submit).value().counters.records, 2U);
  EXPECT_THAT(y_, ElementsAre(5, 6, 5, 0));
  EXPECT_EQ(run(RunArgs().inout("y", y_), submit).value().counters.records, 0U);
  EXPECT_EQ(run(RunArgs().inout("y", y_), [&](Orchestration& graph) { submit(graph); })
                .value()
                .counters.records,
            2U);
}

TEST_P(Graphs, NestUnderEverySplit) {
  for (options_.aicpu_threads = 2; options_.aicpu_threads <= GetParam().arch->aicpu_threads;
       ++options_.aicpu_threads) {
    std::ranges::fill(y_, 0);
    const auto report = run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
      for (int k = 0; k < 10; ++k)
        graph.submit_graph(twice, TaskArgs().add_tensors(x, y).add_scalar(k), builtins_);
      graph.submit_graph([](GraphBody&) {}, TaskArgs());
    });
    EXPECT_THAT(report, Completes(11));
    EXPECT_THAT(y_, ElementsAre(110, 130, 150, 170));
  }
}

TEST_P(Graphs, CallsThatCannotOverlapShareScratch) {
  const auto rounds = [&](int count, bool chained) {
    return run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
      for (int round = 0; round < count; ++round) {
        for (int at = 0; at < 4; ++at) call_step(graph, x.at({at}), y.at({chained ? 0 : at}), 0);
        graph.submit(kernels_.noop, TaskArgs().add_inout(y));
      }
    });
  };
  EXPECT_THAT(rounds(100, true), Succeeds());
  EXPECT_EQ(heap_bytes(), kHeapAlignment);
  EXPECT_THAT(rounds(100, false), Succeeds());
  EXPECT_EQ(heap_bytes(), 4 * kHeapAlignment);
  EXPECT_THAT(y_, ElementsAre(1100, 200, 300, 400));
}

TEST_P(Graphs, EveryKindOfTaskCanBeANode) {
  constexpr auto kEverything = [](GraphBody& graph, Builtins kernels) {
    const Tensor y = graph.tensor(0);
    const Tensor gate =
        graph.submit_allocation(TaskArgs().add_output(NewTensor{DType::kI32, {1}, "", 0})).output();
    const Tensor moved =
        graph
            .submit(kernels.copy_async,
                    TaskArgs().add_input(y).add_output(NewTensor{DType::kI32, {4}}))
            .output();
    graph.submit({kernels.roll, kernels.roll, kernels.roll},
                 TaskArgs().add_inout(moved).blocks(3).sync_start());
    graph.submit_dummy(TaskArgs().add_inout(moved));
    graph.submit(kernels.accumulate, TaskArgs().add_inout(gate).add_input(y.at({0})));
    graph.submit(kernels.copy, TaskArgs().add_input(moved).add_output(y).only_if(
                                   gate, Comparison::kLess, graph.scalar(0)));
  };
  y_ = {1, 2, 3, 4};
  const auto report = run_on_x_and_y([&](Orchestration& graph, const Tensor&, const Tensor& y) {
    for (const int limit : {2, 2, 3})
      graph.submit_graph(kEverything, TaskArgs().add_inout(y).add_scalar(limit), builtins_);
  });
  EXPECT_THAT(report, Completes(3));
  EXPECT_THAT(y_, ElementsAre(3, 4, 1, 2));
}

TEST_P(Graphs, AreRefusedAsIfInlinedEvenOnAHit) {
  const auto with_temporary = [&](int written) {
    return run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
      call_step(graph, x, y, 0);
      const Tensor t = graph.allocate({DType::kI32, {4}, "part"});
      graph.submit(kernels_.fill, TaskArgs().add_output(t.slice(0, 0, written)).add_scalar(0));
      graph.submit_graph(GRAPH_KEY("twice"), twice, TaskArgs().add_tensors(t, y).add_scalar(1),
                         builtins_);
    });
  };
  EXPECT_THAT(with_temporary(4), Succeeds());
  const Result<RunReport> refused = with_temporary(3);
  EXPECT_THAT(refused, Fails(kUninitializedRead, R"(argument 0 reads element [3] of "part")"));
  EXPECT_THAT(
      refused.error().message,
      testing::ContainsRegex(
          R"(^task 2 \(graph "twice", graph_test.cpp:[0-9]+\): node 0 \(graph "step", .*\): node 0 \(kernel "add_scalar")"));

  EXPECT_THAT(run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
                call_step(graph, x, y, 0.5);
              }),
              Fails(kInvalidProgram, "its scalar is not a value of the tensor's dtype"));
  EXPECT_THAT(run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
                call_step(graph, y, x, 0);
              }),
              Fails(kWriteToInput, R"(writes 4 elements of "x")"));
}

TEST_P(Graphs, RefuseBrokenContracts) {
  EXPECT_THAT(
      run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
        graph.submit_graph(step, TaskArgs().add_input(x, y).add_scalar(0), builtins_);
      }),
      Fails(kWriteToInput,
            R"(argument 1, a view of "y", was added with add_input, but the body writes it)"));
  EXPECT_THAT(run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
                call_step(graph, x, y, 0);
                graph.submit_graph(GRAPH_KEY("step"), [](GraphBody&) {}, TaskArgs());
              }),
              Fails(kInvalidProgram, "has used its key for another body"));
  EXPECT_THAT(run_on_x_and_y([&](Orchestration& graph, const Tensor&, const Tensor& y) {
                const auto captures = [&](GraphBody& body) {
                  body.submit(kernels_.noop, TaskArgs().add_inout(y));
                };
                graph.submit_graph(GraphIdentity{.body = 1}, captures, TaskArgs());
              }),
              Fails(kInvalidProgram, "is not a tensor of this run or graph body"));
  EXPECT_THAT(run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor&) {
                graph.submit_graph(step, TaskArgs().add_input(x).add_scalar(0), builtins_);
              }),
              Fails(kInvalidProgram, "the body asks for tensor 1, but the call has 1"));
}

// Calls itself `width` times at each of `levels` levels.
void tree(GraphBody& graph, int levels, int width) {
  for (int call = 0; call < width && levels > 1; ++call)
    graph.submit_graph(tree, TaskArgs(), levels - 1, width);
}

TEST_P(Graphs, HaveLimitsOnDepthSizeAndBoundary) {
  const auto grow = [&](int levels, int width) {
    return run(RunArgs(),
               [&](Orchestration& graph) { graph.submit_graph(tree, TaskArgs(), levels, width); });
  };
  EXPECT_THAT(grow(1000, 1), Fails(kInvalidProgram, "nest more than 64 deep"));
  EXPECT_THAT(grow(64, 1), Completes(1));
  EXPECT_THAT(grow(65, 1), Fails(kInvalidProgram, "nest more than 64 deep"));
  EXPECT_THAT(grow(60, 2), Fails(kInvalidProgram, "expand to over 67108864 nodes"));

  const auto pass = [&](std::uint32_t tensors, std::uint32_t scalars) {
    return run(RunArgs(), [&](Orchestration& graph) {
      TaskArgs call;
      for (std::uint32_t count = 0; count < tensors; ++count)
        call.add_output(NewTensor{DType::kU8, {1}});
      for (std::uint32_t count = 0; count < scalars; ++count) call.add_scalar(count);
      graph.submit_graph(tree, call, 1, 1);
    });
  };
  EXPECT_THAT(pass(128, 64), Completes(1));
  EXPECT_THAT(pass(129, 64), Fails(kInvalidProgram, "the limits are 128 and 64"));
  EXPECT_THAT(pass(128, 65), Fails(kInvalidProgram, "the limits are 128 and 64"));
}

TEST_P(Graphs, ElementAccessIsJudgedByWhatTheNodesTouch) {
  constexpr auto kFillFirst = [](GraphBody& graph, KernelId fill) {
    graph.submit(fill, TaskArgs().add_output(graph.tensor(0).at({0})).add_scalar(1));
  };
  const auto set = [&](int at) {
    return run_on_x_and_y([&](Orchestration& graph, const Tensor&, const Tensor& y) {
      graph.submit_graph(kFillFirst, TaskArgs().add_inout(y.slice(0, 1, 4)), kernels_.fill);
      graph.set(y, {at}, 9);
    });
  };
  EXPECT_THAT(set(1), Fails(kHostElementAccess, "element [1]"));
  EXPECT_THAT(set(2), Succeeds());
  EXPECT_THAT(y_, ElementsAre(0, 1, 9, 0));
}

TEST_P(Graphs, FailuresAndStallsNameTheCallAndTheNode) {
  constexpr auto kWait = [](GraphBody& graph, KernelId kernel) {
    graph.submit(kernel, TaskArgs()
                             .name("inner")
                             .add_input(graph.allocate({DType::kU32, {1}, "", 0}))
                             .add_scalar(1));
  };
  const auto call = [&](KernelId kernel) {
    return run(RunArgs(), [&](Orchestration& graph) {
      graph.submit_dummy(TaskArgs());
      graph.submit_graph(GRAPH_KEY("wait"), kWait, TaskArgs().name("outer"), kernel);
    });
  };
  const std::string path = R"(task 1 "outer" \(graph "wait", .*\): node 0 "inner" .*)";
  EXPECT_THAT(call(kernels_.await).error().message,
              testing::ContainsRegex(path + "waits for a counter"));
  const KernelId thrower =
      kernel("thrower", [](const KernelContext&) { throw std::runtime_error("no"); });
  EXPECT_THAT(call(thrower).error().message, testing::ContainsRegex(path + "block 0: no"));
}

// A stored packet with nested calls, damaged in ways that its checksums do not show.
class GraphPackets : public Graphs {
 protected:
  void SetUp() override {
    ASSERT_THAT(run_on_x_and_y([&](Orchestration& graph, const Tensor& x, const Tensor& y) {
                  graph.set(y, {0}, graph.get(x.at({3})));
                  graph.submit_graph(twice, TaskArgs().add_tensors(x, y).add_scalar(1), builtins_);
                }),
                Succeeds());
    image_ = worker_.last_build()->image;
  }
  Result<RunReport> run_stored(const std::function<void(OwnedImage&)>& damage) {
    OwnedImage image = image_;
    damage(image);
    Packet packet;
    packet.serialize(image.view());
    std::ranges::fill(y_, 0);
    return worker_.run(RunArgs().in("x", x_).inout("y", y_), packet, options_);
  }
  // The first record of a section of the innermost Definition.
  template <class Record>
  static Record& in_step(OwnedImage& image, std::span<const Record> Image::* section) {
    const Image step = reopen_definition(image.definitions.data()).image;
    const auto offset = std::as_bytes(step.*section).data() - image.definitions.data();
    return *records_at<Record>(&image.definitions[offset]);
  }

  OwnedImage image_;
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(GraphPackets);

TEST_P(GraphPackets, RunFromStorageAndNeverOnAStaleDefinition) {
  EXPECT_THAT(run_stored([](OwnedImage&) {}), Completes(1));
  EXPECT_THAT(y_, ElementsAre(8, 6, 8, 10));
  // Other contents under the id of a Definition that is already on the device.
  EXPECT_THAT(run_stored([](OwnedImage& image) {
                in_step<ScalarRecord>(image, &Image::scalars) = ScalarRecord::of(0);
              }),
              Completes(1));
  EXPECT_THAT(y_, ElementsAre(6, 4, 6, 8));
  EXPECT_THAT(run_stored([](OwnedImage& image) { image.scalars[0] = ScalarRecord::of(0.5); }),
              Fails(kInvalidProgram, "not a value of the tensor's dtype"));
  EXPECT_THAT(y_, Each(0));
}

TEST_P(GraphPackets, AreHeldToTheRules) {
  const auto expect_rule = [&](const char* rule, const std::function<void(OwnedImage&)>& damage) {
    EXPECT_THAT(run_stored(damage), Fails(kInvalidPacket, rule));
  };
  expect_rule("no earlier Definition", [](OwnedImage& image) { image.calls[0].definition = {}; });
  expect_rule("outside the caller's spare heap",
              [](OwnedImage& image) { image.calls[0].heap_offset = 64; });
  expect_rule("reaches past the end", [](OwnedImage& image) {
    image.buffers[0].elements = 3, image.elements.clear(),
    image.layouts[image.args[0].layout()] = LayoutRecord::of(*Layout::dense(DType::kI32, {1}));
  });
  expect_rule("only reads", [](OwnedImage& image) { image.args[1] = image.args[0]; });
  expect_rule("not as many", [](OwnedImage& image) { image.tasks[0].scalar_count = 0; });
  expect_rule("its call record", [](OwnedImage& image) { image.tasks[0].blocks = 1; });
  expect_rule("belong in Definitions",
              [](OwnedImage& image) { image.tasks[0].kind = TaskKind::kGraphNode; });
  expect_rule("no such boundary scalar",
              [](OwnedImage& image) { image.scalars[0].from_boundary = 1; });
  expect_rule("lies past its buffer", [](OwnedImage& image) { image.elements[0].offset = 4; });
  expect_rule("Definition 1: its length", [](OwnedImage& image) { image.definitions.pop_back(); });
  expect_rule("Definition 0: argument record 0: it ends past",
              [](OwnedImage& image) { in_step<ArgRecord>(image, &Image::args).offset = 1; });
}

}  // namespace
}  // namespace lockstep
