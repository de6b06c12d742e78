// What becomes of a case that breaks a claim. Each run of one here is in a child process.
#pragma once

#include <filesystem>
#include <string>

#include "props/oracles/trial.h"
#include "props/search/isolation.h"

namespace lockstep::props {

// For a mismatch that a rig has just returned, this is {rig.recent_case(), mismatch}.
struct Finding {
  Case trials;
  Mismatch mismatch;
  // False once the case has been run again and has passed, as one that needs threads may.
  bool repeats = true;
};

// A trial that takes more processor time than this hangs. Generated ones take milliseconds.
inline constexpr Seconds kHangLimit{10};

// Examines the case on a new rig. A crash or a hang is a mismatch too.
[[nodiscard]] Result<std::optional<Mismatch>> replay_case(const Case& trials,
                                                          Seconds hang_limit = kHangLimit);

// The smallest case that the shrinker reaches in about that time which breaks the same claim. It
// shrinks programs, setups, schedules and faults together.
[[nodiscard]] Finding shrink_finding(Finding finding, Seconds time = Seconds(20));

// Saves the case file in `directory`, which is made if need be, under a name that follows from its
// contents.
[[nodiscard]] Result<std::filesystem::path> save_finding(const Finding& finding,
                                                         const std::filesystem::path& directory);
[[nodiscard]] Result<std::filesystem::path> save_finding_as(const Finding& finding,
                                                            const std::filesystem::path& path);

// A report for people: the mismatch, the case if it is short, and the command that replays it.
// `lockstep` is how to call that. If the case could not be saved, the report says so and holds it.
[[nodiscard]] std::string describe_finding(const Finding& finding,
                                           const Result<std::filesystem::path>& saved,
                                           std::string_view lockstep = "lockstep");

// Saves and describes it.
[[nodiscard]] inline std::string report_finding(const Finding& finding,
                                                const std::filesystem::path& directory,
                                                std::string_view lockstep = "lockstep") {
  return describe_finding(finding, save_finding(finding, directory), lockstep);
}

}  // namespace lockstep::props
