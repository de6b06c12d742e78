// Every schedule of one run that is within a few deviations of the plainest.
#pragma once

#include "props/oracles/rig.h"

namespace lockstep::props {

struct Exploration {
  std::uint64_t schedules = 0;
  // All sets of up to this many deviations have been tried.
  std::uint32_t deviations = 0;
  // The most choices that one schedule had.
  std::uint32_t choices = 0;
  // It ended the search, and the rig's latest trial shows it.
  std::optional<Mismatch> mismatch;
};

// Tries the trial's last run under Strategy::kScripted: with no deviation, with each one, with each
// two, and so on up to `most_deviations`. It does not begin a round that would take it past about
// `most_schedules`.
[[nodiscard]] Exploration explore(Rig& rig, Trial trial, std::uint32_t most_deviations,
                                  std::uint64_t most_schedules);

// "all 1234 schedules with up to 2 deviations among up to 57 choices".
[[nodiscard]] std::string bounds_of(const Exploration& exploration);

}  // namespace lockstep::props
