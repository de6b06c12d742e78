#pragma once

#include "fuzz/sources/script.h"
#include "pto_orchestration_api.h"

namespace lockstep::fuzz::sources {

// Makes the mistake that `choice` picks, after saying in `performance` how it must be refused.
// `counters` is the run's first argument. It may throw, as the mistake does.
void make_mistake(std::uint64_t choice, const ChipTaskArgs& run, const ChipTensor& counters,
                  Performance& performance);

}  // namespace lockstep::fuzz::sources
