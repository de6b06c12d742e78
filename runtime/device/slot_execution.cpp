// A slot's attempts: restore, run and retire.
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "runtime/base/checksum.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/scope_exit.h"
#include "runtime/device/slot.h"
#include "runtime/schedule/outcome.h"

namespace lockstep {
namespace {

Status check_options(const Device& device, const RunOptions& options) {
  if (options.runtime == Runtime::kHostBuilt) return device.check(options);
  return fail(ErrorCode::kInvalidArgument,
              "a build or a packet is host-built; the streaming runtime needs the orchestration");
}

Status check_assumed_elements(const PacketView& packet, DeviceMemory& memory) {
  const Image& image = packet.image;
  for (const ElementRecord& element : image.elements) {
    if (element.kind != ElementRecord::Kind::kAssumed) continue;
    const DType dtype = image.buffers[element.buffer].dtype;
    const std::span<const std::byte> assumed = bytes_of(element.bits).first(element_bytes(dtype));
    const std::byte* actual =
        memory.find_tensor(packet.bindings[element.buffer]) + element.offset * assumed.size();
    if (std::equal(assumed.begin(), assumed.end(), actual)) continue;
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format(
            "the graph was built for element {} of {} being {}, and it is {}; build it again",
            element.offset, image.buffer_name(element.buffer),
            to_string(decode_element(assumed.data(), dtype)),
            to_string(decode_element(actual, dtype))));
  }
  return {};
}

void bind_arguments(const PacketView& packet, DeviceMemory& memory, std::byte** buffers) {
  const Image& image = packet.image;
  for (std::uint32_t index = 0; index < image.argument_count; ++index) {
    buffers[index] = memory.find_tensor(packet.bindings[index]);
  }
  for (const ElementRecord& element : image.elements) {
    if (element.kind != ElementRecord::Kind::kSet) continue;
    const std::size_t bytes = element_bytes(image.buffers[element.buffer].dtype);
    copy_bytes(buffers[element.buffer] + element.offset * bytes,
               bytes_of(element.bits).first(bytes));
  }
}

}  // namespace

Result<Attempt> Slot::restore(std::optional<std::uint64_t> poison_seed) {
  const auto refuse = [](const char* why) { return fail(ErrorCode::kInvalidState, why); };
  LOCKSTEP_TRY(check_idle());
  if (!loaded_) return refuse("the slot holds no packet");
  if (device_->machine_is_taken_) return refuse("the device is busy with another slot's attempt");
  const std::uint64_t latest = std::to_underlying(registry().attempt);
  if (latest == std::numeric_limits<std::uint64_t>::max())
    return refuse("the slot has used up its attempts");
  DeviceMemory& memory = device_->memory();
  LOCKSTEP_TRY(memory.read_on_aicpu(identity().packet));
  LOCKSTEP_TRY(memory.read_on_aicpu(identity().definitions));
  // A tensor may have been freed since the load.
  LOCKSTEP_TRY(check_bindings(loaded_->image, loaded_->bindings, memory, aliases_));

  if (poison_seed) {
    lockstep::poison(memory_.heap.bytes().first(loaded_->image.heap_bytes), *poison_seed);
    lockstep::poison(memory_.state.bytes().first(state_bytes_for(linkage_->root().census)),
                     ~*poison_seed);
  }
  device_->machine().run().restore(memory_.state.bytes().data(), memory_.heap.bytes().data(),
                                   *linkage_);
  device_->machine_is_taken_ = true;
  machine_claim_.reset(device_);
  registry().attempt_state = AttemptState::kRestored;
  return registry().attempt = Attempt{latest + 1};
}

Status Slot::check_current(Attempt attempt) const {
  LOCKSTEP_TRY(check_registry());
  if (attempt == registry().attempt && registry().attempt_state != AttemptState::kIdle) return {};
  return fail(ErrorCode::kInvalidState,
              fmt::format("attempt {} is not the slot's current one", std::to_underlying(attempt)));
}

Result<RunReport> Slot::run(Attempt attempt, const RunOptions& options, const LabelSource& labels) {
  LOCKSTEP_TRY(check_options(*device_, options));
  LOCKSTEP_TRY(check_current(attempt));
  if (registry().attempt_state != AttemptState::kRestored || machine_claim_ == nullptr) {
    return fail(ErrorCode::kInvalidState, "an attempt runs only once");
  }
  const auto claim = std::move(machine_claim_);
  registry().attempt_state = AttemptState::kFailed;
  // The tensors are the caller's until now.
  LOCKSTEP_TRY(check_bindings(loaded_->image, loaded_->bindings, device_->memory(), aliases_));
  LOCKSTEP_TRY(check_assumed_elements(*loaded_, device_->memory()));
  Machine& machine = device_->machine();

  bind_arguments(*loaded_, device_->memory(), machine.run().root->place.buffers);
  device_->begin(options);
  // A stored packet may let calls that overlap share their heap.
  machine.run().ends_temporaries = static_cast<bool>(labels);
  mark_dead(memory_.heap.bytes());
  machine.run().root->mark_temporaries_live();
  mark_dead(memory_.state.bytes().subspan(state_bytes_for(linkage_->root().census)));
  mark_dead(memory_.packet.bytes().subspan(upload_.image_bytes));
  const ScopeExit lift_marks([this] {
    for (const Allocation* region : {&memory_.heap, &memory_.state, &memory_.packet})
      mark_live(region->bytes());
  });
  LOCKSTEP_TRY(device_->execute(options));

  Result<std::uint32_t> completed = or_out_of_memory([&] { return judge_run(machine, labels); });
  LOCKSTEP_TRY(device_->unwind(options));
  LOCKSTEP_TRY(completed);
  RunReport report{*completed, machine.collect_trace()};
  report.rings.peak[0] = {linkage_->root().census.slots, loaded_->image.heap_bytes,
                          loaded_->image.edges.size()};
  report.rings.needed[0] = {report.rings.peak[0].slots, report.rings.peak[0].heap_bytes};
  registry().attempt_state = AttemptState::kSucceeded;
  return report;
}

Status Slot::retire(Attempt attempt, Retirement outcome) {
  LOCKSTEP_TRY(check_current(attempt));
  if (outcome == Retirement::kCompleted && registry().attempt_state != AttemptState::kSucceeded) {
    return fail(ErrorCode::kInvalidState,
                "only an attempt that succeeded can be retired as completed");
  }
  machine_claim_.reset();
  registry().attempt_state = AttemptState::kIdle;
  if (outcome == Retirement::kFatalFailure) poison();
  return {};
}

Result<RunReport> Slot::execute(const RunOptions& options, const LabelSource& labels) {
  LOCKSTEP_TRY(check_options(*device_, options));
  Result<Attempt> attempt = restore(options.poison);
  LOCKSTEP_TRY(attempt);
  Result<RunReport> report = or_out_of_memory([&] { return run(*attempt, options, labels); });
  LOCKSTEP_TRY(retire(*attempt, report ? Retirement::kCompleted : Retirement::kControlledFailure));
  return report;
}

}  // namespace lockstep
