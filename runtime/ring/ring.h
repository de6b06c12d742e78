#pragma once

#include <array>
#include <optional>

#include "runtime/ring/byte_ring.h"
#include "runtime/ring/fifo.h"
#include "runtime/ring/meter.h"

namespace lockstep {

struct LinkedGraph;

enum class Resource : std::uint8_t { kSlots, kHeap, kDependencies };
inline constexpr std::array kResources{Resource::kSlots, Resource::kHeap, Resource::kDependencies};

// For each ring, a position in its order of tasks.
using RingPositions = std::array<std::uint64_t, kRings>;

// One ring, as the orchestrator keeps it. It alone takes and reclaims, so none of this is shared.
// Everything is reclaimed in the order taken.
class Ring {
 public:
  // A temporary, or the heap of a graph call.
  struct Block {
    std::uint64_t bytes;
    // It is in use until each ring's watermark has come this far.
    RingPositions used_until;
    // Or, sooner, until this graph call has completed, which is in another ring.
    std::optional<StreamedId> call;
  };

  // Both must outlive it.
  Ring(DeviceMemory& memory, RunState& run)
      : memory_(memory), records_(memory, run), heap_(memory, run) {}

  // Forgets the last run, and completes the header.
  [[nodiscard]] Status begin(RingHeader& header, const RingSize& size);
  void release_memory();

  [[nodiscard]] Meter& meter(Resource resource) { return meters_[std::to_underlying(resource)]; }
  [[nodiscard]] const Meter& meter(Resource resource) const {
    return meters_[std::to_underlying(resource)];
  }
  // One of Meter's figures, for each resource.
  [[nodiscard]] RingSize read(std::uint64_t (Meter::*figure)() const) const {
    return {(meters_[0].*figure)(), (meters_[1].*figure)(), (meters_[2].*figure)()};
  }

  [[nodiscard]] RingHeader& header() const { return *header_; }
  // How many tasks it has been given, and how many of their records it has taken back.
  [[nodiscard]] std::uint64_t submitted() const { return held_.end(); }
  [[nodiscard]] std::uint64_t watermark() const { return watermark_; }
  // Of the records that it has not taken back.
  [[nodiscard]] std::uint64_t record_bytes() const { return record_bytes_; }

  // Both need room on the meters.
  //
  // Storage for the next task, which the caller then publishes. `graph` is null unless it is a
  // call.
  [[nodiscard]] Result<std::byte*> add_task(std::uint64_t bytes, std::uint32_t dependencies,
                                            LinkedGraph* graph);
  // Its position is next_block(), as that was before the call.
  [[nodiscard]] Result<std::byte*> add_block(std::uint64_t bytes);
  [[nodiscard]] std::uint64_t next_block() const { return blocks_.end(); }
  [[nodiscard]] Block& block(std::uint64_t position) { return blocks_.at(position); }

  void reclaim_tasks(std::uint64_t watermark);
  template <class IsUnused>
  void reclaim_blocks(const IsUnused& is_unused) {
    Meter& heap = meter(Resource::kHeap);
    for (; !blocks_.empty() && heap.is_next_unpinned() && is_unused(blocks_.front());
         blocks_.pop()) {
      heap_.give_back(blocks_.front().bytes);
      heap.finish(blocks_.front().bytes);
    }
  }

 private:
  struct Held {
    std::uint64_t bytes;
    std::uint32_t dependencies;
    LinkedGraph* graph;
  };

  DeviceMemory& memory_;
  RingHeader* header_ = nullptr;
  std::array<Meter, kResources.size()> meters_;
  Allocation slots_;
  // A task's record goes when the watermark passes, though its scope may hold the slot for longer.
  ByteRing records_;
  Fifo<Held> held_;
  std::uint64_t watermark_ = 0;
  std::uint64_t record_bytes_ = 0;
  ByteRing heap_;
  Fifo<Block> blocks_;
};

}  // namespace lockstep
