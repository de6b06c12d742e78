#include <fmt/core.h>

#include "fuzz/api/episodes.h"
#include "runtime/c/handles.h"
#include "runtime/launch/context.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

Failure bad_state(const char* phrase) { return failure(kInvalidState, phrase); }

// total += scalar + step[0], through a temporary as large as the total.
Callable adder(const Builtins& kernels, const std::function<void()>& meanwhile = [] {}) {
  return {{Direction::kInOut, Direction::kIn}, 1, [=](Orchestration& graph) {
            meanwhile();
            const Tensor total = graph.tensor(0);
            const Tensor sum = graph.allocate({DType::kU32, total.shape()});
            graph.submit(kernels.add_scalar,
                         TaskArgs().add_input(total).add_output(sum).add_scalar(graph.scalar(0)));
            graph.submit(kernels.add_scalar, TaskArgs().add_input(sum).add_output(total).add_scalar(
                                                 graph.get(graph.tensor(1).at({0}))));
          }};
}

// A context on the worker's device, taken through its states a step at a time.
class Launches {
 public:
  explicit Launches(Session& session) : session_(session) {
    session.succeed(device_.copy_to(total_, std::as_bytes(std::span(model_))));
    session.succeed(device_.copy_to(step_, bytes_of(kStep)));
  }

  void play() {
    const Requirements small = session_.succeed(context_.requirements(callable_, args_of(kSmall)));
    const Requirements large = session_.succeed(context_.requirements(callable_, args_of(kLarge)));
    const bool is_large = choices_.percent(50);
    const Requirements plan =
        session_.succeed(plan_for(std::array{is_large ? large : small, small}));
    require(plan.capacity == (is_large ? large : small).capacity &&
                plan.capacity.heap_bytes == 4 * (is_large ? kLarge : kSmall),
            "the plan is not the largest need");
    Requirements foreign = plan;
    if (choices_.percent(50))
      foreign.arch = ArchId{9};
    else
      ++foreign.packet_version;
    session_.expect(plan_for(std::array{plan, foreign}), bad_argument());
    session_.expect(plan_for({}), bad_argument());

    session_.expect(context_.prepare(plan), bad_state("has not been initialised"));
    session_.expect(context_.init({.aicpu_threads = 1}), bad_argument("AICPU threads"));
    session_.succeed(context_.init(session_.draw_options(Runtime::kHostBuilt)));
    session_.expect(context_.freeze(), bad_state("no prepared resources"));
    session_.expect(context_.prepare(foreign), bad_argument("another chip or packet version"));
    session_.succeed(context_.prepare(plan));
    const CallableId id = session_.succeed(context_.prepare_callable(callable_));
    const Verdict too_large = only_if(!is_large, failure(kOutOfMemory));
    session_.expect(context_.prepare(large), too_large);
    session_.expect(context_.launch(id, args_of(kSmall), stream_),
                    bad_state("resources are not frozen"));
    if (!choices_.percent(10)) {
      session_.succeed(context_.freeze());
      session_.expect(context_.freeze(), bad_state("resources are frozen"));
      session_.expect(context_.prepare(large), too_large);
      for (std::uint32_t left = choices_.between(1, 4); left > 0; --left) launch(id, too_large);
      finish(id);
    }
    session_.succeed(context_.close());
    session_.expect(context_.init(), bad_state("is closed"));
    session_.succeed(device_.streams().destroy(stream_));
    for (const DeviceAddress address : {total_, step_}) session_.succeed(device_.free(address));
    require_equal(device_.streams().live_handles(), 0, "the number of streams and events");
  }

 private:
  static constexpr std::uint32_t kSmall = 16;
  static constexpr std::uint32_t kLarge = 64;
  static constexpr std::uint32_t kStep = 1000;
  static constexpr std::uint32_t kStaleStep = 999;

  [[nodiscard]] RunArgs args_of(std::uint32_t size,
                                std::span<const std::byte> host_step = bytes_of(kStep)) const {
    return RunArgs()
        .inout("total", DeviceTensor{total_, DType::kU32, {size}})
        .add({"step", Direction::kIn, DType::kU32, {1}, host_step, {}, step_})
        .scalar(3);
  }

  void account_for(std::uint32_t size) {
    for (std::uint32_t& word : std::span(model_).first(size)) word += kStep + 3;
    tasks_ += 2;
  }

  void launch(CallableId id, const Verdict& too_large) {
    const auto attempt = [&](const RunArgs& args, const Verdict& verdict) {
      return session_.expect(context_.launch(id, args, stream_), verdict);
    };
    Words host(kSmall);
    switch (choices_.below(8)) {
      case 0:
        if (attempt(args_of(kLarge), too_large)) account_for(kLarge);
        break;
      case 1:
        attempt(args_of(kSmall).scalar(1), bad_argument("2 tensors and 1 scalars, not 2 and 2"));
        break;
      case 2:
        attempt(args_of(kSmall, {}), bad_argument("whose contents the build was not given"));
        break;
      case 3:
        attempt(RunArgs().inout("total", host).in("step", host).scalar(3),
                bad_argument("tensor 0 must be in device memory, with direction inout"));
        break;
      case 4: {
        const auto close = [this] {
          session_.expect(context_.close(), bad_state("cannot close its own context"));
        };
        const auto nest = [this] {
          session_.expect(context_.requirements(callable_, args_of(kSmall)),
                          bad_state("in the middle of a build"));
        };
        session_.succeed(context_.requirements(
            choices_.percent(50) ? adder(session_.builtins, close) : adder(session_.builtins, nest),
            args_of(kSmall)));
        break;
      }
      case 5: {
        // A run of the worker first waits for the launches.
        attempt(args_of(kSmall), std::nullopt);
        account_for(kSmall);
        const auto nothing = [](Orchestration&) {};
        session_.succeed(
            choices_.percent(50)
                ? session_.worker.run({}, nothing, session_.draw_options())
                : session_.succeed(session_.worker.submit({}, nothing, session_.draw_options()))
                      .wait());
        require_equal(context_.tasks_completed(), tasks_, "the count after a run");
        break;
      }
      case 6: capture(id); break;
      default: attempt(args_of(kSmall), std::nullopt); account_for(kSmall);
    }
  }

  void capture(CallableId id) {
    Streams& streams = device_.streams();
    session_.succeed(streams.begin_capture(stream_));
    session_.succeed(context_.launch(id, args_of(kSmall), stream_));
    const auto nothing = [](Orchestration&) {};
    session_.expect(session_.worker.run({}, nothing, session_.draw_options()),
                    failure(kIllegalInCapture));
    session_.expect(session_.worker.submit({}, nothing), failure(kIllegalInCapture));
    const CapturedGraphId graph = session_.succeed(streams.end_capture(stream_));
    for (std::uint32_t left = choices_.below(3); left > 0; --left) {
      session_.succeed(streams.launch(graph, stream_));
      account_for(kSmall);
    }
    session_.succeed(streams.destroy(graph));
  }

  void finish(CallableId id) {
    const bool is_stale = choices_.percent(30);
    if (is_stale)
      session_.succeed(context_.launch(id, args_of(kSmall, bytes_of(kStaleStep)), stream_));
    session_.expect(device_.streams().synchronize(stream_),
                    only_if(is_stale, bad_argument("\"step\"")));
    if (is_stale)
      session_.expect(context_.freeze(), bad_state("It first failed with error[invalid-argument]"));
    Words actual(kLarge);
    session_.succeed(device_.copy_from(std::as_writable_bytes(std::span(actual)), total_));
    require_equal(actual, model_);
    require_equal(context_.tasks_completed(), tasks_, "the count");
  }

  Session& session_;
  props::Choices& choices_ = session_.choices;
  Device& device_ = session_.worker.device();
  const DeviceAddress total_ = session_.succeed(device_.malloc(4 * kLarge));
  const DeviceAddress step_ = session_.succeed(device_.malloc(4));
  const StreamId stream_ = session_.succeed(device_.streams().create_stream());
  const Callable callable_ = adder(session_.builtins);
  Words model_ = session_.draw_words(kLarge);
  std::uint64_t tasks_ = 0;
  LaunchContext context_{device_};
};

// The numbers that the header promises, by ErrorCode.
constexpr auto kStatuses =
    std::to_array<std::pair<lockstep_status, std::string_view>>({{-1004, "invalid-argument"},
                                                                 {-1003, "invalid-state"},
                                                                 {-5, "invalid-program"},
                                                                 {-20, "view-out-of-bounds"},
                                                                 {-21, "uninitialized-read"},
                                                                 {-22, "unwritten-output"},
                                                                 {-23, "write-to-input"},
                                                                 {-7, "sync-start-too-wide"},
                                                                 {-8, "host-element-access"},
                                                                 {-1011, "invalid-packet"},
                                                                 {-1010, "out-of-memory"},
                                                                 {-110, "kernel-failed"},
                                                                 {-111, "kernel-timeout"},
                                                                 {-100, "deadlock"},
                                                                 {-1000, "device-fault"},
                                                                 {-1002, "stream-in-use"},
                                                                 {-1012, "illegal-in-capture"},
                                                                 {-1013, "io-error"}});

// What fuzz_launch cannot do with stored packets: scalars, host copies, refusals and exceptions.
void launch_from_c(Session& session) {
  props::Choices& choices = session.choices;
  lockstep_device* device = nullptr;
  const auto expect = [&](lockstep_status status, const Verdict& verdict,
                          Site site = Site::current()) {
    const auto* row =
        std::ranges::find(kStatuses, status, [](const auto& known) { return known.first; });
    require(lockstep_status_name(status) == (row == kStatuses.end() ? "ok" : row->second),
            "a status has the wrong name", site);
    return session.expect(
        status == LOCKSTEP_OK
            ? Status()
            : fail(static_cast<ErrorCode>(row - kStatuses.begin()), lockstep_last_error(device)),
        verdict, site);
  };
  require(lockstep_status_name(-1) == std::string_view("unknown"), "an unknown status has a name");
  const lockstep_device_config unknown{.arch = "a4"};
  expect(lockstep_device_open(&unknown, &device), bad_argument("there is no device"));
  expect(lockstep_device_open(nullptr, nullptr), bad_argument());
  const lockstep_device_config small{.memory_bytes = 1 << 20};
  const bool is_small = choices.percent(50);
  expect(lockstep_device_open(is_small ? &small : nullptr, &device), {});
  const std::unique_ptr<lockstep_device> owner(device);
  lockstep_context context{*device, LaunchContext(device->device)};
  if (is_small)
    expect(lockstep_init(&context, nullptr), failure(kOutOfMemory, "268435456 are needed"));
  const lockstep_config config{.capacity = {4096, 4096, 65536, 0},
                               .threads = 1,
                               .seeded = choices.below(8),
                               .seed = 1,
                               .kernel_timeout_ns = one_of(choices, {0UL, ~0UL})};
  expect(lockstep_init(&context, &config), {});

  const std::size_t ending = choices.weighted({3, 3, 1, 1, 1});
  const auto code = static_cast<ErrorCode>(choices.below(kStatuses.size()));
  const Builtins kernels = session.builtins;
  const auto orchestrate = [&](Orchestration& graph) {
    if (ending == 1) return graph.refuse({code, "as planned"});
    if (ending == 2) throw std::range_error("as planned");
    if (ending == 3) throw std::bad_alloc();
    if (ending == 4) throw 42;

    graph.submit(kernels.add_scalar, TaskArgs()
                                         .add_input(graph.tensor(0))
                                         .add_output(graph.tensor(0))
                                         .add_scalar(graph.scalar(0)));
    require(graph.get(graph.tensor(1).at({1})) == Scalar(20), "a host copy is misread");
  };
  const CallableId id = session.succeed(
      context.context.prepare_callable({{Direction::kInOut, Direction::kIn}, 1, orchestrate}));
  std::array<std::int64_t, 2> values{10, 20};
  std::array<lockstep_tensor, 2> tensors{};
  for (lockstep_tensor& tensor : tensors) {
    tensor = {.dtype = LOCKSTEP_I64, .rank = 1, .shape = {2}, .host_copy = values.data()};
    expect(lockstep_malloc(device, sizeof(values), &tensor.address), {});
    expect(lockstep_copy_to(device, tensor.address, values.data(), sizeof(values)), {});
    expect(lockstep_copy_to(device, tensor.address, nullptr, 0), {});
    expect(lockstep_copy_from(device, nullptr, tensor.address, 0), {});
  }
  const lockstep_scalar scalar =
      one_of<lockstep_scalar>(choices, {{LOCKSTEP_SCALAR_SIGNED, {.as_signed = -5}},
                                        {LOCKSTEP_SCALAR_UNSIGNED, {.as_unsigned = 5}},
                                        {LOCKSTEP_SCALAR_FLOAT, {.as_float = -5}},
                                        {3, {}}});
  lockstep_stream stream = 0;
  expect(lockstep_stream_create(device, &stream), {});
  const lockstep_args args{tensors.data(), 2, &scalar, 1};
  const std::array<Verdict, 5> verdicts{
      std::nullopt, failure(code, "as planned"), bad_program("the orchestration threw: as planned"),
      failure(kOutOfMemory, "no host memory"), bad_program("the orchestration threw")};
  const bool launched =
      expect(lockstep_launch(&context, std::to_underlying(id), &args, stream),
             scalar.kind == 3 ? bad_argument("a scalar is of no known kind") : verdicts[ending]);
  expect(lockstep_stream_synchronize(device, stream), {});
  expect(lockstep_copy_from(device, values.data(), tensors[0].address, sizeof(values)), {});
  require_equal(values[1],
                !launched                                 ? 20
                : scalar.kind == LOCKSTEP_SCALAR_UNSIGNED ? 25
                                                          : 15,
                "the result");
}

// A stored packet is refused at once where one of its kernels is missing.
void prepare_a_packet(Session& session) {
  const auto one_task = [&](Orchestration& graph) { graph.submit(session.noop, {}); };
  const Packet packet = session.succeed(session.worker.build({}, one_task)).serialize();
  session.succeed(Callable::from_packet(packet.bytes(), session.worker.kernels()));
  session.expect(Callable::from_packet(packet.bytes(), KernelTable()),
                 failure(kInvalidPacket, "not registered"));
}

}  // namespace

void launch_in_kernel_mode(Session& session) {
  prepare_a_packet(session);
  session.choices.percent(50) ? launch_from_c(session) : Launches(session).play();
}

}  // namespace lockstep::fuzz::api
