#include "fuzz/slot/checked_device.h"

#include <fmt/core.h>

#include "fuzz/support/devices.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::fuzz {

CheckedDevice::CheckedDevice(const Arch& arch, DeviceId id, Tally* tally)
    : device_(arch, {.id = id, .memory_bytes = kMemoryBytes}), tally_(tally) {
  certain(register_builtins(device_.kernels()));
}

void CheckedDevice::require(bool holds, const char* otherwise) {
  if (!holds && !complaint_) complaint_ = fmt::format("on {}: {}", device_.arch().name, otherwise);
}

template <class T>
bool CheckedDevice::compare(const char* operation, const Result<T>& result, Prediction prediction) {
  const std::string_view predicted = prediction ? name_of(*prediction) : "success";
  if (tally_ != nullptr) ++(*tally_)[fmt::format("{}: {}", operation, predicted)];
  if (prediction == (result ? Prediction() : result.error().code)) return result.has_value();
  require(false, fmt::format("{} gave {}; the model predicts {}", operation, outcome_text(result),
                             predicted)
                     .c_str());
  return false;
}

Prediction CheckedDevice::predict_allocation(std::uint64_t bytes) const {
  return bytes_in_use_ + bytes > kMemoryBytes ? ErrorCode::kOutOfMemory : Prediction();
}

void CheckedDevice::compare_memory() {
  require(device_.memory().bytes_in_use() == bytes_in_use_,
          "the bytes in use are not those of the live slots and tensors");
  for (const Allocation& tensor : tensors_) {
    require(same_bytes(tensor.bytes(), memory_.find(tensor.region()).value()),
            "a tensor does not hold the bytes that the model predicts");
  }
}

props::Bytes CheckedDevice::slot_memory(const CheckedSlot* except) {
  props::Bytes bytes;
  for (const CheckedSlot& slot : slots_) {
    if (&slot != except) append_contents(bytes, device_, slot.real);
  }
  return bytes;
}

SlotCapacity CheckedDevice::needs_of(const Sample& sample) {
  return SlotCapacity::needed_by(certain(CheckedPacket::check(sample.packet, device_.kernels())),
                                 device_.arch());
}

std::optional<SlotIdentity> CheckedDevice::seal(const SlotCapacity& capacity) {
  std::uint64_t bytes = sizeof(Registry);
  for (const auto size : kSlotSizes) bytes += capacity.*size;
  Result<Slot> slot = Slot::seal(device_, capacity);
  std::optional<SlotIdentity> seal;
  if (compare("seal", slot, predict_allocation(bytes))) {
    seal = slot->identity();
    require(seal->arch == device_.arch().id && seal->device == device_.id(),
            "a seal names another device");
    require(seal->generation > std::exchange(latest_generation_, seal->generation),
            "a seal repeats a generation");
    for (std::size_t index = 0; index < kSlotSizes.size(); ++index) {
      require(((*seal).*kSlotRegions[index]).bytes == capacity.*kSlotSizes[index],
              "a sealed region is not of the size asked for");
    }
    slots_.push_back({std::move(*slot), {*seal, std::nullopt}});
    bytes_in_use_ += bytes;
  }
  compare_memory();
  return seal;
}

std::optional<Region> CheckedDevice::allocate(std::uint64_t bytes) {
  Result<Allocation> tensor = device_.memory().allocate(bytes, MemoryUse::kTensor);
  if (!compare("allocate", tensor, predict_allocation(bytes))) return std::nullopt;
  const Region region = tensor->region();
  poison(tensor->bytes(), std::to_underlying(region.base));
  memory_.add(region.base, tensor->bytes());
  tensors_.push_back(std::move(*tensor));
  bytes_in_use_ += bytes;
  return region;
}

void CheckedDevice::close(std::size_t slot) {
  bytes_in_use_ -= sizeof(Registry);
  for (const auto region : kSlotRegions) bytes_in_use_ -= (seal_of(slot).*region).bytes;
  slots_.erase(slots_.begin() + static_cast<std::ptrdiff_t>(slot));
  compare_memory();
}

void CheckedDevice::free(std::size_t tensor) {
  bytes_in_use_ -= tensors_[tensor].size();
  memory_.remove(tensors_[tensor].region().base);
  tensors_.erase(tensors_.begin() + static_cast<std::ptrdiff_t>(tensor));
  compare_memory();
}

void CheckedDevice::close_everything() {
  slots_.clear();
  tensors_.clear();
  memory_ = {};
  bytes_in_use_ = 0;
  compare_memory();
}

void CheckedDevice::load(std::size_t slot, const Launch& launch,
                         std::optional<std::size_t> flipped_bit) {
  CheckedSlot& target = slots_[slot];
  Packet packet = launch.sample->packet;
  certain(packet.bind(launch.claim, launch.tensors));
  Prediction prediction = memory_.predict_load(launch, needs_of(*launch.sample), target.model);
  if (flipped_bit) {
    const std::span<std::byte> bytes = packet.mutable_bytes();
    bytes[*flipped_bit / 8 % bytes.size()] ^= std::byte{1} << (*flipped_bit % 8);
    prediction = ErrorCode::kInvalidPacket;
  }
  const CheckedSlot* may_change = prediction ? nullptr : &target;
  const props::Bytes before = slot_memory(may_change);
  if (compare("load", target.real.load(packet), prediction)) target.model.loaded = launch;
  require(same_bytes(slot_memory(may_change), before),
          "a load wrote to a slot that did not admit it");
  compare_memory();
}

void CheckedDevice::execute(std::size_t slot, const RunOptions& options) {
  CheckedSlot& target = slots_[slot];
  const Prediction prediction = memory_.predict_execute(target.model);
  const CheckedSlot* may_change = prediction ? nullptr : &target;
  const props::Bytes before = slot_memory(may_change);
  const Result<RunReport> report = target.real.execute(options);
  const bool timed_out = !prediction && options.kernel_timeout < RunOptions().kernel_timeout &&
                         !report && report.error().code == ErrorCode::kKernelTimeout;
  if (compare("execute", report, timed_out ? ErrorCode::kKernelTimeout : prediction)) {
    require(memory_.execute(*target.model.loaded) == report->completed,
            "the count of completed tasks is not the interpreter's");
  } else if (timed_out) {
    // A run that fails midway may leave anything in its outputs, but nowhere else.
    const Launch& launch = *target.model.loaded;
    for (std::size_t index = 0; index < launch.tensors.size(); ++index) {
      if (launch.sample->program.tensors[index].direction == Direction::kIn) continue;
      const Region region = launch.tensors[index];
      certain(device_.memory().copy_out(memory_.find(region).value(), region.base));
    }
  }
  require(same_bytes(slot_memory(may_change), before),
          "an execution wrote to a slot that was not running");
  compare_memory();
}

}  // namespace lockstep::fuzz
