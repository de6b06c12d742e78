#include "runtime/schedule/core_table.h"

namespace lockstep {

void CoreTable::assign(std::uint32_t index, std::uint32_t schedulers, std::span<Core> cores) {
  std::uint32_t owned = 0;
  for (std::uint32_t cluster = index; cluster * kLanes < cores.size(); cluster += schedulers) {
    for (Core& core : cores.subspan(std::size_t{cluster} * kLanes, kLanes)) {
      seats_[owned++] = {&core, core.registers.command.at_rest()};
    }
  }
  owned_ = CoreSet::first(owned);
  foreign_clusters_ = (size32(cores) - owned) / kLanes;
}

void CoreTable::begin(RunState& run, std::uint32_t scheduler) {
  run_ = &run;
  phases_.begin(run, run.activity != nullptr ? &run.activity->schedulers[scheduler] : nullptr);
  pmu_records_ = run.has_pmu() ? &run.activity->pmu[scheduler] : nullptr;
  never_queue_ = run.has_pmu() && !run.arch.pmu.outlasts_next_kernel ? owned_ : CoreSet();
}

bool CoreTable::all_lanes_have_met(std::uint32_t bit) const {
  const Payload& own = seats_[bit].payload();
  const std::uint32_t lanes = own.task->record->lane_mask();
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if ((lanes >> lane & 1) == 0) continue;
    const std::uint32_t peer_bit = bit - bit % kLanes + lane;
    const Seat& peer = seats_[peer_bit];
    if (!parked_.intersects(CoreSet::of(peer_bit)) || peer.parked_at != Barrier::kCluster ||
        peer.payload().task != own.task || peer.payload().block != own.block) {
      return false;
    }
  }
  return true;
}

}  // namespace lockstep
