// Deals a list of cases to shards and jobs, whatever it is that examines them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "conformance/parity/report.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

// One bug tends to break many cases, so a shard starts no case after this many mismatches.
inline constexpr std::size_t kMostMismatches = 5;

struct CampaignOptions {
  // Draws the schedules and the generated programs.
  std::uint64_t seed = 1;
  std::uint64_t generated_programs = 0;
  Shard shard;
  // Threads that examine cases. Unless it stops early, the report does not depend on their number.
  std::uint32_t jobs = 1;
  // Where shrunk programs are saved. The first one makes it.
  std::filesystem::path findings = "lockstep-findings";
  // How the replay command of a saved program calls `lockstep`.
  std::string command = "lockstep";
  // Optional. Called before each case, by one job at a time.
  std::function<void(std::string_view activity, std::uint64_t done, std::uint64_t total)> progress;
};

// How one case went.
struct Examined {
  std::string agreement;
  std::optional<GateMismatch> mismatch;
  bool refused = false;
  std::uint64_t schedules = 0;
  // If there are any, it was skipped.
  std::vector<std::string> missing_features;
  // The rows of props::allowed_differences() that it needed.
  std::vector<std::string_view> excuses;
};

// For one job. An error ends the campaign.
class CaseExaminer {
 public:
  virtual ~CaseExaminer() = default;

  [[nodiscard]] virtual Result<Examined> listed(std::size_t position) = 0;
  [[nodiscard]] virtual Result<Examined> generated(std::uint64_t program_seed,
                                                   std::uint64_t schedule_seed) = 0;
};

struct ListedCase {
  CaseKind kind;
  std::string name;
};

// Examines the shard's part of the listed cases, and then of the generated ones. Each job calls
// `make_examiner` once, on its own thread.
[[nodiscard]] Result<GateReport> run_campaign(
    std::span<const ListedCase> listed, const CampaignOptions& options,
    const std::function<std::unique_ptr<CaseExaminer>()>& make_examiner);

// "completed 3", or the code of the refusal.
[[nodiscard]] std::string agreement_on(const Result<std::uint64_t>& completed);

}  // namespace lockstep::conformance
