// The parity gate: every chip and executor against each other and against what is expected.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conformance/scenes/scene.h"
#include "props/oracles/rig.h"

namespace lockstep::conformance {

// One bug tends to break many cases, so the gate stops after this many.
inline constexpr std::size_t kMostMismatches = 5;

struct NamedProgram {
  std::string name;
  props::Program program;
};

struct GateOptions {
  // Draws the schedules and the generated programs.
  std::uint64_t seed = 1;
  std::uint64_t generated_programs = 0;
  props::RigOptions rig;
  // Where shrunk programs are saved. The first one makes it.
  std::filesystem::path findings = "lockstep-findings";
  // How the replay command of a saved program calls `lockstep`.
  std::string command = "lockstep";
  // Optional. Called before each case, and before shrinking one.
  std::function<void(std::string_view activity, std::uint64_t done, std::uint64_t total)> progress;
};

struct GateMismatch {
  props::Claim claim;
  // A shell command that shows it again.
  std::string replay;
  // For people: what differed, the shrunk program and the command.
  std::string report;
};

enum class CaseKind : std::uint8_t { kScene, kFile, kGenerated };

// For example "scene".
[[nodiscard]] std::string_view name_of(CaseKind kind);

struct GateCase {
  CaseKind kind;
  std::string name;
  // What all sides agreed on, unless there is a mismatch.
  std::string agreement;
  std::optional<GateMismatch> mismatch;
  std::chrono::duration<double> time{};
};

struct GateReport {
  std::uint64_t scenes = 0;
  std::uint64_t programs = 0;
  // Programs that all sides refused alike, which is parity.
  std::uint64_t refused = 0;
  // Executions; a refusal has none.
  std::uint64_t schedules = 0;
  // For each of props::allowed_differences(), the programs on which it excused a difference.
  std::vector<std::uint64_t> excused;
  // The generated programs that are in parity share one case.
  std::vector<GateCase> cases;
  bool stopped_early = false;

  [[nodiscard]] std::size_t mismatches() const;
};

// Tries the scenes, the programs and then the generated programs. Mismatches are in the report. It
// fails only for options that some chip refuses (kInvalidArgument), before any case, and for a
// program that is too large for the interpreter (kOutOfMemory), before any program runs.
[[nodiscard]] Result<GateReport> run_gate(std::span<const Scene> scenes,
                                          std::span<const NamedProgram> programs,
                                          const GateOptions& options);

}  // namespace lockstep::conformance
