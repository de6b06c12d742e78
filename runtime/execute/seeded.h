#pragma once

#include <cstdint>

#include "runtime/schedule/machine.h"

namespace lockstep {

// Runs the machine's actors on the calling thread, in simulated time, until all are quiet. The seed
// decides how long each step and kernel takes, so one seed is one schedule on every host.
void run_seeded(Machine& machine, std::uint64_t seed);

}  // namespace lockstep
