#include "conformance/cli/arguments.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <limits>
#include <ranges>

#include "props/generate/generator.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

constexpr std::uint32_t kMostRepeats = 10'000'000;
constexpr std::uint32_t kMostJobs = 256;
constexpr const char* kForSources = "For programs that name C++ sources";
constexpr const char* kOnlyOneRuntime =
    "Only hbg (host_build_graph) or tmr (tensormap_and_ringbuffer) (default: both)";

// CLI11's own conversions wrap negative numbers and read a leading 0 as octal.
template <class Number>
std::optional<Number> decimal(const std::string& text) {
  Number value{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

// Declares one subcommand, whose flags fill `arguments`.
class Flags {
 public:
  Flags(CLI::App& app, Arguments& arguments, Subcommand subcommand, const char* name,
        const char* summary, const char* examples)
      : app_(*app.add_subcommand(name, summary)), arguments_(arguments) {
    app_.footer(fmt::format("Examples:\n{}", examples));
    app_.callback([&arguments, subcommand] { arguments.subcommand = subcommand; });
    flag("--json", arguments.json, "Print one JSON object, whatever happens");
  }

  void flag(const char* name, bool& target, const char* help) {
    app_.add_flag_callback(name, [&target] { target = true; }, help)->disable_flag_override();
  }

  // It excludes each earlier flag but --help, --json and those that the environment may set.
  void exclusive_flag(const char* name, bool& target, const char* help) {
    const std::vector<CLI::Option*> earlier = app_.get_options();
    flag(name, target, help);
    for (CLI::Option* other : earlier) {
      if (other->get_positional() || other == app_.get_help_ptr() || other->check_lname("json"))
        continue;
      if (other->get_envname().empty()) app_.get_option(name)->excludes(other);
    }
  }

  // `accept` returns false unless the value is as `wanted` says.
  CLI::Option* value(const char* name, const char* type, const std::string& help,
                     const std::string& wanted, std::function<bool(const std::string&)> accept) {
    const auto take = [name, wanted, accept = std::move(accept)](const CLI::results_t& values) {
      if (accept(values.front())) return true;
      throw CLI::ValidationError(
          fmt::format("{} takes {}, not {}", name, wanted, in_quotes(values.front())));
    };
    return app_.add_option(name, take, help)->type_name(type);
  }

  template <class Number, class Target>
  CLI::Option* number(const char* name, const char* type, Target& target, const std::string& help,
                      Number least = 0, Number most = std::numeric_limits<Number>::max()) {
    return value(name, type, help, fmt::format("a whole number from {} to {}", least, most),
                 [&target, least, most](const std::string& text) {
                   const std::optional<Number> number = decimal<Number>(text);
                   if (!number || *number < least || *number > most) return false;
                   target = Number{*number};
                   return true;
                 });
  }

  CLI::Option* path(const char* name, const char* type, std::string& target, const char* help) {
    return value(name, type, help, "a path", [&target](const std::string& text) {
      target = text;
      // A flag here means that the path was forgotten.
      return !text.empty() && !text.starts_with("--");
    });
  }

  CLI::Option* files(const char* name, const char* help, std::vector<std::string>& target) {
    const auto take = [&target](const CLI::results_t& values) {
      target = values;
      return true;
    };
    return app_.add_option(name, take, help);
  }

  void program() { files("PROGRAM", "A program file", arguments_.programs)->required(); }

  CLI::Option* seed(const char* help) {
    return number<std::uint64_t>("--seed", "S", arguments_.run.seed, help);
  }

  CLI::Option* threads(const char* help) {
    return number<std::uint32_t>("--threads", "N", arguments_.run.threads, help, 1);
  }

  void arch(const char* help) { arch(help, arguments_.arch); }
  void arch(const char* help, const Arch*& chosen) {
    std::string names;
    for (const Arch* arch : architectures()) {
      names.append(names.empty() ? "" : " or ").append(arch->name);
    }
    value("--arch", "CHIP",
          fmt::format("{}: {} (default {})", help, names, chosen != nullptr ? chosen->name : "all"),
          names, [&chosen](const std::string& text) {
            chosen = find_arch(text);
            return chosen != nullptr;
          });
  }

  void runtime(
      const char* help = "hbg (host_build_graph, the default) or tmr (tensormap_and_ringbuffer)",
      bool can_stream = true) {
    const auto accept = [&arguments = arguments_, can_stream](const std::string& text) {
      const bool streams = text == "tmr" || text == "tensormap_and_ringbuffer";
      if (streams && !can_stream) {
        throw CLI::ValidationError(
            "the streaming runtime makes no packet, since its tasks run as they are submitted; "
            "use --runtime hbg");
      }
      arguments.run.runtime = streams ? Runtime::kStreaming : Runtime::kHostBuilt;
      arguments.names_runtime = true;
      return streams || text == "hbg" || text == "host_build_graph";
    };
    value("--runtime", "NAME", help, "hbg, tmr, host_build_graph or tensormap_and_ringbuffer",
          accept);
    ring_size("--window", "N", "Task slots", &RingSize::slots, kMaxRingSlots);
    ring_size("--heap", "BYTES", "Heap bytes", &RingSize::heap_bytes, kMaxRingHeapBytes);
    ring_size("--dependencies", "N", "Dependency records", &RingSize::dependencies,
              kMaxRingDependencies);
  }

  void ring_size(const char* name, const char* type, const char* what,
                 std::uint64_t RingSize::* resource, std::uint64_t most) {
    const auto accept = [&arguments = arguments_, resource, most](const std::string& text) {
      std::vector<std::uint64_t> sizes;
      for (const auto part : std::views::split(text, ',')) {
        sizes.push_back(decimal<std::uint64_t>({part.begin(), part.end()}).value_or(0));
        if (sizes.back() == 0 || sizes.back() > most) return false;
      }
      if (sizes.size() != 1 && sizes.size() != kRings) return false;
      for (std::uint32_t ring = 0; ring < kRings; ++ring)
        arguments.run.rings[ring].*resource = sizes[ring % sizes.size()];
      arguments.names_rings = true;
      return true;
    };
    value(
        name, type,
        fmt::format("{} of every tmr ring, or of each as A,B,C,D (default {})", what,
                    kDefaultRing.*resource),
        fmt::format("a whole number from 1 to {}, or {} of them with commas between", most, kRings),
        accept);
  }

  void device(const char* default_split) {
    number<std::uint32_t>("--aicpu-threads", "N", arguments_.run.aicpu_threads,
                          fmt::format("Schedulers plus one resolver (default: {})", default_split),
                          2, kMaxAicpuThreads);
    seconds("--kernel-timeout", arguments_.run.kernel_timeout,
            "The longest a block may take, in simulated time if seeded (default 60)");
  }

  CLI::Option* seconds(const char* name, std::chrono::nanoseconds& target, const char* help) {
    return value(
        name, "SECONDS", help, "seconds from 1e-9 to 1e9", [&target](const std::string& text) {
          const double time = decimal<double>(text).value_or(0);
          if (!(time >= 1e-9 && time <= 1e9)) return false;
          target =
              std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(time));
          return true;
        });
  }

  void shard_and_jobs() {
    value("--shard", "I/N", "Try only the Ith of every N cases; `lockstep merge` joins the results",
          "I/N, with I from 0 to N and N from 1 to 2^32 - 1",
          [&shard = arguments_.shard](const std::string& text) {
            const std::size_t slash = text.find('/');
            if (slash == std::string::npos) return false;
            const auto number = decimal<std::uint32_t>(text.substr(0, slash));
            const std::uint32_t count = decimal<std::uint32_t>(text.substr(slash + 1)).value_or(0);
            if (!number || count == 0 || *number > count) return false;
            // So that counting from 0 covers the campaign too.
            shard = Shard{*number == 0 ? count : *number, count};
            return true;
          });
    number<std::uint32_t>("--jobs", "N", arguments_.jobs,
                          "How many cases to try at once (default 1)", 1, kMostJobs);
  }

  // After the flags that are only for Lockstep's own runtimes.
  void backend() {
    const auto text = [this](const char* name, const char* type, const char* help,
                             std::string& target) {
      return value(name, type, help, "some text", [&target](const std::string& given) {
        target = given.substr(0, given.find_last_not_of(" \t\r\n") + 1);
        return !target.empty() && !target.starts_with("--");
      });
    };
    CLI::Option* command = text("--backend", "COMMAND",
                                "Compare an outside runtime instead: a shell command that takes a "
                                "program file and prints what `lockstep run --json` would",
                                arguments_.backend);
    text("--backend-features", "LIST",
         "What it supports, such as graphs,mix or all,-f16 (default all)",
         arguments_.backend_features)
        ->needs(command);
    seconds("--backend-timeout", arguments_.backend_timeout,
            "The longest it may take for one program (default 60)")
        ->needs(command);
    arch("The chip that it stands for", arguments_.only_arch);
    app_.get_option("--arch")->needs(command);
    for (const char* own : {"--threads", "--aicpu-threads", "--kernel-timeout", "--window",
                            "--heap", "--dependencies"})
      command->excludes(own);
  }

  void findings() {
    path("--findings", "DIR", arguments_.findings,
         "Where to save shrunk cases (default lockstep-findings)")
        ->envname("LOCKSTEP_FINDINGS");
  }

  void seconds(const char* help) {
    value("--seconds", "S", help, "seconds from 0.001 to 1e8",
          [&seconds = arguments_.seconds](const std::string& text) {
            seconds = decimal<double>(text).value_or(0);
            return *seconds >= 0.001 && *seconds <= 1e8;
          });
  }

  void one_case() {
    path("CASE", "", arguments_.case_file, "A case file")->required();
    flag("--from-fuzzer", arguments_.from_fuzzer, "CASE is an input of fuzz_program instead");
    findings();
  }

  void toolchain() {
    Toolchain& toolchain = arguments_.toolchain;
    const auto list = [this](const char* name, const char* type, const char* help,
                             std::vector<std::string>& target) {
      return files(name, help, target)->type_name(type)->take_all();
    };
    for (CLI::Option* option :
         {path("--cxx", "COMPILER", toolchain.compiler,
               "pto-isa needs GCC 14 or newer (default g++)")
              ->envname("LOCKSTEP_CXX"),
          list("-I", "DIR", "Search it for headers, such as pto-isa's",
               toolchain.include_directories),
          list("--cxx-flag", "FLAG", "Pass it to the compiler", toolchain.flags),
          path("--cache", "DIR", toolchain.cache, "Keep objects there (default ~/.cache/lockstep)")
              ->envname("LOCKSTEP_CACHE")}) {
      option->group(kForSources);
    }
  }

  void sources() {
    toolchain();
    path("--objects", "DIR", arguments_.objects, "Use what `lockstep compile` wrote there")
        ->group(kForSources);
    flag("--log", arguments_.shows_logs, "Show the orchestration's LOG_INFO and LOG_DEBUG");
    app_.get_option("--log")->group(kForSources);
  }

  // For a subcommand that runs one program in one way.
  void one_execution() {
    program();
    arch("The chip");
    runtime();
    CLI::Option* seeded = seed("Use the seeded executor, with this schedule");
    threads("Host threads of the threaded executor (default: one per CPU, up to 8)")
        ->excludes(seeded);
    device("all that the chip has");
    sources();
  }

 private:
  CLI::App& app_;
  Arguments& arguments_;
};

void declare_run(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kRun, "run",
              "Run a program and show its OUT and INOUT tensors",
              "  lockstep run program.json\n"
              "  lockstep run program.json --arch a5 --seed 7 --trace timeline.json\n"
              "  lockstep run program.json --save results");
  flags.one_execution();
  flags.path("--save", "DIR", arguments.saved_outputs, "Write those tensors there as .npy files");
  flags.path("--trace", "FILE", arguments.output, "Write a timeline as Chrome trace JSON");
  DiagnosticFlags& wanted = arguments.diagnostics;
  flags.path("--deps", "FILE", wanted.deps, "Write the graph and each edge's reason as JSON");
  flags.path("--dot", "FILE", wanted.dot, "Write the same for Graphviz");
  flags.path("--stats", "FILE", wanted.stats, "Write ring use, scopes and the critical path");
  flags.path("--pmu", "FILE", wanted.pmu, "Write each block's simulated counters as CSV");
  CLI::Option* dump = flags.path("--dump-args", "DIR", wanted.dump,
                                 "Write each task's inputs and outputs as .npy files");
  flags.files("--dump-kernel", "Dump only this kernel's tasks (may repeat)", wanted.dump_kernels)
      ->type_name("NAME")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->needs(dump);
}

void declare_report(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kReport, "report",
              "Run a program and write one HTML page about it",
              "  lockstep report program.json -o run.html --runtime tmr\n"
              "  lockstep report program.json -o parity.html --seed 7 --against a5\n"
              "  lockstep report --case lockstep-findings/case.json -o case.html");
  flags.one_execution();
  flags.flag("--check", arguments.diagnostics.check, "Mark what `lockstep check` finds");
  flags.value("--against", "SIDE",
              "Show the first difference from the interpreter, another chip, hbg or tmr",
              "interpreter, a chip, hbg or tmr", [&arguments](const std::string& text) {
                arguments.diagnostics.against = text;
                return text == "interpreter" || text == "hbg" || text == "tmr" ||
                       find_arch(text) != nullptr;
              });
  flags.exclusive_flag("--case", arguments.diagnostics.is_case,
                       "PROGRAM is a case file, which says how to run it");
  flags.path("-o,--output", "FILE", arguments.output, "The page to write")->required();
}

void declare_check(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kCheck, "check",
              "Look for races and other mistakes in a program",
              "  lockstep check program.json\n"
              "  lockstep check program.json --portable --sarif findings.sarif");
  flags.program();
  flags.flag("--portable", arguments.portable,
             "Add what is right here and wrong on the reference runtime or on hardware");
  flags.path("--sarif", "FILE", arguments.output, "Write the findings as SARIF 2.1.0");
  flags.arch("The chip");
  flags.runtime();
  flags.seed("The first schedule (default 1)");
  flags.number<std::uint32_t>(
      "--seeds", "N", arguments.seeds,
      fmt::format("The most schedules to try for one that shows a race (default {})",
                  arguments.seeds));
  flags.threads("No effect: every run of a check is seeded");
  flags.device("all that the chip has");
  flags.sources();
}

void declare_parity(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kParity, "parity",
              "Compare all chips, runtimes and executors with each other and with the interpreter",
              "  lockstep parity --random 1000 --junit parity.xml\n"
              "  lockstep parity first.json second.json --seed 7\n"
              "  lockstep parity --random 1000000 --shard 2/8 --jobs 4 --json > part2.json\n"
              "  lockstep parity --random 100 --backend 'lockstep run --json'");
  flags.files("PROGRAM", "Program files (default: the built-in scenes)", arguments.programs)
      ->expected(1, -1)
      ->allow_extra_args();
  flags.number<std::uint64_t>("--random", "N", arguments.random_programs,
                              "Add this many generated programs");
  flags.seed("Draws the schedules and the generated programs (default 1)");
  flags.path("--junit", "FILE", arguments.output, "Write a JUnit XML report");
  flags.findings();
  flags.runtime(kOnlyOneRuntime);
  flags.threads("Host threads for the threaded runs (default 2)");
  flags.device("drawn for each run");
  flags.shard_and_jobs();
  flags.backend();
  flags.sources();
}

void declare_merge(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kMerge, "merge",
              "Join the results of all shards of one `parity` campaign",
              "  lockstep parity --random 1000 --shard 1/2 --json > shard1.json\n"
              "  lockstep parity --random 1000 --shard 2/2 --json > shard2.json\n"
              "  lockstep merge shard1.json shard2.json --junit parity.xml");
  flags.files("RESULT", "Outputs of `lockstep parity --shard I/N --json`", arguments.shard_results)
      ->expected(1, -1)
      ->allow_extra_args()
      ->required();
  flags.path("--junit", "FILE", arguments.output, "Write a JUnit XML report");
}

void declare_gen(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kGen, "gen", "Print a generated program",
              "  lockstep gen --seed 7 > valid.json\n"
              "  lockstep gen --seed 7 --mistake > wrong.json");
  flags.seed("The same seed gives the same program (default 1)");
  flags.flag("--mistake", arguments.plant_mistake, "Plant one mistake, named on standard error");
}

void declare_schema(CLI::App& app, Arguments& arguments) {
  const Flags flags(app, arguments, Subcommand::kSchema, "schema",
                    "Print the JSON Schema of program files",
                    "  lockstep schema > program.schema.json");
}

void declare_pack(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kPack, "pack",
              "Write a program's unbound packet, without touching a device",
              "  lockstep pack program.json -o program.packet");
  flags.program();
  flags.path("-o,--output", "FILE", arguments.output, "The packet to write")->required();
  flags.arch("The chip to build for");
  flags.runtime("hbg (host_build_graph), the one runtime that has packets", false);
}

void declare_inspect(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kInspect, "inspect", "Validate and describe a packet",
              "  lockstep inspect program.packet --tasks 100");
  flags
      .value("FILE", "", "A packet", "a path",
             [&arguments](const std::string& text) {
               arguments.packet = text;
               return !text.empty();
             })
      ->required();
  flags.number<std::uint32_t>(
      "--tasks", "N", arguments.tasks_shown,
      fmt::format("How many tasks to list, also of each Definition (default {})",
                  arguments.tasks_shown));
  flags.arch("The chip whose slot needs are shown", arguments.only_arch);
}

void declare_bench(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, Subcommand::kBench, "bench", "Time a program's warm run and replay",
              "  lockstep bench program.json --repeat 101 --threads 2");
  flags.one_execution();
  flags.number<std::uint32_t>(
      "--repeat", "N", arguments.repeat,
      fmt::format("How many timings each median is of (default {})", arguments.repeat), 1,
      kMostRepeats);
}

void declare_sources(CLI::App& app, Arguments& arguments) {
  Flags compile(app, arguments, Subcommand::kCompile, "compile",
                "Compile a program's C++ sources ahead of time, for every chip",
                "  lockstep compile scene.json -o objects -I pto-isa --cxx g++-15\n"
                "  lockstep run scene.json --objects objects");
  compile.program();
  compile.path("-o,--output", "DIR", arguments.output, "Where to write the objects")->required();
  compile.toolchain();

  Flags exporting(app, arguments, Subcommand::kExport, "export",
                  "Write a program as C++ sources for the reference runtime",
                  "  lockstep export program.json -o scene\n"
                  "  lockstep run scene/program.json");
  exporting.program();
  exporting.path("-o,--output", "DIR", arguments.output, "Where to write them")->required();
  exporting.flag("--graphs", arguments.keeps_graphs,
                 "Keep the graph calls that the reference can take, and inline only the rest");
}

void declare_cases(CLI::App& app, Arguments& arguments) {
  Flags search(app, arguments, Subcommand::kSearch, "search",
               "Try generated programs, schedules and faults until one breaks the runtime",
               "  lockstep search --seconds 600 --seed 7");
  search.seconds("How long to search (default 60)");
  search.seed("Draws the programs and their runs (default 1)");
  search.number<std::uint32_t>("--tasks", "N", arguments.usual_tasks,
                               "Make programs of about N tasks (default: of all sizes)", 1,
                               props::kMostUsualTasks);
  search.findings();
  search.runtime(kOnlyOneRuntime);
  search.device("drawn for each run");

  Flags shrink(app, arguments, Subcommand::kShrink, "shrink",
               "Make a failing case as small as possible",
               "  lockstep shrink case.json -o small.json\n"
               "  lockstep shrink --from-fuzzer crash-1f0c");
  shrink.one_case();
  shrink.path("-o,--output", "FILE", arguments.output,
              "The case file to write, in place of one among the findings");
  shrink.seconds("How long to shrink at most (default 60)");

  Flags replay(app, arguments, Subcommand::kReplay, "replay",
               "Run a case again, and fail if it does",
               "  lockstep replay case.json\n"
               "  lockstep replay case.json --deviations 2");
  replay.one_case();
  replay.seconds("The processor time after which a trial hangs (default 10)");
  replay.number<std::uint32_t>("--deviations", "K", arguments.deviations,
                               "Try the last run under every schedule with up to K deviations", 0,
                               64);
}

}  // namespace

Result<Arguments> parse_arguments(std::span<const char* const> words) {
  Arguments arguments;
  arguments.command = words.front();
  CLI::App app("Runs task graphs on simulated Ascend-style NPUs, and checks that the chips agree.",
               "lockstep");
  app.set_version_flag("--version", LOCKSTEP_VERSION, "Print the version and exit");
  app.add_flag_callback("--json", [&arguments] { arguments.json = true; })
      ->disable_flag_override()
      ->group("");
  app.require_subcommand(0, 1);
  for (const auto declare : {declare_run, declare_check, declare_report, declare_parity,
                             declare_merge, declare_gen, declare_schema, declare_pack,
                             declare_inspect, declare_bench, declare_sources, declare_cases}) {
    declare(app, arguments);
  }
  app.footer(
      "Examples:\n"
      "  lockstep gen --seed 7 > program.json\n"
      "  lockstep run program.json --arch a5\n"
      "  lockstep parity --random 1000\n\n"
      "Exit status: 0 all is well; 1 the program, packet or comparison is at fault;\n"
      "2 wrong usage, or a file that cannot be read or written; 130 interrupted.");

  const auto wrong_usage = [&app](std::string_view why) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{} (see `lockstep {}--help`)", why,
                            chosen.empty() ? "" : chosen.front()->get_name() + " "));
  };
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForHelp&) {
    return Arguments{
        .subcommand = Subcommand::kHelp, .answer = app.help(), .json = mentions_json(words)};
  } catch (const CLI::CallForVersion&) {
    return Arguments{
        .subcommand = Subcommand::kVersion, .answer = app.version(), .json = mentions_json(words)};
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining();
    if (unknown.empty()) return wrong_usage(error.what());
    return wrong_usage(fmt::format("{} is not a subcommand", in_quotes(unknown.front())));
  }
  if (app.get_subcommands().empty()) return wrong_usage("a subcommand is required");
  arguments.subcommand_name = app.get_subcommands().front()->get_name();
  if (arguments.diagnostics.is_case) {
    arguments.subcommand = Subcommand::kReportCase;
    arguments.case_file = std::exchange(arguments.programs, {}).front();
  }
  return arguments;
}

bool mentions_json(std::span<const char* const> words) {
  for (const std::string_view word : words.subspan(1)) {
    if (word == "--") break;
    if (word == "--json" || word.starts_with("--json=")) return true;
  }
  return false;
}

}  // namespace lockstep::conformance
