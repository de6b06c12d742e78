#pragma once

#include "props/oracles/complaint.h"
#include "props/run/setup.h"
#include "runtime/packet/image.h"

namespace lockstep::props {

// Whether a run with this setup has one slow kernel, which outlasts all other simulated delays.
[[nodiscard]] bool has_one_slow_kernel(const RunSetup& setup);

// For a successful run of such a setup, whose orchestration waits for nothing but slots. Halfway
// through the slow kernel the device has settled, so each task that had a slot and whose producers
// have completed has started, unless:
//  - a sync_start group needs a busy core, and so holds back the rest;
//  - every cluster may have a busy core; or
//  - its block is in the pending slot of a busy core, and enough blocks were ready to have left no
//    idle core when it was put there.
[[nodiscard]] Complaint check_no_idle_core(const Image& image, const Trace& trace,
                                           const RunSetup& setup,
                                           std::span<const ScopeEvent> scopes = {});

}  // namespace lockstep::props
