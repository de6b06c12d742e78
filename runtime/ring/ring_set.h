#pragma once

#include <array>
#include <vector>

#include "runtime/execute/orchestrator.h"
#include "runtime/ring/ring.h"

namespace lockstep {

// The orchestrator's end of the rings: it publishes tasks, learns which have completed, and waits.
class RingSet {
 public:
  // Both must outlive it.
  RingSet(DeviceMemory& memory, RunState& run)
      : run_(run), rings_{{{memory, run}, {memory, run}, {memory, run}, {memory, run}}} {}

  // For a run state that was just restored for streaming.
  [[nodiscard]] Status begin(const RingSizes& sizes);
  // The port serves all that follows, until the orchestrator returns.
  void connect(OrchestratorPort& port) {
    port_ = &port;
    resumed_ns_ = 0;
  }
  void release_memory();

  [[nodiscard]] static std::uint32_t ring_at(std::uint32_t depth) {
    return std::min(depth, kRings - 1);
  }
  [[nodiscard]] Ring& operator[](std::uint32_t ring) { return rings_[ring]; }
  [[nodiscard]] const Ring& operator[](std::uint32_t ring) const { return rings_[ring]; }
  [[nodiscard]] RingUse use() const;
  [[nodiscard]] std::uint64_t now_ns() const { return port_->now_ns(); }

  // The task that was last added to the ring.
  void publish(std::uint32_t ring, StreamedTask& task) {
    RingHeader& header = rings_[ring].header();
    const std::uint64_t submitted = rings_[ring].submitted();
    header.slot(submitted - 1) = &task;
    port_->store(header.submitted, submitted);
    if (run_.activity != nullptr) [[unlikely]]
      announce_and_log();
    else
      port_->announce();
  }
  [[nodiscard]] bool has_completed(StreamedId task) {
    Ring& ring = rings_[task.ring()];
    return task.position() < ring.watermark() ||
           port_->load(ring.header().slot(task.position())->completed) != 0;
  }
  [[nodiscard]] bool is_drained() const;
  // Those that the watermarks have not passed, in order of submission.
  [[nodiscard]] std::vector<const TaskState*> tasks_in_flight() const;

  [[nodiscard]] bool has_failed() { return port_->load(run_.header->failed) != 0; }
  // Nothing more is dispatched, and the cores drain.
  void abort() { port_->store(run_.header->failed, 1); }

  // Takes back what has become free.
  void reclaim() {
    if (const std::uint64_t progress = port_->load(run_.stream->progress); progress != progress_) {
      progress_ = progress;
      read_watermarks();
    }
  }
  void close_scopes(std::uint32_t depth);

  // False if the device goes quiet first, as it does after a failure.
  template <class Condition>
  [[nodiscard]] bool wait_until(const Condition& holds) {
    for (reclaim(); !holds(); reclaim()) {
      port_->store(run_.stream->awaited_progress, progress_ + 1);
      if (!(run_.activity != nullptr ? sleep_and_log() : port_->sleep())) return false;
    }
    return true;
  }

 private:
  void read_watermarks();
  void reclaim_blocks(Ring& ring);
  void announce_and_log();
  [[nodiscard]] bool sleep_and_log();

  RunState& run_;
  OrchestratorPort* port_ = nullptr;
  std::array<Ring, kRings> rings_;
  // When the orchestration last got its thread back.
  std::uint64_t resumed_ns_ = 0;
  // As last seen.
  std::uint64_t progress_ = 0;
  RingPositions watermarks_{};
};

}  // namespace lockstep
