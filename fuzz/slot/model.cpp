#include "fuzz/slot/model.h"

#include <algorithm>
#include <cstring>

#include "fuzz/support/devices.h"
#include "props/reference/interpreter.h"

namespace lockstep::fuzz {
namespace {

std::uint64_t start_of(Region region) { return std::to_underlying(region.base); }

// For regions in live memory, whose ends cannot wrap.
bool share_a_byte(Region left, Region right) {
  return std::max(start_of(left), start_of(right)) <
         std::min(start_of(left) + left.bytes, start_of(right) + right.bytes);
}

Prediction in_state_if(bool holds) { return holds ? Prediction() : ErrorCode::kInvalidState; }

}  // namespace

Prediction SlotModel::predict_registry() const {
  if (registry_is_stale) return ErrorCode::kDeviceFault;
  return in_state_if(std::memcmp(&registry.seal, &sealed, sizeof(Seal)) == 0 &&
                     registry.state == RegistryState::kReady &&
                     std::to_underlying(registry.attempt_state) < 4);
}

Prediction SlotModel::predict_idle() const {
  if (const Prediction refusal = predict_registry()) return refusal;
  return in_state_if(registry.attempt_state == AttemptState::kIdle && !holds_device);
}

Prediction SlotModel::predict_run(Attempt attempt) const {
  if (const Prediction refusal = predict_registry()) return refusal;
  return in_state_if(attempt == registry.attempt && holds_device &&
                     registry.attempt_state == AttemptState::kRestored);
}

Prediction SlotModel::predict_retire(Attempt attempt, Retirement outcome) const {
  if (const Prediction refusal = predict_registry()) return refusal;
  return in_state_if(attempt == registry.attempt &&
                     (outcome == Retirement::kCompleted
                          ? registry.attempt_state == AttemptState::kSucceeded
                          : registry.attempt_state != AttemptState::kIdle));
}

Attempt SlotModel::restore() {
  holds_device = true;
  registry.attempt_state = AttemptState::kRestored;
  return registry.attempt = Attempt{std::to_underlying(registry.attempt) + 1};
}

void SlotModel::run(bool succeeded) {
  holds_device = false;
  registry.attempt_state = succeeded ? AttemptState::kSucceeded : AttemptState::kFailed;
}

void SlotModel::retire(Retirement outcome) {
  holds_device = false;
  registry.attempt_state = AttemptState::kIdle;
  if (outcome == Retirement::kFatalFailure) registry.state = RegistryState::kPoisoned;
}

void MemoryModel::add(DeviceAddress base, std::span<const std::byte> bytes) {
  if (allocations_.empty()) allocations_.reserve(16);
  allocations_.emplace_back(std::to_underlying(base), props::Bytes(bytes.begin(), bytes.end()));
}

void MemoryModel::remove(DeviceAddress base) {
  std::erase_if(allocations_,
                [base](const auto& any) { return any.first == std::to_underlying(base); });
}

bool MemoryModel::agrees_with(std::span<const Allocation> tensors) const {
  return std::ranges::equal(tensors, allocations_, [](const Allocation& tensor, const auto& model) {
    return start_of(tensor.region()) == model.first && same_bytes(tensor.bytes(), model.second);
  });
}

std::optional<std::span<std::byte>> MemoryModel::find(Region region) {
  const std::uint64_t start = start_of(region);
  for (auto& [base, bytes] : allocations_) {
    const std::uint64_t end = base + bytes.size();
    if (base <= start && start <= end && region.bytes <= end - start) {
      return std::span(bytes).subspan(start - base, region.bytes);
    }
  }
  return std::nullopt;
}

Prediction MemoryModel::predict_tensors(const Launch& launch) {
  const std::vector<props::Tensor>& declared = launch.sample->program.tensors;
  for (std::size_t index = 0; index < launch.tensors.size(); ++index) {
    const Region region = launch.tensors[index];
    if (region.bytes != props::byte_count(declared[index]) ||
        start_of(region) % element_bytes(declared[index].dtype) != 0 || !find(region)) {
      return ErrorCode::kInvalidArgument;
    }
    for (std::size_t other = 0; other < index; ++other) {
      const bool only_read = declared[index].direction == Direction::kIn &&
                             declared[other].direction == Direction::kIn;
      if (!only_read && share_a_byte(region, launch.tensors[other])) {
        return ErrorCode::kInvalidArgument;
      }
    }
  }
  return std::nullopt;
}

Prediction MemoryModel::predict_load(const Launch& launch, const SlotCapacity& needed,
                                     const SlotModel& slot) {
  if (const Prediction refusal = slot.predict_idle()) return refusal;
  if (std::memcmp(&launch.claim, &slot.sealed.slot, sizeof(SlotIdentity)) != 0) {
    return ErrorCode::kInvalidPacket;
  }
  for (std::size_t index = 0; index < kSlotSizes.size(); ++index) {
    if (needed.*kSlotSizes[index] > (slot.sealed.slot.*kSlotRegions[index]).bytes) {
      return ErrorCode::kOutOfMemory;
    }
  }
  return predict_tensors(launch);
}

Prediction MemoryModel::predict_restore(const SlotModel& slot, bool device_is_held) {
  if (const Prediction refusal = slot.predict_idle()) return refusal;
  if (!slot.loaded || device_is_held || slot.registry.attempt == Attempt{~std::uint64_t{0}}) {
    return ErrorCode::kInvalidState;
  }
  return slot.contents_are_stale ? ErrorCode::kDeviceFault : predict_tensors(*slot.loaded);
}

std::uint64_t MemoryModel::execute(const Launch& launch) {
  props::Program& program = launch.sample->program;
  for (std::size_t index = 0; index < launch.tensors.size(); ++index) {
    const std::span<const std::byte> bytes = find(launch.tensors[index]).value();
    program.tensors[index].contents = props::Bytes(bytes.begin(), bytes.end());
  }
  const props::Outcome outcome = props::interpret(program).value();
  for (const props::Output& output : outcome.outputs) {
    const Region region = launch.tensors[std::to_underlying(output.tensor)];
    copy_bytes(find(region).value().data(), output.bytes);
  }
  return outcome.completed;
}

}  // namespace lockstep::fuzz
