// What a campaign of the parity gate found. The reports of its jobs, or of its shards, add up.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::conformance {

struct GateMismatch {
  // The name of a props::Claim, or of a way in which a backend failed.
  std::string claim;
  // A shell command that shows it again.
  std::string replay;
  // For people: what differed, the shrunk program and the command.
  std::string report;
};

enum class CaseKind : std::uint8_t { kScene, kExample, kFile, kGenerated };

// For example "scene".
[[nodiscard]] std::string_view name_of(CaseKind kind);

struct GateCase {
  CaseKind kind;
  std::string name;
  // What all sides agreed on, or why it was skipped, unless there is a mismatch.
  std::string agreement;
  std::optional<GateMismatch> mismatch;
  bool skipped = false;
  std::chrono::duration<double> time{};
  // Among the cases of the whole campaign.
  std::uint64_t position = 0;
};

// The generated programs that gave no mismatch, which are too many to list.
struct GeneratedCases {
  std::string name;
  std::uint64_t in_parity = 0;
  std::uint64_t refused = 0;
  std::uint64_t skipped = 0;
  std::chrono::duration<double> time{};
};

using CountsByName = std::map<std::string, std::uint64_t>;

struct GateReport {
  // Those that ran.
  std::uint64_t scenes = 0;
  std::uint64_t programs = 0;
  // Programs that all sides refused alike, which is parity.
  std::uint64_t refused = 0;
  // Executions; a refusal has none.
  std::uint64_t schedules = 0;
  // Cases that need something which the backend lacks, and how many need each such feature.
  std::uint64_t skipped = 0;
  CountsByName missing_features;
  // For rows of props::allowed_differences(), the programs on which each excused a difference.
  CountsByName excused;
  // By position.
  std::vector<GateCase> cases;
  GeneratedCases generated;
  bool stopped_early = false;

  // Adds another part of the same campaign.
  void add(GateReport part);

  [[nodiscard]] std::size_t mismatches() const;
  // `cases`, and then one for `generated` unless that is empty.
  [[nodiscard]] std::vector<GateCase> listed_cases() const;
};

// One of `count` parts of a campaign, which together try each of its cases once.
struct Shard {
  // From 1 to `count`.
  std::uint64_t number = 1;
  std::uint64_t count = 1;

  [[nodiscard]] bool holds(std::uint64_t position) const { return position % count == number - 1; }
};

}  // namespace lockstep::conformance
