#pragma once

#include "fuzz/slot/model.h"
#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// How often each operation had each outcome, as in "load: invalid-packet" or "execute: success".
using Tally = std::map<std::string, std::uint32_t>;

// A real device with its model beside it. Each operation is done on both, and the first difference
// becomes the complaint. Slots and tensors are numbered among those that live. Use it from one
// thread at a time.
class CheckedDevice {
 public:
  // Small enough for a few slots to exhaust it.
  static constexpr std::uint64_t kMemoryBytes = 6144;

  // `tally` may be null, and otherwise must outlive this object.
  CheckedDevice(const Arch& arch, DeviceId id, Tally* tally);

  [[nodiscard]] const Complaint& complaint() const { return complaint_; }
  [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
  [[nodiscard]] std::size_t tensor_count() const { return tensors_.size(); }
  [[nodiscard]] const SlotIdentity& seal_of(std::size_t slot) const {
    return slots_[slot].model.seal;
  }
  [[nodiscard]] SlotCapacity needs_of(const Sample& sample);

  // These two return nothing when the device is full.
  std::optional<SlotIdentity> seal(const SlotCapacity& capacity);
  std::optional<Region> allocate(std::uint64_t bytes);
  void close(std::size_t slot);
  void free(std::size_t tensor);
  void close_everything();

  // `flipped_bit`, modulo the packet's length, is damage done after the checksums were made.
  void load(std::size_t slot, const Launch& launch, std::optional<std::size_t> flipped_bit);
  // A run may fail with kKernelTimeout if the options shorten the timeout.
  void execute(std::size_t slot, const RunOptions& options);

 private:
  struct CheckedSlot {
    Slot real;
    SlotModel model;
  };

  void require(bool holds, const char* otherwise);
  // Returns whether the operation succeeded, as predicted.
  template <class T>
  bool compare(const char* operation, const Result<T>& result, Prediction prediction);
  [[nodiscard]] Prediction predict_allocation(std::uint64_t bytes) const;
  void compare_memory();
  // The memory of all slots but `except`.
  [[nodiscard]] props::Bytes slot_memory(const CheckedSlot* except = nullptr);

  Device device_;
  std::vector<CheckedSlot> slots_;
  std::vector<Allocation> tensors_;
  MemoryModel memory_;
  std::uint64_t bytes_in_use_ = 0;
  Generation latest_generation_{};
  Tally* tally_;
  Complaint complaint_;
};

}  // namespace lockstep::fuzz
