#include "fuzz/launch/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/c/handles.h"

namespace lockstep::fuzz {
namespace {

constexpr std::uint32_t kMostOperations = 48;
// Enough for every context of a session, and too little for the default capacity.
constexpr std::uint64_t kMemoryBytes = 1 << 20;

std::uint64_t key_of(std::uint64_t handle) { return handle; }
std::uint64_t key_of(const auto& entry) { return entry.first; }

}  // namespace

void LaunchSession::require(bool holds, const std::string& otherwise) {
  if (!holds && !complaint_) complaint_ = otherwise;
}

bool LaunchSession::call(const char* name, Expected expected, Waits waits, const Call& entry) {
  expected.refused_if(waits != Waits::kNo && capture_, LOCKSTEP_ILLEGAL_IN_CAPTURE);
  if (rarely(6)) {
    // Otherwise the fault could land in a launch that runs meanwhile.
    if (waits != Waits::kNo && !capture_) drain();
    const std::uint32_t skipped = choices_.percent(50) ? choices_.below(16) : 0;
    faults_.arm(skipped, choices_.percent(30));
  } else {
    faults_.reset();
  }
  last_status_ = entry(device_);
  faults_.disarm();
  if (const std::optional<ErrorCode> fault = faults_.first_error()) {
    expected.refused_if(true, c::status_of(*fault));
  }
  const std::string_view outcome = lockstep_status_name(last_status_);
  if (tally_ != nullptr) ++(*tally_)[fmt::format("{}: {}", name, outcome)];
  if (!expected.allows(last_status_)) {
    require(false, fmt::format("{} gave {}, which the model does not allow; the last error is: {}",
                               name, outcome, lockstep_last_error(device_)));
  }
  if (waits != Waits::kNo && !capture_) timeline_.perhaps_waited();
  if (waits == Waits::kForAll && last_status_ == LOCKSTEP_OK) timeline_.drained();
  return last_status_ == LOCKSTEP_OK && !complaint_;
}

bool LaunchSession::call_device(const char* name, Expected expected, Waits waits,
                                const Call& entry) {
  if (!rarely(2)) return call(name, std::move(expected), waits, entry);
  last_status_ = entry(nullptr);
  require(last_status_ == LOCKSTEP_INVALID_ARGUMENT, fmt::format("{} takes a null device", name));
  return false;
}

template <class Live>
std::uint64_t LaunchSession::some_handle(const Live& live) {
  if (live.empty() || rarely(6)) return choices_.pick(handles_);
  return key_of(*std::next(live.rbegin(), rarely(30) ? choices_.below(live.size()) : 0));
}

void LaunchSession::adopt(std::uint64_t handle) {
  require(std::ranges::count(handles_, handle) == 0, "a handle is null or is used again");
  handles_.push_back(handle);
}

void LaunchSession::drain() {
  require(device_->device.streams().drain().has_value(), "the streams cannot be drained");
  timeline_.drained();
}

TensorModel& LaunchSession::some_tensor(std::deque<TensorModel>& tensors) {
  return rarely(12) ? choices_.pick(tensors) : tensors.back();
}

void LaunchSession::allocate(std::deque<TensorModel>& tensors) {
  const std::uint64_t bytes = rarely(10) ? ~std::uint64_t{choices_.below(3)} : sizeof(Elements);
  TensorModel tensor{.live = true};
  if (call_device("malloc", Expected().refused_if(bytes > kMemoryBytes, LOCKSTEP_OUT_OF_MEMORY),
                  Waits::kForAll,
                  [&](auto* device) { return lockstep_malloc(device, bytes, &tensor.address); })) {
    tensors.push_back(tensor);
    if (!rarely(15)) write(tensors.back());
  }
}

void LaunchSession::write(TensorModel& tensor) {
  Elements elements{};
  poison(std::as_writable_bytes(std::span(elements)), tensor.address + choices_.below(4));
  const std::uint64_t shift = rarely(5) ? 1 : 0;
  const Expected expected =
      Expected().refused_if(!tensor.live || shift != 0, LOCKSTEP_INVALID_ARGUMENT);
  if (call_device("copy_to", expected, Waits::kForAll, [&](auto* device) {
        return lockstep_copy_to(device, tensor.address + shift, elements.data(), sizeof(elements));
      })) {
    tensor.elements = elements;
  }
}

void LaunchSession::read(const TensorModel& tensor) {
  Elements elements{};
  const Expected expected = Expected()
                                .refused_if(!tensor.live, LOCKSTEP_INVALID_ARGUMENT)
                                .refused_if(!tensor.elements, LOCKSTEP_UNINITIALIZED_READ);
  if (call_device("copy_from", expected, Waits::kForAll, [&](auto* device) {
        return lockstep_copy_from(device, elements.data(), tensor.address, sizeof(elements));
      })) {
    require(elements == tensor.elements, "a tensor does not hold what the model predicts");
  }
}

void LaunchSession::free(TensorModel& tensor) {
  if (call_device("free", Expected().refused_if(!tensor.live, LOCKSTEP_INVALID_ARGUMENT),
                  Waits::kForAll,
                  [&](auto* device) { return lockstep_free(device, tensor.address); })) {
    tensor = {.address = tensor.address};
  }
}

// All that a launch needs, so that short inputs get that far.
void LaunchSession::set_up() {
  if (streams_.empty()) create_stream();
  for (auto* tensors : {&totals_, &steps_}) {
    if (!tensors->back().elements) allocate(*tensors);
  }
  create_context();
  init(contexts_.back());
  prepare_callable(contexts_.back());
}

// False at the end of the input.
bool LaunchSession::operate() {
  const std::size_t kind = choices_.weighted(
      {1, 50, 10, 12, 24, 22, 3, 12, 5, 3, 6, 2, 14, 14, 6, 4, 8, 6, 3, 3, 5, 6, 5, 3});
  const lockstep_stream stream = some_handle(streams_);
  const auto tensors = [&]() -> auto& { return choices_.percent(50) ? steps_ : totals_; };
  switch (kind) {
    case 0: return false;
    case 1: launch(some_context(), stream); break;
    case 2: set_up(); break;
    case 3: begin_capture(stream); break;
    case 4: end_capture(capture_ && !rarely(10) ? capture_->origin() : stream); break;
    case 5: replay(some_handle(graphs_), stream); break;
    case 6: destroy_graph(some_handle(graphs_)); break;
    case 7: synchronize(stream, {}); break;
    case 8: create_stream(); break;
    case 9: destroy_stream(stream); break;
    case 10: create_event(); break;
    case 11: destroy_event(some_handle(events_)); break;
    case 12: record(some_handle(events_), stream); break;
    case 13: wait(stream, some_handle(events_)); break;
    case 14: query(some_handle(events_)); break;
    case 15: allocate(tensors()); break;
    case 16: write(some_tensor(tensors())); break;
    case 17: read(some_tensor(tensors())); break;
    case 18: free(some_tensor(tensors())); break;
    case 19: create_context(); break;
    case 20: init(some_context()); break;
    case 21: prepare_callable(some_context()); break;
    default: close(some_context(), kind == 23); break;
  }
  return true;
}

void LaunchSession::close_everything() {
  careful_ = true;
  if (capture_) end_capture(capture_->origin());
  for (const lockstep_stream stream : streams_) synchronize(stream, {});
  for (auto* tensors : {&totals_, &steps_}) {
    for (TensorModel& tensor : *tensors) {
      read(tensor);
      free(tensor);
    }
  }
  for (ContextModel& context : contexts_) {
    if (context.handle == nullptr) continue;
    if (lockstep_device_close(device_) != LOCKSTEP_INVALID_STATE) {
      abort_on("a device that has a context was not kept open");
    }
    close(context, true);
  }
  for (const auto& [graph, launches] : std::map(graphs_)) destroy_graph(graph);
  for (const auto& [event, record] : std::map(events_)) destroy_event(event);
  for (const lockstep_stream stream : std::set(streams_)) destroy_stream(stream);
  require(device_->device.memory().bytes_in_use() == 0, "device memory is left at the end");
  require(device_->device.streams().live_handles() == 0, "a handle is left at the end");
  require(lockstep_device_close(device_) == LOCKSTEP_OK, "the device does not close");
}

Complaint LaunchSession::run() {
  const std::string arch(architectures()[choices_.below(architectures().size())]->name);
  const auto should_fail = [](void* plan, int call) {
    return static_cast<FaultPlan*>(plan)->fails(static_cast<DriverCall>(call)) ? 1 : 0;
  };
  const lockstep_device_config config{arch.c_str(), kMemoryBytes, should_fail, &faults_};
  if (lockstep_device_open(&config, &device_) != LOCKSTEP_OK) return "the device does not open";
  careful_ = !choices_.percent(25);
  set_up();
  careful_ = false;
  for (std::uint32_t count = 0; count < kMostOperations && !complaint_ && operate(); ++count) {
    compare_contexts();
  }
  close_everything();
  return complaint_ ? Complaint(fmt::format("on {}: {}", arch, *complaint_)) : std::nullopt;
}

}  // namespace lockstep::fuzz
