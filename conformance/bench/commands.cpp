// The lockstep command, a whole process at a time.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "conformance/bench/command.h"
#include "conformance/bench/program_files.h"
#include "conformance/bench/suites.h"

namespace lockstep::bench {
namespace {

namespace fs = std::filesystem;

struct Subject {
  std::string name;
  std::string title;
  ProgramFile file;
  // Sources take a cache.
  Command flags;
};

// A command that fails, as `check` does with any finding, throws.
class WholeProcess : public Timed {
 public:
  explicit WholeProcess(Command command) : command_(std::move(command)) {}
  void run() override { output_ = output_of(command_); }
  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  Command command_;
  std::string output_;
};

class Commands {
 public:
  Commands(const Setting& setting, const Programs& programs)
      : threads_(std::to_string(setting.threads)), programs_(programs) {}

  void add_processes(const Subject& subject) const {
    const auto add = [&](const char* kind, const Command& command, bool prints_tensors) {
      add_benchmark(name_of(kind, subject), 1, [=](const TimeRuns& time_runs) {
        WholeProcess process(command);
        time_runs(process);
        if (prints_tensors) subject.file.verify(process.output());
      });
    };
    const Command run = command_for("run", subject, {"--threads", threads_});
    const fs::path trace = programs_.scratch / "trace.json";
    add("run", run, true);
    add("trace", command_for("run", subject, {"--threads", threads_, "--trace", trace}), true);
    add("check", command_for("check", subject, {}), false);

    // A child's own figure starts from its parent's, so a small parent has to report it.
    Command watched{"time", "--format", "peak %M"};
    watched.insert(watched.end(), run.begin(), run.end());
    add_counters(name_of("memory", subject), Repeat::kOnce, [=] {
      output_of(run);
      return Counters{{"MiB", number_after(output_of(watched), "peak ") / 1024}};
    });
  }

  // It compares a program file's outputs with the interpreter's itself, and fails if they differ.
  void add_bench(const Subject& subject) const {
    const Command command = command_for("bench", subject, {"--threads", threads_});
    add_counters(name_of("bench", subject), Repeat::kOnce, [=] {
      const std::string output = output_of(command);
      const double tasks = number_after(output, R"("tasks":)");
      return Counters{{"run", number_after(output, R"("run_ns":)") / tasks},
                      {"replay", number_after(output, R"("replay_ns":)") / tasks}};
    });
  }

  void add_compilation(const Subject& subject) const {
    const fs::path cache = programs_.scratch / "empty-cache";
    const Command command = command_for("run", {.file = subject.file}, {"--cache", cache});
    add_counters(name_of("compile", subject), Repeat::kOnce, [=] {
      fs::remove_all(cache);
      const auto start = std::chrono::steady_clock::now();
      subject.file.verify(output_of(command));
      const std::chrono::duration<double, std::milli> time =
          std::chrono::steady_clock::now() - start;
      return Counters{{"ms", time.count()}};
    });
  }

  static std::string name_of(const char* kind, const Subject& subject) {
    return fmt::format("command/{}/{}", kind, subject.name);
  }

 private:
  Command command_for(const char* subcommand, const Subject& subject, const Command& flags) const {
    Command command{programs_.lockstep, subcommand, subject.file.path, "--json"};
    command.insert(command.end(), subject.flags.begin(), subject.flags.end());
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  }

  std::string threads_;
  const Programs& programs_;
};

Findings command_findings(const Figures& figures, std::span<const Subject> processes,
                          std::span<const Subject> benched) {
  const auto figure = [&](const char* kind, const Subject& subject, const char* counter = "") {
    return figures[Commands::name_of(kind, subject) + counter];
  };
  Table times("`lockstep`, whole process");
  times.column("`run`, ms").column("peak MiB").column("`run --trace` over `run`");
  times.column("`check` over `run`").column("first `run`, ms");
  std::vector<double> traces;
  std::vector<double> checks;
  for (const Subject& subject : processes) {
    const double run = figure("run", subject);
    traces.push_back(figure("trace", subject) / run);
    checks.push_back(figure("check", subject) / run);
    times.add(subject.title, std::array{run / 1e6, figure("memory", subject, "/MiB"), traces.back(),
                                        checks.back(), figure("compile", subject, "/ms")});
  }
  Table benches("`lockstep bench`, ns per task");
  benches.column("run").column("replay");
  for (const Subject& subject : benched) {
    benches.add(subject.title,
                std::array{figure("bench", subject, "/run"), figure("bench", subject, "/replay")});
  }
  using enum Target::Bound;
  const Subject& small = processes.front();
  return {times.text() + benches.text(),
          {{"`lockstep run` on 5 tasks: time", kAtMost, 10, " ms", figure("run", small) / 1e6},
           {"`lockstep run` on 5 tasks: peak memory", kAtMost, 20, " MiB",
            figure("memory", small, "/MiB")},
           {"`lockstep check`: time over `run`, worst program", kAtMost, 5, "x", most(checks)},
           {"`lockstep run --trace`: time over `run`, worst program", kAtMost, 1.2, "x",
            most(traces)}}};
}

}  // namespace

Summarize add_commands(const Setting& setting, const Programs& programs) {
  const fs::path& folder = programs.scratch;
  fs::create_directories(folder);
  const Command cached{"--cache", folder / "cache"};
  const std::vector<TaskList> lists = cell_lists(setting.seed);
  const auto stencil = std::ranges::find(lists, "stencil", &TaskList::shape);

  std::vector<Subject> benched;
  benched.reserve(lists.size() + 1);
  for (const TaskList& list : lists) {
    benched.push_back({list.shape, list.shape, write_cell_program(folder, list)});
  }
  const std::vector<Subject> processes{
      {"five", "5 tasks", corpus_program("examples/vector.json", "examples/vector.expected.json")},
      {"random", "random, 16,384 tasks", benched.back().file},
      {"product", "tiled product, 1024 square", write_tiled_product(folder)},
      {"sums", "20 sums of 16 MiB", write_long_sums(folder)},
      {"small-sources", "sources, 3 graph calls",
       corpus_program("sources/graph_execution/program.json",
                      "sources/graph_execution/expected.json"),
       cached},
      {"sums-sources", "sources, 320 sums of 1 MiB",
       corpus_program("bench/sums.json", "bench/sums.expected.json"), cached},
      {"stencil-sources", "sources, stencil of 16,384 tasks",
       write_stencil_sources(folder, *stencil), cached}};
  benched.push_back(processes.back());

  if (!programs.lockstep.empty()) {
    const Commands commands(setting, programs);
    for (const Subject& subject : processes) {
      commands.add_processes(subject);
      if (!subject.flags.empty()) commands.add_compilation(subject);
    }
    for (const Subject& subject : benched) commands.add_bench(subject);
  }
  return [=](const Figures& figures) { return command_findings(figures, processes, benched); };
}

}  // namespace lockstep::bench
