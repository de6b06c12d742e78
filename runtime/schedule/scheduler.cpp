#include "runtime/schedule/scheduler.h"

namespace lockstep {

void Scheduler::assign(std::uint32_t index, std::uint32_t schedulers,
                       std::span<CoreRegisters> cores) {
  index_ = index;
  std::uint32_t owned = 0;
  for (std::uint32_t cluster = index; cluster * kLanes < cores.size(); cluster += schedulers) {
    for (std::uint32_t core = cluster * kLanes; core < (cluster + 1) * kLanes; ++core) {
      seats_[owned++] = {&cores[core], CoreId{core}, cores[core].command.at_rest()};
    }
  }
  owned_ = CoreSet::first(owned);
  foreign_clusters_ = (size32(cores) - owned) / kLanes;
}

}  // namespace lockstep
