#include "conformance/backend/backend_gate.h"

#include <fmt/core.h>

#include <mutex>

#include "conformance/backend/built_in_programs.h"
#include "conformance/backend/protocol.h"
#include "conformance/backend/restriction.h"
#include "conformance/text/runtime_flag.h"
#include "props/generate/shrink.h"
#include "props/program/call_sizes.h"
#include "props/program/interrupt.h"
#include "props/program/reader.h"
#include "props/program/saved.h"
#include "props/reference/conflicts.h"

namespace lockstep::conformance {
namespace {

using props::Program;
using props::Verdict;

// Each attempt at a backend that hangs takes the whole timeout.
std::chrono::duration<double> shrinking_time(const BackendOptions& backend) {
  using Seconds = std::chrono::duration<double>;
  return std::clamp(20 * Seconds(backend.timeout), Seconds(60), Seconds(3600));
}

std::optional<std::string> race_in(const Program& program, const Verdict& verdict) {
  if (!is_built(verdict) ||
      props::CallSizes(program.graphs).of(program).tasks > props::kMostTasksForOrder) {
    return std::nullopt;
  }
  return find_race(program);
}

bool is_same_kind(const Verdict& first, const Verdict& second) {
  if (first || second) return first && second;
  return first.error().error.code == second.error().error.code;
}

class BackendExaminer final : public CaseExaminer {
 public:
  BackendExaminer(std::span<const NamedProgram> programs, const CampaignOptions& campaign,
                  const BackendOptions& backend, std::mutex& saving)
      : programs_(programs), campaign_(campaign), backend_(backend), saving_(saving) {}

  Result<Examined> listed(std::size_t position) override { return examine(programs_[position]); }

  Result<Examined> generated(std::uint64_t program_seed, std::uint64_t /*schedule*/) override {
    return examine({"a generated program", generate_within(backend_.features, program_seed)});
  }

 private:
  // What the backend may answer: never empty.
  [[nodiscard]] std::vector<Verdict> verdicts_on(const Program& program) const {
    std::vector<Verdict> verdicts;
    for (const Arch* arch : architectures()) {
      if (backend_.arch != nullptr && arch != backend_.arch) continue;
      for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
        if (backend_.runtime.value_or(runtime) != runtime) continue;
        const Verdict verdict = verdicts.emplace_back(interpret(program, *arch, runtime));
        if (verdict) break;
        // Its orchestration may be stuck at a read, and never get to the mistake.
        if (runtime == Runtime::kStreaming && verdict.error().reads_after_a_stall) {
          verdicts.emplace_back(std::unexpect, props::Refusal{{ErrorCode::kDeadlock, "it stalls"}});
        }
      }
      if (!find_allowed_difference(program)) break;
    }
    return verdicts;
  }

  [[nodiscard]] std::vector<std::string> missing_for(const Program& program,
                                                     std::span<const Verdict> verdicts) const {
    Features needed;
    for (const Verdict& verdict : verdicts) needed.merge(features_of(program, verdict));
    return missing_from(backend_.features, needed);
  }

  // The verdict that it gave, or else what is wrong, going by the first.
  using Judged = std::expected<const Verdict*, BackendFault>;
  [[nodiscard]] Result<Judged> ask(const Program& program,
                                   std::span<const Verdict> verdicts) const {
    const Result<BackendAnswer> answer = ask_backend(backend_.command, program, backend_.timeout);
    LOCKSTEP_TRY(answer);
    for (const Verdict& verdict : verdicts) {
      if (!judge_answer(program, verdict, *answer)) return Judged(&verdict);
    }
    return Result<Judged>(std::in_place, std::unexpect,
                          *judge_answer(program, verdicts.front(), *answer));
  }

  Result<Examined> examine(const NamedProgram& named) {
    const std::vector<Verdict> verdicts = verdicts_on(named.program);
    LOCKSTEP_TRY(check_is_comparable(verdicts.front(), named.name));
    Examined examined{.missing_features = missing_for(named.program, verdicts)};
    if (!examined.missing_features.empty()) return examined;
    const Result<Judged> judged = ask(named.program, verdicts);
    LOCKSTEP_TRY(judged);
    if (!*judged) {
      examined.mismatch = shrink_and_save(named.program, verdicts.front(), judged->error());
      return examined;
    }
    const Verdict& given = ***judged;
    examined.agreement = agreement_with(given);
    examined.refused = !given;
    examined.schedules = given ? 1 : 0;
    return examined;
  }

  GateMismatch shrink_and_save(Program program, const Verdict& expected, BackendFault fault) {
    if (const std::optional<std::string> race = race_in(program, expected)) {
      return save(program, {name_of(props::Claim::kNoRace),
                            fault.detail + "; the program has a race: " + *race});
    }
    const auto deadline = std::chrono::steady_clock::now() + shrinking_time(backend_);
    program = props::shrink(std::move(program), [&](const Program& candidate) {
      if (std::chrono::steady_clock::now() > deadline || props::stop_requested()) return false;
      const std::vector<Verdict> verdicts = verdicts_on(candidate);
      if (!is_same_kind(verdicts.front(), expected) || !missing_for(candidate, verdicts).empty() ||
          race_in(candidate, verdicts.front())) {
        return false;
      }
      const Result<Judged> judged = ask(candidate, verdicts);
      if (!judged || *judged || judged->error().claim != fault.claim) return false;
      fault = judged->error();
      return true;
    });
    return save(program, fault);
  }

  GateMismatch save(const Program& program, const BackendFault& fault) {
    const std::scoped_lock lock(saving_);
    const props::SavedProgram saved = props::save_program(program, campaign_.findings, fault.claim);
    const std::string replay =
        fmt::format("{} parity {} {}", props::shell_word(campaign_.command),
                    props::shell_word(saved.path.string()), flags_of(backend_));
    return {std::string(fault.claim), replay,
            fmt::format("[{}] {}\n{}replay: {}\n", fault.claim, fault.detail, saved.shown, replay)};
  }

  std::span<const NamedProgram> programs_;
  const CampaignOptions& campaign_;
  const BackendOptions& backend_;
  // Two jobs may shrink to the same file.
  std::mutex& saving_;
};

}  // namespace

std::string flags_of(const BackendOptions& options) {
  const BackendOptions defaults;
  std::string flags = "--backend " + props::shell_word(options.command);
  if (options.features != defaults.features)
    flags += " --backend-features " + to_string(options.features);
  if (options.timeout != defaults.timeout) {
    flags += fmt::format(" --backend-timeout {}",
                         std::chrono::duration<double>(options.timeout).count());
  }
  if (options.arch != nullptr) flags += fmt::format(" --arch {}", options.arch->name);
  if (options.runtime) flags += fmt::format(" --runtime {}", runtime_flag(*options.runtime));
  return flags;
}

Result<GateReport> run_backend_gate(std::span<const NamedProgram> files,
                                    const CampaignOptions& campaign,
                                    const BackendOptions& backend) {
  std::vector<ListedCase> listed;
  for (const NamedProgram& file : files) listed.push_back({CaseKind::kFile, file.name});
  std::vector<NamedProgram> built_in;
  if (files.empty()) {
    for (const auto& [kind, name, text] : built_in_programs()) {
      Result<Program> program = props::parse_program(text);
      LOCKSTEP_TRY(program);
      built_in.push_back({std::string(name), std::move(*program)});
      listed.push_back({kind, std::string(name)});
    }
    files = built_in;
  }
  std::mutex saving;
  return run_campaign(listed, campaign, [&] {
    return std::make_unique<BackendExaminer>(files, campaign, backend, saving);
  });
}

}  // namespace lockstep::conformance
