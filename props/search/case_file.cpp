#include "props/search/case_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "props/program/file.h"
#include "props/program/json.h"
#include "props/program/limits.h"
#include "props/program/reader.h"
#include "props/program/writer.h"

namespace lockstep::props {
namespace {

constexpr std::int64_t kCaseVersion = 1;

// Each in the order of its enum.
constexpr std::array<std::string_view, 2> kRuntimeNames{"hbg", "tmr"};
constexpr std::array<std::string_view, 4> kStrategyNames{"timed", "random", "pct", "scripted"};
constexpr std::array<std::string_view, 4> kKernelFaultNames{"slow", "late-completions", "fails",
                                                            "hangs"};
constexpr std::array<std::string_view, 3> kTraceLevelNames{"blocks", "activity", "pmu"};
constexpr std::array<std::string_view, 2> kDriverCallNames{"allocate", "copy"};

template <class Items, class ToText>
std::string joined(const Items& items, ToText to_text, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(to_text(item));
  return text;
}

template <class Items, class ToText>
std::string list_member(std::string_view key, const Items& items, ToText to_text) {
  return items.empty() ? "" : fmt::format(R"(, "{}": [{}])", key, joined(items, to_text));
}

std::string flag_member(std::string_view key, bool value) {
  return value ? fmt::format(R"(, "{}": true)", key) : "";
}

std::string schedule_text(const Schedule& schedule) {
  std::string text =
      fmt::format(R"(, "strategy": "{}")", kStrategyNames[std::to_underlying(schedule.strategy)]);
  if (schedule.strategy == Strategy::kPct) text += fmt::format(R"(, "drops": {})", schedule.drops);
  text += list_member("deviations", schedule.deviations,
                      [](Deviation deviation) { return std::to_string(deviation.point); });
  return text + list_member("kernel_faults", schedule.faults, [](const KernelFault& fault) {
           return fmt::format(R"({{"kind": "{}", "kernel": {}}})",
                              kKernelFaultNames[std::to_underlying(fault.kind)], fault.block);
         });
}

std::string run_text(const PlannedRun& run) {
  const RunOptions& options = run.setup.options;
  std::string text =
      fmt::format(R"({{"arch": "{}", "runtime": "{}", "aicpu_threads": {})", run.setup.arch->name,
                  kRuntimeNames[std::to_underlying(options.runtime)], options.aicpu_threads);
  text += options.seed
              ? fmt::format(R"(, "seed": {})", *options.seed) + schedule_text(options.schedule)
              : fmt::format(R"(, "threads": {})", options.threads);
  if (options.runtime == Runtime::kStreaming) {
    text += list_member("rings", options.rings, [](const RingSize& ring) {
      return fmt::format("[{}, {}, {}]", ring.slots, ring.heap_bytes, ring.dependencies);
    });
  }
  if (options.kernel_timeout != RunOptions().kernel_timeout) {
    text += fmt::format(R"(, "kernel_timeout_ns": {})", options.kernel_timeout.count());
  }
  if (options.poison) text += fmt::format(R"(, "poison": {})", *options.poison);
  text += flag_member("trace", options.trace) + flag_member("new_worker", run.new_worker) +
          flag_member("small_cache", run.small_cache);
  if (options.trace && options.trace_level != TraceLevel::kBlocks) {
    text += fmt::format(R"(, "trace_level": "{}")",
                        kTraceLevelNames[std::to_underlying(options.trace_level)]);
  }
  if (run.resident != 0) text += fmt::format(R"(, "resident": {})", run.resident);
  if (run.driver_fault) {
    text += fmt::format(R"(, "driver_fault": {{"call": "{}", "number": {}}})",
                        kDriverCallNames[std::to_underlying(run.driver_fault->call)],
                        run.driver_fault->number);
  }
  return text +
         list_member("also", run.also, [](Claim claim) { return json_string(name_of(claim)); }) +
         '}';
}

std::string trial_text(const Trial& trial) {
  std::string program;
  for (const char letter : program_text(trial.program)) {
    program.append(1, letter).append(letter == '\n' ? "    " : "");
  }
  program.erase(program.rfind('\n'));
  return fmt::format("{{\n    \"runs\": [\n      {}\n    ]{}{}{},\n    \"program\": {}\n  }}",
                     joined(trial.runs, run_text, ",\n      "),
                     flag_member("kernel_outputs", trial.lowering.kernel_outputs),
                     flag_member("declared_tags", trial.lowering.declared_tags),
                     flag_member("padded_tasks", trial.lowering.padded_tasks), program);
}

template <class Number>
Number read_number(JsonNode node, Number least = 0,
                   Number most = std::numeric_limits<Number>::max()) {
  const std::optional<Number> value = node.number().to_integer<Number>();
  if (!value || *value < least || *value > most) {
    node.refuse(fmt::format("expected a whole number from {} to {}", least, most));
  }
  return *value;
}

RingSize read_ring(JsonNode node) {
  const std::vector<JsonNode> sizes = node.items();
  if (sizes.size() != 3) node.refuse("expected [slots, heap bytes, dependency records]");
  return {read_number<std::uint64_t>(sizes[0], 1, kMaxRingSlots),
          read_number<std::uint64_t>(sizes[1], 1, kMaxRingHeapBytes),
          read_number<std::uint64_t>(sizes[2], 1, kMaxRingDependencies)};
}

Schedule read_schedule(JsonNode run) {
  Schedule schedule;
  if (const auto name = run.find("strategy"))
    schedule.strategy = name->word<Strategy>(kStrategyNames);
  if (const auto drops = run.find("drops"))
    schedule.drops = read_number<std::uint32_t>(*drops, 0, 64);
  for (const JsonNode item : run.items_of("deviations")) {
    const Deviation deviation{read_number<std::uint32_t>(item)};
    if (!schedule.deviations.empty() && deviation <= schedule.deviations.back())
      item.refuse("deviations must rise");
    schedule.deviations.push_back(deviation);
  }
  for (const JsonNode item : run.items_of("kernel_faults")) {
    item.allow_only({"kind", "kernel"});
    schedule.faults.push_back({item.at("kind").word<KernelFault::Kind>(kKernelFaultNames),
                               read_number<std::uint32_t>(item.at("kernel"))});
  }
  return schedule;
}

RunSetup read_setup(JsonNode node) {
  RunSetup setup{find_arch(node.at("arch").text())};
  if (setup.arch == nullptr) node.at("arch").refuse("there is no such chip");
  RunOptions& options = setup.options;
  options.runtime = node.at("runtime").word<Runtime>(kRuntimeNames);
  if (const auto seed = node.find("seed")) options.seed = read_number<std::uint64_t>(*seed);
  if (const auto seed = node.find("poison")) options.poison = read_number<std::uint64_t>(*seed);
  if (const auto count = node.find("threads")) options.threads = read_number<std::uint32_t>(*count);
  if (const auto count = node.find("aicpu_threads"))
    options.aicpu_threads = read_number<std::uint32_t>(*count);
  if (const auto time = node.find("kernel_timeout_ns")) {
    options.kernel_timeout = std::chrono::nanoseconds(read_number<std::int64_t>(*time, 1));
  }
  if (const auto rings = node.find("rings")) {
    if (rings->items().size() != kRings) rings->refuse(fmt::format("expected {} rings", kRings));
    std::ranges::transform(rings->items(), options.rings.begin(), read_ring);
  }
  options.trace = node.flag_at("trace");
  if (const auto level = node.find("trace_level"))
    options.trace_level = level->word<TraceLevel>(kTraceLevelNames);
  options.schedule = read_schedule(node);
  if (!options.seed && options.schedule != Schedule())
    node.refuse("a strategy or a kernel fault needs a seed");
  if (const Status runs = Device(*setup.arch).check(options); !runs)
    node.refuse(runs.error().message);
  return setup;
}

PlannedRun read_run(JsonNode node) {
  node.allow_only({"arch", "runtime", "aicpu_threads", "seed", "threads", "strategy", "drops",
                   "deviations", "kernel_faults", "rings", "kernel_timeout_ns", "poison", "trace",
                   "trace_level", "new_worker", "small_cache", "resident", "driver_fault", "also"});
  PlannedRun run{read_setup(node), node.flag_at("new_worker"), node.flag_at("small_cache")};
  if (const auto mask = node.find("resident")) run.resident = read_number<std::uint32_t>(*mask);
  if (const auto fault = node.find("driver_fault")) {
    fault->allow_only({"call", "number"});
    run.driver_fault = {fault->at("call").word<DriverCall>(kDriverCallNames),
                        read_number<std::uint32_t>(fault->at("number"))};
  }
  std::array<std::string_view, kCostlyClaims.size()> names;
  std::ranges::transform(kCostlyClaims, names.begin(), [](Claim claim) { return name_of(claim); });
  for (const JsonNode item : node.items_of("also"))
    run.also.push_back(kCostlyClaims[item.word<std::size_t>(names)]);
  return run;
}

Trial read_trial(JsonNode node) {
  node.allow_only({"runs", "kernel_outputs", "declared_tags", "padded_tasks", "program"});
  Trial trial{read_embedded_program(node.at("program")),
              {node.flag_at("kernel_outputs"), node.flag_at("declared_tags"),
               node.flag_at("padded_tasks")}};
  for (const JsonNode item : node.items_of("runs")) trial.runs.push_back(read_run(item));
  if (trial.runs.empty()) node.refuse("a trial needs at least one run");
  return trial;
}

}  // namespace

std::string case_text(const Case& trials, std::string_view found) {
  return fmt::format("{{\n  \"case_version\": {},\n{}  \"trials\": [{}]\n}}\n", kCaseVersion,
                     found.empty() ? "" : fmt::format("  \"found\": {},\n", json_string(found)),
                     joined(trials, trial_text));
}

Result<Case> parse_case(std::string_view text) {
  if (text.size() > kMaxFileBytes) {
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("the file is larger than the limit of {} MiB", kMaxFileBytes >> 20));
  }
  Case trials;
  LOCKSTEP_TRY(read_json(text, [&](JsonNode root) {
    const auto version = root.find("case_version");
    if (!version)
      root.refuse(
          "this is not a case file, since it has no \"case_version\"; give a program file to "
          "`lockstep parity`");
    if (version->integer() != kCaseVersion) {
      version->refuse(
          fmt::format("version {} is not supported; use {}", version->integer(), kCaseVersion));
    }
    root.allow_only({"case_version", "found", "trials"});
    for (const JsonNode item : root.items_of("trials")) trials.push_back(read_trial(item));
    if (trials.empty()) root.refuse("a case needs at least one trial");
  }));
  return trials;
}

Result<Case> read_case(const std::filesystem::path& path) {
  const Result<std::string> text = read_file(path, kMaxFileBytes + 1);
  if (!text) return std::unexpected(text.error());
  Result<Case> trials = parse_case(*text);
  if (!trials) trials.error().message.insert(0, path.string() + ": ");
  return trials;
}

}  // namespace lockstep::props
