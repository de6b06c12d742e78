#include "runtime/ring/ring_set.h"

#include <algorithm>

namespace lockstep {

Status RingSet::begin(const RingSizes& sizes) {
  progress_ = 0;
  watermarks_ = {};
  for (std::uint32_t ring = 0; ring < kRings; ++ring)
    LOCKSTEP_TRY(rings_[ring].begin(run_.stream->rings[ring], sizes[ring]));
  return {};
}

void RingSet::release_memory() {
  for (Ring& ring : rings_) ring.release_memory();
}

RingUse RingSet::use() const {
  RingUse use;
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    use.peak[ring] = rings_[ring].read(&Meter::peak);
    use.needed[ring] = rings_[ring].read(&Meter::needed);
    use.needed[ring].dependencies = 0;
  }
  return use;
}

bool RingSet::is_drained() const {
  return std::ranges::all_of(rings_,
                             [](const Ring& ring) { return ring.watermark() == ring.submitted(); });
}

std::vector<const TaskState*> RingSet::tasks_in_flight() const {
  std::vector<const TaskState*> tasks;
  for (const Ring& ring : rings_) {
    RingHeader& header = ring.header();
    for (std::uint64_t at = ring.watermark(); at != header.submitted.at_rest(); ++at)
      tasks.push_back(header.slot(at));
  }
  std::ranges::sort(tasks, {}, &TaskState::number);
  return tasks;
}

void RingSet::close_scopes(std::uint32_t depth) {
  for (std::uint32_t ring = ring_at(depth + 1); ring < kRings; ++ring) {
    rings_[ring].meter(Resource::kSlots).unpin_beyond(depth);
    rings_[ring].meter(Resource::kHeap).unpin_beyond(depth);
    reclaim_blocks(rings_[ring]);
  }
}

// A submit includes the orchestration's own code since the last. Announcing may run kernels.
void RingSet::announce_and_log() {
  run_.log(run_.activity->orchestrator, {Phase::kSubmit, 1, resumed_ns_, now_ns()});
  port_->announce();
  resumed_ns_ = now_ns();
}

bool RingSet::sleep_and_log() {
  std::vector<PhaseEvent>& events = run_.activity->orchestrator;
  const std::uint64_t start_ns = now_ns();
  const bool woken = port_->sleep();
  resumed_ns_ = now_ns();
  if (!events.empty() && events.back().phase == Phase::kWait)
    events.back().end_ns = resumed_ns_;
  else
    run_.log(events, {Phase::kWait, 0, start_ns, resumed_ns_});
  return woken;
}

void RingSet::reclaim_blocks(Ring& ring) {
  ring.reclaim_blocks([this](const Ring::Block& block) {
    return std::ranges::equal(block.used_until, watermarks_, std::less_equal<>()) ||
           (block.call && has_completed(*block.call));
  });
}

void RingSet::read_watermarks() {
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    if (watermarks_[ring] == rings_[ring].submitted()) continue;
    watermarks_[ring] = port_->load(rings_[ring].header().watermark);
    rings_[ring].reclaim_tasks(watermarks_[ring]);
  }
  for (Ring& ring : rings_) reclaim_blocks(ring);
}

}  // namespace lockstep
