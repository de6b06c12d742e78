#include "runtime/ring/ring.h"

#include <bit>

#include "runtime/base/sanitizers.h"
#include "runtime/ring/linked_graphs.h"

namespace lockstep {

Status Ring::begin(RingHeader& header, const RingSize& size) {
  header_ = &header;
  meters_ = {Meter(size.slots), Meter(size.heap_bytes), Meter(size.dependencies)};
  held_.clear();
  blocks_.clear();
  watermark_ = record_bytes_ = 0;
  records_.begin(kMaxHeapBytes);
  heap_.begin(size.heap_bytes);

  const std::uint64_t slots = std::bit_ceil(size.slots);
  if (const std::uint64_t bytes = slots * sizeof(std::uintptr_t); slots_.size() < bytes) {
    slots_ = Allocation();
    Result<Allocation> larger = memory_.allocate(bytes, MemoryUse::kSlot);
    LOCKSTEP_TRY(larger);
    slots_ = std::move(*larger);
  }
  header.slots = records_at<StreamedTask*>(slots_.bytes().data());
  header.slot_mask = slots - 1;
  header.size = size;
  return {};
}

void Ring::release_memory() {
  slots_ = Allocation();
  records_.release_memory();
  heap_.release_memory();
}

Result<std::byte*> Ring::add_task(std::uint64_t bytes, std::uint32_t dependencies,
                                  LinkedGraph* graph) {
  Result<std::byte*> record = records_.take(bytes);
  LOCKSTEP_TRY(record);
  mark_live({*record, bytes});
  held_.push({bytes, dependencies, graph});
  record_bytes_ += bytes;
  if (graph != nullptr) ++graph->calls_in_flight;
  meter(Resource::kSlots).take(1);
  meter(Resource::kDependencies).take(dependencies);
  return record;
}

Result<std::byte*> Ring::add_block(std::uint64_t bytes) {
  Result<std::byte*> block = heap_.take(bytes);
  LOCKSTEP_TRY(block);
  blocks_.push({bytes, {}});
  meter(Resource::kHeap).take(bytes);
  return block;
}

void Ring::reclaim_tasks(std::uint64_t watermark) {
  for (; watermark_ != watermark; ++watermark_, held_.pop()) {
    const Held& task = held_.front();
    records_.give_back(task.bytes);
    record_bytes_ -= task.bytes;
    meter(Resource::kSlots).finish(1);
    meter(Resource::kDependencies).finish(task.dependencies);
    if (task.graph != nullptr) --task.graph->calls_in_flight;
  }
}

}  // namespace lockstep
