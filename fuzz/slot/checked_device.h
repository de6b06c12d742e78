#pragma once

#include "fuzz/slot/model.h"
#include "fuzz/support/devices.h"
#include "fuzz/support/faults.h"
#include "fuzz/support/snapshot.h"
#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// A real device with its model beside it. Each operation is done on both, and the first difference
// becomes the complaint. Slots and tensors are numbered among those that live. Use it from one
// thread at a time.
class CheckedDevice {
 public:
  // Small enough for a few slots to exhaust it.
  static constexpr std::uint64_t kMemoryBytes = 6144;

  // It borrows `scratch`, which others may use between its operations, and `tally`, if not null.
  CheckedDevice(const Arch& arch, DeviceId id, Snapshot& scratch, Tally* tally);

  [[nodiscard]] const Complaint& complaint() const { return complaint_; }
  [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
  [[nodiscard]] std::size_t tensor_count() const { return tensors_.size(); }
  [[nodiscard]] const SlotIdentity& seal_of(std::size_t slot) const {
    return slots_[slot].model.sealed.slot;
  }
  [[nodiscard]] const SlotModel& model_of(std::size_t slot) const { return slots_[slot].model; }
  [[nodiscard]] const Arch& arch() const { return device_.arch(); }
  [[nodiscard]] SlotCapacity needs_of(const Sample& sample) const;

  // Makes a driver call of the next reserve, seal or load fail, if it makes more than `skipped`.
  void fail_after(std::uint32_t skipped) { next_fault_ = skipped; }

  // Allocates a slot's memory, in place of any that is still unsealed, and leaves `leftovers` where
  // its registry will be.
  void reserve(const SlotCapacity& capacity, const Registry& leftovers);
  // These three return nothing when they fail.
  std::optional<SlotIdentity> seal_reserved();
  std::optional<SlotIdentity> seal(const SlotCapacity& capacity);
  std::optional<Region> allocate(std::uint64_t bytes);
  void close(std::size_t slot);
  void free(std::size_t tensor);
  void close_everything();

  // `flipped_bit`, modulo the packet's length, is damage done after the checksums were made.
  void load(std::size_t slot, const Launch& launch, std::optional<std::size_t> flipped_bit);
  // A run may fail with kKernelTimeout if the options shorten the timeout.
  void execute(std::size_t slot, const RunOptions& options);
  void restore(std::size_t slot, std::optional<std::uint64_t> poison_seed);
  void run(std::size_t slot, Attempt attempt, const RunOptions& options);
  void retire(std::size_t slot, Attempt attempt, Retirement outcome);
  void poison_slot(std::size_t slot);

  // By DMA, which some chips' AICPUs see only if it is `announced`.
  void overwrite_registry(std::size_t slot, const Registry& registry, bool announced);
  // The same bytes again, unannounced.
  void rewrite(std::size_t slot, Region SlotIdentity::* region);

 private:
  struct CheckedSlot {
    Slot real;
    SlotModel model;
    SlotContents contents;
  };

  void require(bool holds, const char* otherwise) {
    if (!holds) complain(otherwise);
  }
  // Out of line, since under ASan a frame with room for text is costly even if none is made.
  [[gnu::noinline]] void complain(const char* complaint);
  [[gnu::noinline]] void note_outcome(const char* operation, const Error* error,
                                      Prediction prediction);
  // Returns whether the operation succeeded, as predicted.
  template <class T>
  bool compare(const char* operation, const Result<T>& result, Prediction prediction);
  [[nodiscard]] Prediction predict_allocation(std::uint64_t bytes) const;
  [[nodiscard]] Prediction predict_restore(const CheckedSlot& slot);
  // Makes the call with the fault that was asked for, and updates `prediction` if that strikes.
  template <class Call>
  auto with_faults(Prediction& prediction, const Call& call);
  // Makes a call that may write to the slot only if it is not `refused`, and to no other slot.
  template <class Call>
  auto watched(const CheckedSlot& slot, bool refused, const Call& call);
  SlotIdentity adopt(Slot slot, const SlotCapacity& capacity);
  // For a run that was not refused. Returns whether it succeeded.
  bool compare_run(const char* operation, const Result<RunReport>& report, const Launch& launch,
                   const RunOptions& options);
  void compare_memory();

  FaultPlan faults_;
  std::optional<std::uint32_t> next_fault_;
  Device device_;
  std::optional<SlotMemory> reserved_;
  std::vector<CheckedSlot> slots_;
  std::vector<Allocation> tensors_;
  MemoryModel memory_;
  std::uint64_t bytes_in_use_ = 0;
  Generation latest_generation_{};
  Snapshot& before_;
  Tally* tally_;
  Complaint complaint_;
};

}  // namespace lockstep::fuzz
