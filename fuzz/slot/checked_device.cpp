#include "fuzz/slot/checked_device.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/support/devices.h"
#include "fuzz/support/results.h"
#include "runtime/base/checksum.h"

namespace lockstep::fuzz {
namespace {

std::uint64_t bytes_for(const SlotCapacity& capacity) {
  std::uint64_t bytes = sizeof(Registry);
  for (const auto size : kSlotSizes) bytes += capacity.*size;
  return bytes;
}

Prediction predict_options(const RunOptions& options) {
  return options.aicpu_threads == 1 ? ErrorCode::kInvalidArgument : Prediction();
}

}  // namespace

CheckedDevice::CheckedDevice(const Arch& arch, DeviceId id, Snapshot& scratch, Tally* tally)
    : device_(arch, {.id = id,
                     .memory_bytes = kMemoryBytes,
                     .faults = [this](DriverCall call) { return faults_.fails(call); }}),
      before_(scratch),
      tally_(tally) {
  slots_.reserve(4);
  tensors_.reserve(16);
}

void CheckedDevice::complain(const char* complaint) {
  if (!complaint_) complaint_ = fmt::format("on {}: {}", device_.arch().name, complaint);
}

void CheckedDevice::note_outcome(const char* operation, const Error* error, Prediction prediction) {
  const std::string_view predicted = prediction ? name_of(*prediction) : "success";
  if (tally_ != nullptr) ++(*tally_)[fmt::format("{}: {}", operation, predicted)];
  if (prediction == (error != nullptr ? error->code : Prediction())) return;
  complain(fmt::format("{} gave {}; the model predicts {}", operation,
                       error != nullptr ? to_string(*error) : "success", predicted)
               .c_str());
}

template <class T>
bool CheckedDevice::compare(const char* operation, const Result<T>& result, Prediction prediction) {
  const bool agrees = prediction == (result ? Prediction() : result.error().code);
  if (!agrees || tally_ != nullptr)
    note_outcome(operation, result ? nullptr : &result.error(), prediction);
  return agrees && result.has_value();
}

template <class Call>
auto CheckedDevice::with_faults(Prediction& prediction, const Call& call) {
  if (const auto skipped = std::exchange(next_fault_, std::nullopt)) faults_.arm(*skipped, false);
  auto result = call();
  if (faults_.first_error()) prediction = faults_.first_error();
  faults_.reset();
  return result;
}

template <class Call>
auto CheckedDevice::watched(const CheckedSlot& slot, bool refused, const Call& call) {
  before_.clear();
  for (const CheckedSlot& any : slots_) {
    if (&any == &slot && !refused) continue;
    for (const std::span<const std::byte> piece : any.contents) before_.add(piece);
  }
  auto result = call();
  require(before_.is_unchanged(), "a step wrote to another slot, or though it was refused");
  return result;
}

Prediction CheckedDevice::predict_restore(const CheckedSlot& slot) {
  const auto holds_device = [](const CheckedSlot& any) { return any.model.holds_device; };
  return memory_.predict_restore(slot.model, std::ranges::any_of(slots_, holds_device));
}

Prediction CheckedDevice::predict_allocation(std::uint64_t bytes) const {
  return bytes_in_use_ + bytes > kMemoryBytes ? ErrorCode::kOutOfMemory : Prediction();
}

void CheckedDevice::compare_memory() {
  require(device_.memory().bytes_in_use() == bytes_in_use_,
          "the bytes in use are not those of the live slots and tensors");
  require(memory_.agrees_with(tensors_),
          "a tensor does not hold the bytes that the model predicts");
  for (const CheckedSlot& slot : slots_) {
    require(same_bytes(slot.contents.back(), bytes_of(slot.model.registry)),
            "a registry does not hold the bytes that the model predicts");
  }
}

SlotCapacity CheckedDevice::needs_of(const Sample& sample) const {
  return sample.needs[std::ranges::find(architectures(), &arch()) - architectures().begin()];
}

SlotIdentity CheckedDevice::adopt(Slot slot, const SlotCapacity& capacity) {
  const SlotIdentity seal = slot.identity();
  require(seal.arch == device_.arch().id && seal.device == device_.id(),
          "a seal names another device");
  require(seal.generation > std::exchange(latest_generation_, seal.generation),
          "a seal repeats a generation");
  for (std::size_t index = 0; index < kSlotSizes.size(); ++index) {
    require((seal.*kSlotRegions[index]).bytes == capacity.*kSlotSizes[index],
            "a sealed region is not of the size asked for");
  }
  const Seal sealed = Seal::of(seal, slot.registry_region());
  const SlotContents contents = contents_of(device_, slot);
  slots_.push_back({std::move(slot), {sealed, {sealed, RegistryState::kReady}}, contents});
  return seal;
}

void CheckedDevice::reserve(const SlotCapacity& capacity, const Registry& leftovers) {
  if (reserved_) bytes_in_use_ -= bytes_for(reserved_->capacity());
  reserved_.reset();
  Prediction prediction = predict_allocation(bytes_for(capacity));
  Result<SlotMemory> memory =
      with_faults(prediction, [&] { return SlotMemory::allocate(device_, capacity); });
  if (compare("reserve", memory, prediction)) {
    copy_bytes(memory->registry.bytes().data(), bytes_of(leftovers));
    reserved_ = std::move(*memory);
    bytes_in_use_ += bytes_for(capacity);
  }
  compare_memory();
}

std::optional<SlotIdentity> CheckedDevice::seal_reserved() {
  if (!reserved_) return std::nullopt;
  const SlotCapacity capacity = reserved_->capacity();
  Prediction prediction;
  Result<Slot> slot = with_faults(prediction, [&] { return Slot::seal(device_, *reserved_); });
  std::optional<SlotIdentity> seal;
  if (compare("seal reserved", slot, prediction)) {
    seal = adopt(std::move(*slot), capacity);
    reserved_.reset();
  }
  compare_memory();
  return seal;
}

std::optional<SlotIdentity> CheckedDevice::seal(const SlotCapacity& capacity) {
  Prediction prediction = predict_allocation(bytes_for(capacity));
  Result<Slot> slot = with_faults(prediction, [&] { return Slot::seal(device_, capacity); });
  std::optional<SlotIdentity> seal;
  if (compare("seal", slot, prediction)) {
    seal = adopt(std::move(*slot), capacity);
    bytes_in_use_ += bytes_for(capacity);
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
  bytes_in_use_ -= bytes_for(slots_[slot].real.capacity());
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
  reserved_.reset();
  tensors_.clear();
  memory_ = {};
  bytes_in_use_ = 0;
  compare_memory();
}

void CheckedDevice::load(std::size_t slot, const Launch& launch,
                         std::optional<std::size_t> flipped_bit) {
  CheckedSlot& target = slots_[slot];
  Sample& sample = *launch.sample;
  certain(sample.packet.bind(launch.claim, launch.tensors));
  Prediction prediction = memory_.predict_load(launch, needs_of(sample), target.model);
  Packet damaged;
  if (flipped_bit) {
    damaged = sample.packet;
    const std::span<std::byte> bytes = damaged.mutable_bytes();
    bytes[*flipped_bit / 8 % bytes.size()] ^= std::byte{1} << (*flipped_bit % 8);
    prediction = ErrorCode::kInvalidPacket;
  }
  const bool refused = prediction.has_value();
  const Status loaded = watched(target, refused, [&] {
    return with_faults(prediction, [&] {
      return flipped_bit ? target.real.load(damaged) : target.real.load(*sample.checked);
    });
  });
  if (compare("load", loaded, prediction)) {
    target.model.loaded = launch;
    target.model.contents_are_stale = false;
  } else if (!refused) {
    target.model.loaded.reset();
  }
  compare_memory();
}

bool CheckedDevice::compare_run(const char* operation, const Result<RunReport>& report,
                                const Launch& launch, const RunOptions& options) {
  const Prediction prediction = memory_.predict_tensors(launch);
  const bool timed_out = !prediction && options.kernel_timeout < RunOptions().kernel_timeout &&
                         !report && report.error().code == ErrorCode::kKernelTimeout;
  if (compare(operation, report, timed_out ? ErrorCode::kKernelTimeout : prediction)) {
    require(memory_.execute(launch) == report->completed,
            "the count of completed tasks is not the interpreter's");
  } else if (timed_out) {
    // A run that fails midway may leave anything in its outputs, but nowhere else.
    for (std::size_t index = 0; index < launch.tensors.size(); ++index) {
      if (launch.sample->program.tensors[index].direction == Direction::kIn) continue;
      const Region region = launch.tensors[index];
      certain(device_.memory().copy_out(memory_.find(region).value(), region.base));
    }
  }
  return report.has_value();
}

void CheckedDevice::execute(std::size_t slot, const RunOptions& options) {
  CheckedSlot& target = slots_[slot];
  const Prediction refusal =
      predict_options(options) ? predict_options(options) : predict_restore(target);
  const Result<RunReport> report =
      watched(target, refusal.has_value(), [&] { return target.real.execute(options); });
  if (refusal) {
    compare("execute", report, refusal);
  } else {
    compare_run("execute", report, *target.model.loaded, options);
    target.model.restore();
    target.model.retire(Retirement::kCompleted);
  }
  compare_memory();
}

void CheckedDevice::restore(std::size_t slot, std::optional<std::uint64_t> poison_seed) {
  CheckedSlot& target = slots_[slot];
  const Prediction refusal = predict_restore(target);
  const Result<Attempt> attempt =
      watched(target, refusal.has_value(), [&] { return target.real.restore(poison_seed); });
  if (compare("restore", attempt, refusal)) {
    require(*attempt == target.model.restore(), "an attempt does not have the next number");
  }
  compare_memory();
}

void CheckedDevice::run(std::size_t slot, Attempt attempt, const RunOptions& options) {
  CheckedSlot& target = slots_[slot];
  const Prediction refusal =
      predict_options(options) ? predict_options(options) : target.model.predict_run(attempt);
  const Result<RunReport> report =
      watched(target, refusal.has_value(), [&] { return target.real.run(attempt, options); });
  if (refusal) {
    compare("refused run", report, refusal);
  } else {
    target.model.run(compare_run("run", report, *target.model.loaded, options));
  }
  compare_memory();
}

void CheckedDevice::retire(std::size_t slot, Attempt attempt, Retirement outcome) {
  CheckedSlot& target = slots_[slot];
  const Prediction refusal = target.model.predict_retire(attempt, outcome);
  const Status retired =
      watched(target, refusal.has_value(), [&] { return target.real.retire(attempt, outcome); });
  constexpr std::array kNames{"retire as completed", "retire as failed", "retire as fatal"};
  if (compare(kNames[std::to_underlying(outcome)], retired, refusal)) target.model.retire(outcome);
  compare_memory();
}

void CheckedDevice::poison_slot(std::size_t slot) {
  slots_[slot].real.poison();
  slots_[slot].model.registry.state = RegistryState::kPoisoned;
  slots_[slot].model.holds_device = false;
  compare_memory();
}

void CheckedDevice::overwrite_registry(std::size_t slot, const Registry& registry, bool announced) {
  auto& [real, model, contents] = slots_[slot];
  certain(device_.memory().copy_in(real.registry_region().base, bytes_of(registry)));
  if (announced) device_.memory().invalidate_aicpu_cache(real.registry_region());
  model.registry = registry;
  model.registry_is_stale = !announced && !arch().aicpu_sees_dma;
  compare("check registry", real.check_registry(), model.predict_registry());
}

void CheckedDevice::rewrite(std::size_t slot, Region SlotIdentity::* region) {
  const std::span<const std::byte> held = contents_of(device_, seal_of(slot).*region);
  const props::Bytes bytes(held.begin(), held.end());
  certain(device_.memory().copy_in((seal_of(slot).*region).base, bytes));
  slots_[slot].model.contents_are_stale = !arch().aicpu_sees_dma;
}

}  // namespace lockstep::fuzz
