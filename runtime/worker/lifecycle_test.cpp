// Callables and submitted runs. Runs are held in flight by a kernel that waits for the test.
#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;
using testing::Each;
using testing::ElementsAre;

std::vector<Target> targets_in_both_runtimes() {
  std::vector<Target> targets = all_targets();
  for (Target target : all_targets()) {
    target.options.runtime = Runtime::kStreaming;
    targets.push_back(target);
  }
  return targets;
}

class Lifecycle : public TargetTest {
 protected:
  // y = x + 1.
  void add(Orchestration& graph) const {
    graph.submit(kernels_.add_scalar,
                 TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)).add_scalar(1));
  }
  // The same, once the test has called release().
  Orchestrate held_add() {
    return [this](Orchestration& graph) {
      graph.submit(hold_, TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)));
      add(graph);
    };
  }
  void release() { released_.count_down(); }
  [[nodiscard]] bool is_streamed() const { return options_.runtime == Runtime::kStreaming; }

  RunHandle submit(const RunArgs& args, Orchestrate orchestrate) {
    return worker_.submit(args, std::move(orchestrate), options_).value();
  }
  RunHandle submit_held() {
    RunHandle handle = submit(x_to_y_, held_add());
    is_held_.wait();
    return handle;
  }
  DeviceTensor resident() { return {worker_.malloc(16).value(), DType::kF32, Shape(4)}; }

  std::latch is_held_{1};
  std::latch released_{1};
  KernelId hold_ = kernel("hold", [this](const KernelContext&) {
    is_held_.count_down();
    released_.wait();
  });
  KernelId failing_ = kernel("failing", [](const KernelContext&) { throw std::range_error("no"); });
  Orchestrate add_ = [this](Orchestration& graph) { add(graph); };
  std::vector<float> x_{1, 2, 3, 4};
  std::vector<float> y_ = std::vector<float>(4, -1);
  std::vector<float> z_ = y_;
  RunArgs x_to_y_ = RunArgs().in("x", x_).out("y", y_);
  RunArgs y_to_z_ = RunArgs().in("y", y_).out("z", z_);
  CallableSpec spec_{{Direction::kIn, Direction::kOut}, 0, add_};
};
INSTANTIATE_TEST_SUITE_P(On, Lifecycle, testing::ValuesIn(targets_in_both_runtimes()),
                         [](const testing::TestParamInfo<Target>& target) {
                           const bool streamed =
                               target.param.options.runtime == Runtime::kStreaming;
                           return testing::PrintToString(target.param) +
                                  (streamed ? "_tmr" : "_hbg");
                         });

TEST_P(Lifecycle, ACallableChecksItsSignatureAtEachRun) {
  const CallableHandle callable = worker_.register_callable(spec_).value();
  EXPECT_THAT(worker_.run(x_to_y_, callable, options_), Completes(1));
  EXPECT_THAT(worker_.submit(y_to_z_, callable, options_)->wait(), Completes(1));
  EXPECT_THAT(z_, ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(worker_.run(RunArgs(x_to_y_).scalar(1), callable, options_),
              Fails(kInvalidArgument, "takes 2 tensors and 0 scalars, not 2 and 1"));
  EXPECT_THAT(worker_.submit(RunArgs().in("x", x_).inout("y", y_), callable, options_),
              Fails(kInvalidArgument, "tensor 1 with direction out"));
  EXPECT_THAT(worker_.register_callable({}), Fails(kInvalidArgument, "empty"));
}

TEST_P(Lifecycle, AStaleOrForeignHandleIsRefused) {
  const CallableHandle stale = worker_.register_callable(spec_).value();
  ASSERT_THAT(worker_.unregister(stale), Succeeds());
  const CallableHandle fresh = worker_.register_callable(spec_).value();
  for (const CallableHandle& handle : {stale, CallableHandle()}) {
    const auto refused = Fails(kInvalidArgument, "unregistered");
    EXPECT_THAT(worker_.run(x_to_y_, handle, options_), refused);
    EXPECT_THAT(worker_.submit(x_to_y_, handle, options_), refused);
    EXPECT_THAT(worker_.unregister(handle), refused);
  }
  Worker other;
  ASSERT_THAT(other.register_callable(spec_), Succeeds());
  EXPECT_THAT(other.run(x_to_y_, fresh), Fails(kInvalidArgument, "another worker"));
}

TEST_P(Lifecycle, CallablesAtOneAddressShareNoDefinitions) {
  // As when one library is unloaded and another takes its place: only the code differs.
  const auto filling_with = [&](int value) {
    return CallableSpec{{Direction::kOut}, 0, [this, value](Orchestration& graph) {
                          const auto body = [&](GraphBody& nodes) {
                            nodes.submit(kernels_.fill,
                                         TaskArgs().add_output(nodes.tensor(0)).add_scalar(value));
                          };
                          graph.submit_graph(GraphIdentity{GRAPH_KEY("fill"), 0x1000, {}}, body,
                                             TaskArgs().add_output(graph.tensor(0)));
                        }};
  };
  for (const int value : {1, 2}) {
    const CallableHandle callable = worker_.register_callable(filling_with(value)).value();
    for (const std::uint32_t hits : {0U, 1U}) {
      EXPECT_EQ(worker_.run(RunArgs().out("y", y_), callable, options_).value().counters.hits,
                hits);
      EXPECT_THAT(y_, Each(value));
    }
    ASSERT_THAT(worker_.unregister(callable), Succeeds());
  }
}

TEST_P(Lifecycle, TheNextRunIsPreparedWhileOneExecutesAndSeesItsHostOutput) {
  const RunHandle first = submit_held();
  std::atomic<bool> is_built = false;
  const RunHandle second = submit(y_to_z_, [&](Orchestration& graph) {
    is_built = true;
    add(graph);
  });
  EXPECT_EQ(is_built, !is_streamed());
  EXPECT_FALSE(first.done() || second.done());
  EXPECT_FALSE(first.wait(std::chrono::nanoseconds(1)).has_value());
  release();
  EXPECT_THAT(second.wait(std::chrono::nanoseconds::max()).value(), Completes(1));
  EXPECT_TRUE(first.done());
  EXPECT_THAT(first.wait(), Completes(2));
  EXPECT_THAT(z_, ElementsAre(3, 4, 5, 6));
}

using HostBuiltLifecycle = Lifecycle;
LOCKSTEP_SUITE_ON_ALL_TARGETS(HostBuiltLifecycle);

TEST_P(HostBuiltLifecycle, OnlyInputsThatNoEarlierRunWritesAreStagedAhead) {
  const RunArgs sum = RunArgs().in("x", x_).in("y", y_).out("z", z_);
  const Orchestrate add_both = [&](Orchestration& graph) {
    graph.submit(
        kernels_.add,
        TaskArgs().add_input(graph.tensor(0), graph.tensor(1)).add_output(graph.tensor(2)));
  };
  // Gives both workspaces room, and leaves stale values in them.
  std::latch warm(1);
  const KernelId wait_to_warm = kernel("warm", [&](const KernelContext&) { warm.wait(); });
  {
    const RunHandle first = submit(sum, [&](Orchestration& graph) {
      graph.submit(wait_to_warm, TaskArgs());
      add_both(graph);
    });
    const RunHandle second = submit(sum, add_both);
    warm.count_down();
  }
  const RunHandle first = submit_held();
  const RunHandle second = submit(sum, add_both);
  // Against the rules, to show that it has been copied.
  x_.assign(4, 100);
  release();
  ASSERT_THAT(second.wait(), Completes(1));
  EXPECT_THAT(z_, ElementsAre(3, 5, 7, 9));
  ASSERT_THAT(run(sum, add_both), Completes(1));
  EXPECT_THAT(z_, ElementsAre(102, 103, 104, 105));
}

TEST_P(Lifecycle, ARunSeesAnEarlierOnesResidentOutput) {
  const DeviceTensor between = resident();
  const RunHandle first = submit(RunArgs().in("x", x_).out("y", between), held_add());
  const RunHandle second = submit(RunArgs().in("y", between).out("z", z_), add_);
  release();
  ASSERT_THAT(second.wait(), Completes(1));
  EXPECT_THAT(z_, ElementsAre(3, 4, 5, 6));
}

class GetOfAnEarlierOutput : public Lifecycle {
 protected:
  void check(const RunArgs& earlier, const RunArgs& later) {
    const RunHandle first = submit(earlier, held_add());
    const RunHandle second = submit(later, [&](Orchestration& graph) {
      if (!is_streamed()) release();
      const auto value = graph.get<float>(graph.tensor(0), {1});
      graph.submit(kernels_.fill, TaskArgs().add_output(graph.tensor(1)).add_scalar(value));
    });
    if (is_streamed()) release();
    EXPECT_THAT(second.wait(), Completes(1));
  }
};
INSTANTIATE_TEST_SUITE_P(OnLifecycle, GetOfAnEarlierOutput,
                         testing::ValuesIn(targets_in_both_runtimes()));

TEST_P(GetOfAnEarlierOutput, WaitsForPartOfAHostTensor) {
  check(x_to_y_, RunArgs().in("tail", std::span(y_).subspan(2)).out("z", z_));
  EXPECT_THAT(z_, Each(5));
}

TEST_P(GetOfAnEarlierOutput, WaitsForAResidentTensor) {
  const DeviceTensor between = resident();
  check(RunArgs().in("x", x_).out("y", between), RunArgs().in("y", between).out("z", z_));
  EXPECT_THAT(z_, Each(3));
}

TEST_P(Lifecycle, AThirdSubmitWaitsForTheFirstRun) {
  const RunHandle first = submit_held();
  const RunHandle second = submit(y_to_z_, add_);
  const std::jthread releaser([&] { release(); });
  const RunHandle third = submit(RunArgs().in("z", z_).out("x", x_), add_);
  EXPECT_TRUE(first.done());
  ASSERT_THAT(third.wait(), Completes(1));
  EXPECT_THAT(x_, ElementsAre(4, 5, 6, 7));
}

TEST_P(Lifecycle, AFailedRunFailsAlone) {
  const std::vector<RunHandle> runs = [&] {
    std::vector<RunHandle> handles;
    handles.push_back(submit(x_to_y_, [&](Orchestration& graph) {
      add(graph);
      graph.submit(failing_, TaskArgs());
    }));
    handles.push_back(submit(x_to_y_, [](Orchestration&) {}));
    handles.push_back(submit(x_to_y_, [](Orchestration&) { throw std::range_error(""); }));
    handles.push_back(worker_.submit(x_to_y_, add_, {.aicpu_threads = 1}).value());
    handles.push_back(submit(y_to_z_, add_));
    return handles;
  }();
  EXPECT_THAT(runs[0].wait(), Fails(kKernelFailed, "Nothing was copied back"));
  EXPECT_THAT(runs[1].wait(), Fails(kUnwrittenOutput, "y"));
  EXPECT_THROW(std::ignore = runs[2].wait(), std::range_error);
  EXPECT_THAT(runs[3].wait(), Fails(kInvalidArgument, "AICPU threads"));
  EXPECT_THAT(runs[4].wait(), Completes(1));
  EXPECT_THAT(z_, Each(0));
}

TEST_P(Lifecycle, AChainOfRunsInEitherRuntimeGivesTheSequentialResult) {
  std::vector<RunHandle> handles;
  const RunArgs y_to_x = RunArgs().in("y", y_).out("x", x_);
  for (int index = 0; index < 100; ++index) {
    RunOptions options = options_;
    if (index % 7 < 4) options.runtime = Runtime::kHostBuilt;
    handles.push_back(worker_.submit(index % 2 == 0 ? x_to_y_ : y_to_x, add_, options).value());
  }
  for (const RunHandle& handle : handles) EXPECT_THAT(handle.wait(), Completes(1));
  EXPECT_THAT(x_, ElementsAre(101, 102, 103, 104));
}

TEST_P(Lifecycle, OtherCallsWaitForRunsInFlight) {
  const DeviceTensor result = resident();
  const auto waits = [&](const auto& call) {
    const RunHandle first = submit(x_to_y_, add_);
    const RunHandle second = submit(RunArgs().in("y", y_).out("result", result), add_);
    return static_cast<bool>(call()) && second.done();
  };
  const CallableHandle callable = worker_.register_callable(spec_).value();
  EXPECT_TRUE(waits(
      [&] { return worker_.copy_from(std::as_writable_bytes(std::span(z_)), result.address); }));
  EXPECT_THAT(z_, ElementsAre(3, 4, 5, 6));
  EXPECT_TRUE(waits([&] { return worker_.copy_to(result.address, std::as_bytes(std::span(x_))); }));
  EXPECT_TRUE(waits([&] { return worker_.malloc(4); }));
  EXPECT_TRUE(waits([&] { return worker_.register_kernel("new", CoreType::kAiv, [](auto&) {}); }));
  EXPECT_TRUE(waits([&] { return worker_.kernels().size(); }));
  EXPECT_TRUE(waits([&] { return worker_.unregister(callable); }));
  EXPECT_TRUE(waits([&] { return run(y_to_z_, add_); }));
  if (!is_streamed()) {
    EXPECT_TRUE(waits([&] { return worker_.replay(options_); }));
    EXPECT_TRUE(waits([&] { return worker_.last_build(); }));
  }
  EXPECT_TRUE(waits([&] { return worker_.free(result.address); }));
}

TEST_P(Lifecycle, AKernelInFlightCannotReenterItsWorker) {
  const KernelId meddler = kernel("meddler", [&](const KernelContext&) {
    EXPECT_THAT(worker_.malloc(4), Fails(kInvalidState, "in the middle of a run"));
    EXPECT_THAT(worker_.submit(x_to_y_, add_), Fails(kInvalidState, "in the middle of a run"));
    EXPECT_NE(worker_.kernels().find("meddler"), KernelId::kNone);
  });
  EXPECT_THAT(submit({}, [&](Orchestration& graph) { graph.submit(meddler, TaskArgs()); }).wait(),
              Completes(1));
}

TEST_P(Lifecycle, AWorkerCanBeMovedAndDestroyedWithRunsInFlight) {
  const RunHandle first = submit_held();
  std::optional<Worker> moved(std::move(worker_));
  const RunHandle second = moved->submit(y_to_z_, add_, options_).value();
  release();
  moved.reset();
  EXPECT_TRUE(second.done());
  EXPECT_THAT(second.wait(), Completes(1));
  EXPECT_THAT(z_, ElementsAre(3, 4, 5, 6));
}

TEST_P(Lifecycle, DroppingOrReplacingAHandleWaitsForItsRun) {
  RunHandle handle = submit_held();
  const std::jthread releaser([&] { release(); });
  handle = submit(y_to_z_, add_);
  EXPECT_THAT(y_, ElementsAre(2, 3, 4, 5));
  std::ignore = RunHandle(std::move(handle));
  EXPECT_THAT(z_, ElementsAre(3, 4, 5, 6));
}

TEST(LifecycleMemory, TheOtherRunsArenaIsNeverWhyARunDoesNotFit) {
  Worker worker(*architectures().front(), {.memory_bytes = 6 << 20});
  const TestKernels kernels(worker.kernels());
  std::vector<std::vector<float>> tensors(6, std::vector<float>(1 << 20, 1));
  std::vector<RunHandle> handles;
  for (std::vector<float>& tensor : tensors) {
    const auto twice = [&](Orchestration& graph) {
      graph.submit(kernels.accumulate,
                   TaskArgs().add_inout(graph.tensor(0)).add_input(graph.tensor(0)));
    };
    handles.push_back(worker.submit(RunArgs().inout("x", tensor), twice).value());
  }
  for (const RunHandle& handle : handles) EXPECT_THAT(handle.wait(), Completes(1));
  for (const std::vector<float>& tensor : tensors) EXPECT_EQ(tensor.back(), 2);
}

}  // namespace
}  // namespace lockstep
