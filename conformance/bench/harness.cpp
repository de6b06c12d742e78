// How many cases the harness tries in a second, in one process.
#include <fmt/core.h>

#include "conformance/bench/command.h"
#include "conformance/bench/suites.h"

namespace lockstep::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::array kTimedFuzzers{"packet", "slot"};

void add_search(const std::string& build, const fs::path& lockstep, std::uint64_t seed,
                const fs::path& scratch) {
  if (lockstep.empty()) return;
  const Command command{
      lockstep,     "search", "--json", "--tasks",           "30", "--seconds", "3",
      "--findings", scratch,  "--seed", std::to_string(seed)};
  add_counters("harness/search/" + build, Repeat::kOnce, [=] {
    const std::string output = output_of(command);
    const double seconds = number_after(output, R"("seconds":)");
    return Counters{{"programs", number_after(output, R"("programs":)") / seconds},
                    {"schedules", number_after(output, R"("schedules":)") / seconds}};
  });
}

// From the committed seeds alone, so that an earlier campaign changes nothing.
void add_fuzzer(const std::string& name, const Programs& programs, std::uint64_t seed) {
  const fs::path grown = programs.scratch / ("fuzz_" + name);
  const Command command{programs.fuzzers / ("fuzz_" + name),
                        "-max_total_time=10",
                        "-print_final_stats=1",
                        fmt::format("-seed={}", static_cast<std::uint32_t>(seed)),
                        fmt::format("-artifact_prefix={}-", grown.string()),
                        grown,
                        fs::path(LOCKSTEP_CORPUS_DIR) / name};
  add_counters("harness/fuzz/" + name, Repeat::kOnce, [=] {
    fs::remove_all(grown);
    fs::create_directories(grown);
    return Counters{{"executions", number_after(output_of(command), "average_exec_per_sec:")}};
  });
}

}  // namespace

Summarize add_harness(const Setting& setting, const Programs& programs) {
  add_search("release", programs.lockstep, setting.seed, programs.scratch);
  add_search("asan", programs.sanitized_lockstep, setting.seed, programs.scratch);
  for (const char* name : kTimedFuzzers) {
    if (!programs.fuzzers.empty()) add_fuzzer(name, programs, setting.seed);
  }
  return [](const Figures& figures) {
    const std::array<std::string, 2> counted{"programs", "schedules"};
    Table table("`lockstep search`, per second", counted);
    table.add("release", row_of(figures, "harness/search/release", counted));
    table.add("ASan and UBSan", row_of(figures, "harness/search/asan", counted));
    using enum Target::Bound;
    Findings findings{table.text(),
                      {{"Generated programs of about 30 tasks, with all oracles", kAtLeast, 10'000,
                        "/s", figures["harness/search/release/programs"]},
                       {"The same under ASan and UBSan", kAtLeast, 1'500, "/s",
                        figures["harness/search/asan/programs"]}}};
    for (const char* name : kTimedFuzzers) {
      findings.targets.push_back({fmt::format("`fuzz_{}` executions, with sanitizers", name),
                                  kAtLeast, 20'000, "/s",
                                  figures[fmt::format("harness/fuzz/{}/executions", name)]});
    }
    return findings;
  };
}

}  // namespace lockstep::bench
