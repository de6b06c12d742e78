#include "conformance/parity/campaign.h"

#include <fmt/core.h>

#include <future>
#include <mutex>
#include <system_error>

#include "conformance/text/json_text.h"
#include "props/program/interrupt.h"
#include "runtime/base/random.h"
#include "runtime/base/scope_exit.h"

namespace lockstep::conformance {
namespace {

using Clock = std::chrono::steady_clock;

struct Deal {
  std::uint64_t position;
  // For a generated program.
  std::uint64_t program_seed = 0;
  std::uint64_t schedule_seed = 0;
};

class Campaign {
 public:
  Campaign(std::span<const ListedCase> listed, const CampaignOptions& options)
      : listed_(listed), options_(options), random_(options.seed) {}

  Result<GateReport> work(CaseExaminer& examiner) {
    // A job ends only when there is no more to do, or on an error.
    const ScopeExit stop_the_others([this] { end(); });
    GateReport report;
    while (const std::optional<Deal> dealt = deal(report)) {
      const Clock::time_point start = Clock::now();
      Result<Examined> examined =
          is_listed(dealt->position)
              ? examiner.listed(dealt->position)
              : examiner.generated(dealt->program_seed, dealt->schedule_seed);
      LOCKSTEP_TRY(examined);
      record(dealt->position, std::move(*examined), Clock::now() - start, report);
    }
    return report;
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }

 private:
  [[nodiscard]] bool is_listed(std::uint64_t position) const { return position < listed_.size(); }

  std::optional<Deal> deal(GateReport& report) {
    const std::scoped_lock lock(mutex_);
    while (!has_ended_ &&
           (is_listed(next_) || next_ - listed_.size() < options_.generated_programs)) {
      Deal dealt{next_++};
      // Other shards' seeds are drawn too, so that a position means one program in all of them.
      if (!is_listed(dealt.position)) {
        dealt.program_seed = random_.next();
        dealt.schedule_seed = random_.next() >> 32;
      }
      if (!options_.shard.holds(dealt.position)) continue;
      report.stopped_early = mismatches_ >= kMostMismatches || props::stop_requested();
      if (report.stopped_early) break;
      show_progress(dealt.position);
      return dealt;
    }
    return std::nullopt;
  }

  void show_progress(std::uint64_t position) const {
    if (!options_.progress) return;
    if (is_listed(position)) {
      options_.progress("scenes and files", position, listed_.size());
    } else {
      options_.progress("generated programs", position - listed_.size(),
                        options_.generated_programs);
    }
  }

  void record(std::uint64_t position, Examined examined, Clock::duration time, GateReport& report) {
    const CaseKind kind = is_listed(position) ? listed_[position].kind : CaseKind::kGenerated;
    const bool skipped = !examined.missing_features.empty();
    ++(skipped ? report.skipped : kind == CaseKind::kScene ? report.scenes : report.programs);
    for (const std::string& feature : examined.missing_features) ++report.missing_features[feature];
    if (examined.refused && kind != CaseKind::kScene) ++report.refused;
    report.schedules += examined.schedules;
    for (const std::string_view excuse : examined.excuses) ++report.excused[std::string(excuse)];

    if (examined.mismatch) {
      const std::scoped_lock lock(mutex_);
      ++mismatches_;
    } else if (kind == CaseKind::kGenerated) {
      ++(skipped ? report.generated.skipped : report.generated.in_parity);
      if (examined.refused) ++report.generated.refused;
      report.generated.time += time;
      return;
    }
    report.cases.push_back(
        {kind,
         is_listed(position)
             ? listed_[position].name
             : fmt::format("seed {}, program {}", options_.seed, position - listed_.size()),
         skipped ? "it needs " + joined(examined.missing_features) : std::move(examined.agreement),
         std::move(examined.mismatch), skipped, time, position});
  }

  std::span<const ListedCase> listed_;
  const CampaignOptions& options_;
  // Guards all below.
  std::mutex mutex_;
  Random random_;
  std::uint64_t next_ = 0;
  std::size_t mismatches_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Result<GateReport> run_campaign(
    std::span<const ListedCase> listed, const CampaignOptions& options,
    const std::function<std::unique_ptr<CaseExaminer>()>& make_examiner) {
  Campaign campaign(listed, options);
  std::vector<std::future<Result<GateReport>>> jobs;
  // Before `jobs` waits for its threads.
  const ScopeExit stop([&] { campaign.end(); });
  try {
    for (std::uint32_t job = 0; job < options.jobs; ++job) {
      jobs.push_back(std::async(job == 0 ? std::launch::deferred : std::launch::async,
                                [&] { return campaign.work(*make_examiner()); }));
    }
  } catch (const std::system_error& error) {
    return fail(ErrorCode::kOutOfMemory,
                fmt::format("cannot start {} jobs: {}", options.jobs, error.what()));
  }
  GateReport report{.generated = {.name = fmt::format("seed {}", options.seed)}};
  for (auto& job : jobs) {
    Result<GateReport> part = job.get();
    LOCKSTEP_TRY(part);
    report.add(std::move(*part));
  }
  return report;
}

std::string agreement_on(const Result<std::uint64_t>& completed) {
  if (completed) return fmt::format("completed {}", *completed);
  return fmt::format("all sides refuse it alike: {}", name_of(completed.error().code));
}

}  // namespace lockstep::conformance
