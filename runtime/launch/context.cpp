#include "runtime/launch/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace lockstep {
namespace {

std::string_view situation_in(ContextState state) {
  switch (state) {
    case ContextState::kNew: return "has not been initialised";
    case ContextState::kCollecting: return "is initialised, and its resources are not frozen";
    case ContextState::kReady: return "is initialised, and its resources are frozen";
    case ContextState::kPoisoned: return "is poisoned";
    case ContextState::kClosing: return "is closing; close it again";
    case ContextState::kClosed: break;
  }
  return "is closed";
}

}  // namespace

LaunchContext::~LaunchContext() {
  std::ignore = close();
  // Even if that failed, no launch may run in a context that is gone.
  if (target_ != nullptr) target_->slot.reset();
}

ContextState LaunchContext::state() const {
  return state_ == ContextState::kReady && target_->poisoned_by ? ContextState::kPoisoned : state_;
}

Status LaunchContext::check_state(std::initializer_list<ContextState> allowed) const {
  if (std::ranges::find(allowed, state()) != allowed.end()) return {};
  std::string message = fmt::format("the context {}", situation_in(state()));
  if (state() == ContextState::kPoisoned)
    message += "; close it. It first failed with " + to_string(*target_->poisoned_by);
  return fail(ErrorCode::kInvalidState, std::move(message));
}

Result<Requirements> LaunchContext::requirements(const Callable& callable, const RunArgs& args) {
  return or_out_of_memory([&]() -> Result<Requirements> {
    Result<LaunchGraph> graph = callable.graph_for(args, builder_);
    LOCKSTEP_TRY(graph);
    return graph->requirements;
  });
}

Status LaunchContext::init(const RunOptions& options) {
  return or_out_of_memory([&]() -> Status {
    LOCKSTEP_TRY(check_state({ContextState::kNew}));
    LOCKSTEP_TRY(device_.check(options));
    LOCKSTEP_TRY(device_.streams().drain());
    target_ = std::make_shared<LaunchTarget>(LaunchTarget{&device_, options});
    Status created = or_out_of_memory([this] { return handles_.create(device_.streams()); });
    if (created)
      state_ = ContextState::kCollecting;
    else
      std::ignore = release(ContextState::kNew);
    return created;
  });
}

Status LaunchContext::prepare(const Requirements& plan) {
  return or_out_of_memory([&]() -> Status {
    LOCKSTEP_TRY(check_state({ContextState::kCollecting, ContextState::kReady}));
    if (plan.arch != device_.arch().id || plan.packet_version != kPacketVersion) {
      return fail(ErrorCode::kInvalidArgument, "the plan is for another chip or packet version");
    }
    LOCKSTEP_TRY(device_.streams().drain());
    if (target_->slot) return target_->slot->capacity().check_holds(plan.capacity);
    if (unfrozen_) return unfrozen_->capacity().check_holds(plan.capacity);
    Result<SlotMemory> memory = SlotMemory::allocate(device_, plan.capacity);
    LOCKSTEP_TRY(memory);
    unfrozen_ = std::move(*memory);
    return {};
  });
}

Status LaunchContext::freeze() {
  return or_out_of_memory([&]() -> Status {
    LOCKSTEP_TRY(check_state({ContextState::kCollecting}));
    if (!unfrozen_)
      return fail(ErrorCode::kInvalidState, "the context has no prepared resources to freeze");
    LOCKSTEP_TRY(device_.streams().drain());
    Result<Slot> slot = Slot::seal(device_, *unfrozen_);
    LOCKSTEP_TRY(slot);
    target_->slot.emplace(std::move(*slot));
    unfrozen_.reset();
    state_ = ContextState::kReady;
    return {};
  });
}

Status LaunchContext::init(const RunOptions& options, const Requirements& plan) {
  LOCKSTEP_TRY(init(options));
  Status status = prepare(plan);
  if (status) status = freeze();
  if (!status) std::ignore = release(ContextState::kNew);
  return status;
}

Result<CallableId> LaunchContext::prepare_callable(Callable callable) {
  return or_out_of_memory([&]() -> Result<CallableId> {
    LOCKSTEP_TRY(check_state({ContextState::kCollecting, ContextState::kReady}));
    if (callables_.size() == kMaxCallables) {
      return fail(ErrorCode::kInvalidArgument,
                  fmt::format("a context holds up to {} callables", kMaxCallables));
    }
    callables_.push_back(std::make_unique<const Callable>(std::move(callable)));
    return static_cast<CallableId>(callables_.size() - 1);
  });
}

const Callable* LaunchContext::callable(CallableId id) const {
  const auto index = static_cast<std::size_t>(id);
  return index < callables_.size() ? callables_[index].get() : nullptr;
}

Status LaunchContext::check_stream(StreamId stream) {
  Streams& streams = device_.streams();
  LOCKSTEP_TRY(streams.check(stream));
  if (stream == handles_.aicpu || stream == handles_.cores) {
    return fail(ErrorCode::kInvalidArgument, "that stream is the context's own");
  }
  if (last_stream_.value_or(stream) == stream) {
    if (streams.is_captured(stream) || !streams.is_captured(*handles_.aicpu)) return {};
    return fail(ErrorCode::kIllegalInCapture,
                "the context is part of a capture, and this stream is not");
  }
  if (streams.is_capturing()) {
    return fail(
        ErrorCode::kIllegalInCapture,
        "changing streams asks whether the last launch has finished, which a capture forbids; "
        "capture on the stream that the context last used");
  }
  Result<bool> finished =
      streams.query(*handles_.events[LaunchHandles::kTail], /*let_time_pass=*/false);
  LOCKSTEP_TRY(finished);
  if (*finished) return {};
  return fail(
      ErrorCode::kStreamInUse,
      "the last launch, on another stream, has not finished; synchronize that stream first");
}

Status LaunchContext::launch(CallableId id, const RunArgs& args, StreamId stream) {
  return or_out_of_memory([&]() -> Status {
    LOCKSTEP_TRY(check_state({ContextState::kReady}));
    const Callable* launched = callable(id);
    if (launched == nullptr) {
      return fail(ErrorCode::kInvalidArgument,
                  fmt::format("the context has no callable {}", std::to_underlying(id)));
    }
    Result<LaunchGraph> graph = launched->graph_for(args, builder_);
    LOCKSTEP_TRY(graph);
    LOCKSTEP_TRY(check_stream(stream));
    const Slot& slot = *target_->slot;
    LOCKSTEP_TRY(slot.capacity().check_holds(graph->requirements.capacity));
    LOCKSTEP_TRY(graph->packet.bind(slot.identity(), graph->regions));

    Status enqueued = enqueue_launch(target_, handles_, stream, std::move(*graph));
    last_stream_ = stream;
    if (enqueued) return {};
    // Marked before anything that could fail in turn.
    target_->poisoned_by = Error{enqueued.error().code, {}};
    if (device_.streams().is_captured(stream))
      device_.streams().invalidate_capture({enqueued.error().code, "a launch failed"});
    target_->poisoned_by = enqueued.error();
    return enqueued;
  });
}

Status LaunchContext::release(ContextState when_done) {
  state_ = ContextState::kClosing;
  return or_out_of_memory([&]() -> Status {
    LOCKSTEP_TRY(handles_.release(device_.streams()));
    if (unfrozen_ || target_->slot) LOCKSTEP_TRY(attempt(device_.faults(), DriverCall::kRelease));
    unfrozen_.reset();
    target_->slot.reset();
    callables_.clear();
    state_ = when_done;
    return {};
  });
}

Status LaunchContext::close() {
  if (state_ == ContextState::kNew || state_ == ContextState::kClosed) {
    state_ = ContextState::kClosed;
    return {};
  }
  if (builder_.is_building())
    return or_out_of_memory([]() -> Status {
      return fail(ErrorCode::kInvalidState, "an orchestration cannot close its own context");
    });
  LOCKSTEP_TRY(or_out_of_memory([this] { return device_.streams().drain(); }));
  return release(ContextState::kClosed);
}

}  // namespace lockstep
