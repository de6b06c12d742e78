#include "runtime/launch/context.h"

#include "runtime/base/checksum.h"
#include "runtime/c/handles.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

class KernelMode : public testing::TestWithParam<Target> {
 protected:
  // y = 2y + k, with a temporary in a graph.
  [[nodiscard]] Callable double_and_add() const {
    return {{Direction::kInOut}, 1, [this](Orchestration& graph) {
              constexpr auto kBody = [](GraphBody& body, KernelId add, KernelId add_scalar) {
                const Tensor y = body.tensor(0);
                const Submitted twice = body.submit(
                    add, TaskArgs().add_input(y, y).add_output(NewTensor{y.dtype(), y.shape()}));
                body.submit(
                    add_scalar,
                    TaskArgs().add_input(twice.output()).add_output(y).add_scalar(body.scalar(0)));
              };
              graph.submit_graph(kBody,
                                 TaskArgs().add_inout(graph.tensor(0)).add_scalar(graph.scalar(0)),
                                 kernels_.add, kernels_.add_scalar);
            }};
  }
  [[nodiscard]] RunArgs args(std::int32_t k) const {
    return std::move(RunArgs().inout("y", y_).scalar(k));
  }
  void make_ready() {
    ASSERT_THAT(
        context_.init(GetParam().options, context_.requirements(double_and_add(), args(0)).value()),
        Succeeds());
    id_ = context_.prepare_callable(double_and_add()).value();
    store(1);
  }
  void store(std::int32_t value) {
    ASSERT_THAT(device_.copy_to(y_.address, bytes_of(value)), Succeeds());
  }
  std::int32_t y() {
    std::int32_t value = 0;
    EXPECT_THAT(device_.copy_from(std::as_writable_bytes(std::span(&value, 1)), y_.address),
                Succeeds());
    return value;
  }
  Status launch(std::int32_t k) { return context_.launch(id_, args(k), stream_); }
  CapturedGraphId capture(std::int32_t k) {
    EXPECT_THAT(streams_.begin_capture(stream_), Succeeds());
    EXPECT_THAT(launch(k), Succeeds());
    return streams_.end_capture(stream_).value();
  }

  std::vector<DriverCall> calls_;
  Device device_{*GetParam().arch, {.faults = [this](DriverCall call) {
                   calls_.push_back(call);
                   return false;
                 }}};
  Streams& streams_ = device_.streams();
  TestKernels kernels_{device_.kernels()};
  DeviceTensor y_{device_.malloc(4).value(), DType::kI32, {1}};
  StreamId stream_ = streams_.create_stream().value();
  LaunchContext context_{device_};
  CallableId id_{};
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(KernelMode);

TEST_P(KernelMode, ALaunchOnlyEnqueues) {
  make_ready();
  const std::uint64_t committed = device_.memory().bytes_in_use();
  const EventId done = streams_.create_event().value();
  calls_.clear();
  ASSERT_THAT(launch(3), Succeeds());
  EXPECT_THAT(calls_, testing::Each(DriverCall::kEnqueue));
  ASSERT_THAT(streams_.record(done, stream_), Succeeds());
  EXPECT_EQ(streams_.query(done), false);
  while (!streams_.query(done).value()) {
  }
  EXPECT_THAT(streams_.synchronize(stream_), Succeeds());
  EXPECT_THAT(calls_, testing::Not(testing::Contains(DriverCall::kAllocate)));
  EXPECT_EQ(device_.memory().bytes_in_use(), committed);
  EXPECT_EQ(y(), 5);
}

TEST_P(KernelMode, ArgumentsAreFixedAtCaptureAndContentsReadAtReplay) {
  make_ready();
  const CapturedGraphId plus_ten = capture(10);
  const CapturedGraphId plus_hundred = capture(100);
  EXPECT_EQ(y(), 1);
  EXPECT_EQ(context_.tasks_completed(), 0U);
  store(2);
  ASSERT_THAT(streams_.launch(plus_ten, stream_), Succeeds());
  ASSERT_THAT(launch(1), Succeeds());
  ASSERT_THAT(streams_.launch(plus_hundred, stream_), Succeeds());
  ASSERT_THAT(streams_.launch(plus_ten, stream_), Succeeds());
  ASSERT_THAT(streams_.destroy(plus_ten), Succeeds());
  EXPECT_THAT(streams_.synchronize(stream_), Succeeds());
  EXPECT_EQ(y(), ((14 * 2 + 1) * 2 + 100) * 2 + 10);
  EXPECT_EQ(context_.tasks_completed(), 4U);
}

TEST_P(KernelMode, CaptureRefusesWhatWaitsAndGoesOn) {
  make_ready();
  const EventId earlier = streams_.create_event().value();
  const StreamId other = streams_.create_stream().value();
  ASSERT_THAT(streams_.record(earlier, stream_), Succeeds());
  ASSERT_THAT(streams_.begin_capture(stream_), Succeeds());
  ASSERT_THAT(launch(3), Succeeds());
  const auto illegal = Fails(kIllegalInCapture, "");
  EXPECT_THAT(streams_.synchronize(stream_), illegal);
  EXPECT_THAT(streams_.query(earlier), illegal);
  EXPECT_THAT(streams_.wait(stream_, earlier), illegal);
  EXPECT_THAT(streams_.begin_capture(other), illegal);
  EXPECT_THAT(device_.malloc(1), illegal);
  EXPECT_THAT(device_.free(y_.address), illegal);
  EXPECT_THAT(device_.copy_to(y_.address, bytes_of(1)), illegal);
  EXPECT_THAT(context_.launch(id_, args(0), other), illegal);
  EXPECT_THAT(context_.close(), illegal);
  EXPECT_THAT(LaunchContext(device_).init(), illegal);
  EXPECT_THAT(context_.prepare_callable(double_and_add()), Succeeds());
  const CapturedGraphId graph = streams_.end_capture(stream_).value();
  ASSERT_THAT(streams_.launch(graph, other), Succeeds());
  EXPECT_EQ(y(), 5);
}

TEST_P(KernelMode, ACaptureMustJoinItsStreamsBack) {
  const StreamId side = streams_.create_stream().value();
  const EventId event = streams_.create_event().value();
  for (const bool joins : {false, true}) {
    ASSERT_THAT(streams_.begin_capture(stream_), Succeeds());
    ASSERT_THAT(streams_.record(event, stream_), Succeeds());
    ASSERT_THAT(streams_.wait(side, event), Succeeds());
    ASSERT_THAT(streams_.record(event, side), Succeeds());
    if (joins) {
      ASSERT_THAT(streams_.wait(stream_, event), Succeeds());
    }
    EXPECT_EQ(streams_.end_capture(stream_).has_value(), joins);
  }
}

TEST_P(KernelMode, ChangingStreamsNeedsTheLastLaunchFinished) {
  make_ready();
  const StreamId other = streams_.create_stream().value();
  ASSERT_THAT(launch(0), Succeeds());
  EXPECT_THAT(context_.launch(id_, args(1), other), Fails(kStreamInUse, "synchronize"));
  ASSERT_THAT(streams_.synchronize(stream_), Succeeds());
  EXPECT_THAT(context_.launch(id_, args(1), other), Succeeds());
  EXPECT_EQ(y(), 5);
}

TEST_P(KernelMode, FollowsItsStateMachine) {
  const Requirements plan = context_.requirements(double_and_add(), args(0)).value();
  Requirements larger = plan;
  ++larger.capacity.heap_bytes;
  larger.capacity.packet_bytes = 0;
  EXPECT_THAT(context_.prepare(plan), Fails(kInvalidState, "has not been initialised"));
  ASSERT_THAT(context_.init(), Succeeds());
  EXPECT_EQ(context_.state(), ContextState::kCollecting);
  EXPECT_THAT(context_.init(), Fails(kInvalidState, "is initialised"));
  EXPECT_THAT(context_.freeze(), Fails(kInvalidState, "no prepared resources"));
  EXPECT_THAT(context_.prepare({ArchId{99}}), Fails(kInvalidArgument, "another chip"));
  ASSERT_THAT(context_.prepare(plan), Succeeds());
  const std::uint64_t committed = device_.memory().bytes_in_use();
  EXPECT_THAT(context_.prepare(plan), Succeeds());
  EXPECT_THAT(context_.prepare(larger), Fails(kOutOfMemory, "the slot has"));
  EXPECT_EQ(device_.memory().bytes_in_use(), committed);
  id_ = context_.prepare_callable(double_and_add()).value();
  EXPECT_THAT(launch(0), Fails(kInvalidState, "not frozen"));
  ASSERT_THAT(context_.freeze(), Succeeds());
  EXPECT_THAT(context_.freeze(), Fails(kInvalidState, "are frozen"));

  // None of these poisons it.
  EXPECT_THAT(context_.launch(CallableId{-1}, args(0), stream_),
              Fails(kInvalidArgument, "no callable"));
  EXPECT_THAT(context_.launch(id_, RunArgs(), stream_),
              Fails(kInvalidArgument, "takes 1 tensors and 1 scalars"));
  EXPECT_THAT(context_.launch(id_, args(0), StreamId{0}),
              Fails(kInvalidArgument, "not a live stream"));
  EXPECT_THAT(context_.launch(id_, RunArgs().inout("y", y_).scalar(0.5), stream_),
              Fails(kInvalidProgram, "scalar"));
  EXPECT_THAT(context_.launch(id_, RunArgs().inout("y", {y_.address, DType::kI32, {17}}).scalar(0),
                              stream_),
              Fails(kOutOfMemory, "the slot has"));
  EXPECT_EQ(context_.state(), ContextState::kReady);

  EXPECT_THAT(context_.close(), Succeeds());
  EXPECT_THAT(context_.close(), Succeeds());
  EXPECT_THAT(context_.init(), Fails(kInvalidState, "is closed"));
  EXPECT_EQ(device_.memory().bytes_in_use(), 4U);
  EXPECT_EQ(streams_.live_handles(), 1U);
}

TEST_P(KernelMode, AFailureOnTheDeviceSurfacesOnceAndSticks) {
  make_ready();
  const DeviceTensor unwritten{device_.malloc(4).value(), DType::kI32, {1}};
  ASSERT_THAT(context_.launch(id_, RunArgs().inout("y", unwritten).scalar(0), stream_), Succeeds());
  ASSERT_THAT(launch(1), Succeeds());
  EXPECT_THAT(streams_.synchronize(stream_), Fails(kUninitializedRead, R"(tensor "y")"));
  EXPECT_THAT(streams_.synchronize(stream_), Succeeds());
  EXPECT_EQ(y(), 1) << "a launch behind a failed one must not run";
  EXPECT_EQ(context_.state(), ContextState::kPoisoned);
  EXPECT_THAT(launch(1), Fails(kInvalidState, "It first failed with error[uninitialized-read]"));
  EXPECT_THAT(context_.close(), Succeeds());
}

TEST_P(KernelMode, OtherWorksErrorDoesNotStickToTheContext) {
  make_ready();
  ASSERT_THAT(
      streams_.enqueue(stream_, [] { return Status(fail(kDeviceFault, "another operator")); }),
      Succeeds());
  ASSERT_THAT(launch(0), Succeeds());
  EXPECT_THAT(streams_.synchronize(stream_), Fails(kDeviceFault, "another operator"));
  ASSERT_THAT(launch(0), Succeeds());
  EXPECT_THAT(streams_.synchronize(stream_), Succeeds());
  EXPECT_EQ(y(), 4);
}

TEST_P(KernelMode, AStaleGraphIsCaughtOnTheDevice) {
  make_ready();
  const CapturedGraphId graph = capture(1);
  ASSERT_THAT(device_.free(y_.address), Succeeds());
  ASSERT_THAT(streams_.launch(graph, stream_), Succeeds());
  EXPECT_THAT(streams_.synchronize(stream_), Fails(kInvalidArgument, "not inside one allocation"));
  ASSERT_THAT(context_.close(), Succeeds());
  ASSERT_THAT(streams_.launch(graph, stream_), Succeeds());
  EXPECT_THAT(streams_.synchronize(stream_), Fails(kInvalidState, "has been closed"));
}

TEST_P(KernelMode, ElementsAreReadFromAHostCopyThatTheDeviceChecks) {
  const Callable count_dummies({Direction::kIn}, 0, [](Orchestration& graph) {
    for (int left = graph.get<int>(graph.tensor(0), {0}); left > 0; --left)
      graph.submit_dummy(TaskArgs());
  });
  const std::int32_t copy = 1;
  RunArgs with_copy;
  with_copy.add({"n", Direction::kIn, DType::kI32, {1}, bytes_of(copy), {}, y_.address});
  EXPECT_THAT(context_.requirements(count_dummies, RunArgs().in("n", y_)),
              Fails(kInvalidArgument, "whose contents"));
  ASSERT_THAT(context_.init({}, context_.requirements(count_dummies, with_copy).value()),
              Succeeds());
  id_ = context_.prepare_callable(count_dummies).value();
  for (const std::int32_t on_device : {1, 2}) {
    store(on_device);
    ASSERT_THAT(context_.launch(id_, with_copy, stream_), Succeeds());
    EXPECT_EQ(streams_.synchronize(stream_).has_value(), on_device == copy);
  }
}

TEST_P(KernelMode, GraphsWithOtherDefinitionsTakeTurnsInAnExactSlot) {
  const Callable add_only({Direction::kInOut}, 1, [this](Orchestration& graph) {
    constexpr auto kBody = [](GraphBody& body, KernelId add_scalar) {
      const Tensor y = body.tensor(0);
      body.submit(add_scalar, TaskArgs().add_input(y).add_output(y).add_scalar(body.scalar(0)));
    };
    graph.submit_graph(kBody, TaskArgs().add_inout(graph.tensor(0)).add_scalar(graph.scalar(0)),
                       kernels_.add_scalar);
  });
  const std::array needs{context_.requirements(double_and_add(), args(0)).value(),
                         context_.requirements(add_only, args(0)).value()};
  ASSERT_THAT(context_.init(GetParam().options, plan_for(needs).value()), Succeeds());
  store(1);
  id_ = context_.prepare_callable(double_and_add()).value();
  const CapturedGraphId doubling = capture(0);
  id_ = context_.prepare_callable(add_only).value();
  const CapturedGraphId adding = capture(3);
  for (const CapturedGraphId graph : {doubling, adding, doubling, adding}) {
    ASSERT_THAT(streams_.launch(graph, stream_), Succeeds());
  }
  EXPECT_THAT(streams_.synchronize(stream_), Succeeds());
  EXPECT_EQ(y(), 13);
}

TEST(Plans, TakeTheLargestOfEachRegion) {
  const std::array<Requirements, 2> graphs{{{.arch = ArchId{1}, .capacity = {8192, 0, 64, 512}},
                                            {.arch = ArchId{1}, .capacity = {4096, 2048, 128, 0}}}};
  EXPECT_EQ(plan_for(graphs).value().capacity, (SlotCapacity{8192, 2048, 128, 512}));
  EXPECT_THAT(plan_for(std::array{graphs[0], Requirements{ArchId{2}}}),
              Fails(kInvalidArgument, "one chip"));
  EXPECT_THAT(plan_for({}), Fails(kInvalidArgument, "at least one"));
}

TEST(CInterface, LetsNoExceptionOrNullThrough) {
  lockstep_device* device = nullptr;
  lockstep_context* context = nullptr;
  lockstep_stream stream = 0;
  const lockstep_device_config unknown{.arch = "a9"};
  EXPECT_EQ(lockstep_device_open(&unknown, &device), LOCKSTEP_INVALID_ARGUMENT);
  EXPECT_EQ(lockstep_init(nullptr, nullptr), LOCKSTEP_INVALID_ARGUMENT);
  EXPECT_EQ(lockstep_supported(nullptr), 0);
  ASSERT_EQ(lockstep_device_open(nullptr, &device), LOCKSTEP_OK);
  ASSERT_EQ(lockstep_context_create(device, &context), LOCKSTEP_OK);
  ASSERT_EQ(lockstep_stream_create(device, &stream), LOCKSTEP_OK);
  const lockstep_config config{.capacity = {4096, 0, 4096, 0}};
  ASSERT_EQ(lockstep_init(context, &config), LOCKSTEP_OK);
  EXPECT_NE(lockstep_supported(context), 0);

  std::int32_t id = 5;
  EXPECT_EQ(lockstep_prepare_callable(context, "junk", 4, &id), LOCKSTEP_INVALID_PACKET);
  EXPECT_EQ(id, -1);
  id = std::to_underlying(
      context->context
          .prepare_callable({{}, 0, [](Orchestration&) { throw std::runtime_error("oops"); }})
          .value());
  const lockstep_args none{};
  EXPECT_EQ(lockstep_launch(context, id, nullptr, stream), LOCKSTEP_INVALID_ARGUMENT);
  const lockstep_status threw = lockstep_launch(context, id, &none, stream);
  EXPECT_STREQ(lockstep_status_name(threw), "invalid-program");
  EXPECT_STREQ(lockstep_last_error(device), "the orchestration threw: oops");
  EXPECT_EQ(lockstep_device_close(device), LOCKSTEP_INVALID_STATE);
  EXPECT_EQ(lockstep_context_destroy(context), LOCKSTEP_OK);
  EXPECT_EQ(lockstep_device_close(device), LOCKSTEP_OK);
}

}  // namespace
}  // namespace lockstep
