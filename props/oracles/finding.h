#pragma once

#include <filesystem>
#include <string>

#include "props/oracles/rig.h"

namespace lockstep::props {

// A program that breaks a claim when it is examined with this seed.
struct Finding {
  Program program;
  std::uint64_t seed;
  Mismatch mismatch;
};

// The smallest program that the shrinker reaches which breaks the same claim.
[[nodiscard]] Finding shrink_finding(Rig& rig, Finding finding);

// Saves the program in `directory`, which is made if need be, and returns a report for people: the
// mismatch, the program if it is short, and the command that replays it. `lockstep` is how to call
// that command, and `flags` are added to it. If the file cannot be written, the report says so and
// holds the whole program.
[[nodiscard]] std::string report_finding(const Finding& finding,
                                         const std::filesystem::path& directory,
                                         std::string_view lockstep = "lockstep",
                                         std::string_view flags = "");

}  // namespace lockstep::props
