#include "conformance/check/campaign/campaign.h"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/check/campaign/lies.h"
#include "conformance/check/program_check.h"
#include "props/generate/edit.h"
#include "props/generate/generator.h"
#include "props/program/walk.h"
#include "props/reference/conflicts.h"
#include "props/reference/interpreter.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "props/run/setup.h"

namespace lockstep::conformance {
namespace {

using Outcome = Campaign::Outcome;

Outcome expect_code(const CheckReport& report, std::optional<std::string_view> code) {
  const bool is_right = code ? report.findings.size() == 1 && report.findings[0].code == *code
                             : report.findings.empty();
  return {code.has_value(), is_right ? ""
                                     : fmt::format("expected {}, got\n{}", code.value_or("nothing"),
                                                   to_string(report))};
}

void make_manual(props::Scope& scope) {
  scope.manual = true;
  props::for_each_step(scope, [](props::Step& step) {
    if (auto* inner = std::get_if<props::Scope>(&step)) inner->manual = true;
  });
}

// Changes one place, if the program has any that suits.
void loosen_one(Trial trial, props::Program& program, props::Choices& choices) {
  std::vector<props::Task*> tasks;
  std::vector<props::Scope*> scopes;
  for (props::Body* body : props::bodies_of(program)) {
    std::ranges::copy_if(props::tasks_of(*body), std::back_inserter(tasks), [&](props::Task* task) {
      return trial == Trial::kDroppedAfter ? !task->after.empty()
                                           : task->no_dep.empty() && !task->args.empty();
    });
    std::ranges::copy_if(
        props::scopes_of(*body), std::back_inserter(scopes),
        [&](props::Scope* scope) { return scope != &body->root && !scope->manual; });
  }
  if (trial == Trial::kManualScope) {
    if (!scopes.empty()) make_manual(*choices.pick(scopes));
  } else if (!tasks.empty()) {
    props::Task& task = *choices.pick(tasks);
    if (trial == Trial::kDroppedAfter)
      task.after.erase(task.after.begin() + choices.below(task.after.size()));
    else
      task.no_dep.push_back(choices.below(task.args.size()));
  }
}

bool has_await(const props::Program& program) {
  return std::ranges::any_of(props::bodies_of(program), [](const props::Body* body) {
    return std::ranges::any_of(props::steps_of<props::KernelTask>(*body), [](const auto* task) {
      return std::ranges::count(task->kernels, "await") > 0;
    });
  });
}

props::TaskPath path_of(const FindingAccess& access) {
  props::TaskPath path;
  for (const std::uint32_t number : access.path) path.push_back(props::TaskIndex{number});
  return path;
}

Outcome judge_races(const props::Program& program, const CheckReport& report) {
  const std::optional<std::string> race = props::find_race(program);
  if (!race) return expect_code(report, std::nullopt);
  if (report.findings.empty()) return {true, "no finding, though " + *race};
  const props::Conflicts conflicts = props::find_conflicts(program);
  for (const Finding& finding : report.findings) {
    if (finding.code != codes::kRace ||
        conflicts.orders(path_of(finding.accesses[0]), path_of(finding.accesses[1]))) {
      return {true, "this is no race: " + to_string(finding)};
    }
  }
  return {true, "", report.findings[0].seed.has_value()};
}

Outcome judge_lie(Worker& worker, const props::Program& program, CheckOptions options,
                  props::Choices& choices) {
  props::LoweredProgram lowered(program, worker.kernels());
  const props::HostTensors tensors(program);
  const std::optional<Lie> lie =
      choose_lie(worker, tensors.args(), lowered.orchestration(), options.run, choices);
  if (lie) options.run.kernel_wrapper = lie->wrapper;
  CheckReport report = check_program(worker, program, options);
  if (!lie) return expect_code(report, std::nullopt);
  Outcome outcome = expect_code(report, lie->code);
  if (outcome.complaint.empty() && report.findings[0].accesses.back().task != lie->task)
    outcome.complaint = fmt::format("task {} lied, but\n{}", lie->task, to_string(report));
  return outcome;
}

}  // namespace

std::string_view name_of(Trial trial) {
  constexpr std::array<std::string_view, kTrials.size()> kNames{
      "correct",      "correct-loose", "refused",     "dropped-after",
      "added-no-dep", "manual-scope",  "lying-kernel"};
  return kNames[std::to_underlying(trial)];
}

Campaign::Campaign() {
  for (const Arch* arch : architectures()) workers_.push_back(props::worker_with_builtins(*arch));
}

Outcome Campaign::attempt(Trial trial, std::uint64_t seed) {
  props::Choices choices(seed);
  const auto draw = [&] {
    return props::generate_program(
        choices, {trial == Trial::kRefused ? props::Mistakes::kOne : props::Mistakes::kNone});
  };
  props::Program program = draw();
  // The conflict model does not know that counters order tasks, and a lie may starve one.
  while (trial > Trial::kRefused && has_await(program)) program = draw();
  Worker& worker = choices.pick(workers_);
  CheckOptions options{.run = {.seed = seed}};
  if (choices.percent(50)) options.run.runtime = Runtime::kStreaming;
  if (trial == Trial::kCorrectLoose) options.declarations = Declarations::kLoose;

  if (trial == Trial::kCorrect) {
    // So that the built-in kernels are examined as a user's would be.
    options.run.kernel_wrapper = [](std::uint32_t, const KernelSpec& kernel,
                                    const KernelContext& context) { kernel.function(context); };
  }
  if (trial == Trial::kLyingKernel) return judge_lie(worker, program, options, choices);
  if (trial > Trial::kRefused) {
    loosen_one(trial, program, choices);
    return judge_races(program, check_program(worker, program, options));
  }
  std::optional<std::string_view> code;
  if (trial == Trial::kRefused) {
    const props::Verdict verdict = props::interpret(program, worker.arch());
    if (!verdict) code = name_of(verdict.error().error.code);
    if (code == name_of(ErrorCode::kHostElementAccess)) options.run.runtime = Runtime::kHostBuilt;
  }
  return expect_code(check_program(worker, program, options), code);
}

}  // namespace lockstep::conformance
