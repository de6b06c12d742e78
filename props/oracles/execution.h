#pragma once

#include "props/oracles/complaint.h"
#include "props/run/setup.h"
#include "runtime/packet/image.h"

namespace lockstep::props {

// The trace of a successful run obeys the device's rules, whatever bytes came out:
//  - each block runs once on each of its lanes, after all of its task's producers have ended; a
//    predicated task runs all of its blocks or none;
//  - a graph's nodes run after the call's producers, and before its consumers;
//  - a block runs on the right type of core, and a MIX block on the named lanes of one cluster;
//  - no core runs two kernels at once;
//  - a sync_start task of several blocks takes distinct cores, and none of it starts until all of
//    them are free;
//  - a lone scheduler spreads a task that has the device to itself over all the cores it can use.
[[nodiscard]] Complaint check_execution(const Image& image, const Trace& trace,
                                        const RunSetup& setup);

}  // namespace lockstep::props
