// The command line, parsed. docs/command-line.md is its reference.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/arch.h"
#include "conformance/parity/report.h"
#include "conformance/sources/compiler.h"
#include "runtime/base/error.h"
#include "runtime/execute/options.h"

namespace lockstep::conformance {

enum class Subcommand : std::uint8_t {
  kHelp,
  kVersion,
  kRun,
  kCheck,
  kParity,
  kGen,
  kPack,
  kInspect,
  kBench,
  kMerge,
  kSearch,
  kShrink,
  kReplay,
  kCompile,
  kExport,
  kReport,
  kReportCase,
  kSchema,
};

// Of `run` and `report`.
struct DiagnosticFlags {
  std::string deps;
  std::string dot;
  std::string stats;
  std::string pmu;
  std::string dump;
  std::vector<std::string> dump_kernels;
  // "interpreter", a chip, "hbg" or "tmr".
  std::string against;
  bool check = false;
  bool is_case = false;
};

// An empty path means that its flag was not given.
struct Arguments {
  Subcommand subcommand = Subcommand::kHelp;
  std::string subcommand_name;
  // How this program was called.
  std::string command;
  // The answer to --help or --version.
  std::string answer;
  bool json = false;

  std::vector<std::string> programs;
  // Their .npy files and sources, once they have been read.
  std::vector<std::filesystem::path> named_files;
  std::string packet;
  // What --output, --trace, --sarif or --junit names.
  std::string output;
  std::string findings;
  // For `run`.
  std::string saved_outputs;
  DiagnosticFlags diagnostics;

  const Arch* arch = architectures().front();
  // For `inspect` and `parity`, where null stands for every chip.
  const Arch* only_arch = nullptr;
  RunOptions run;
  // Whether --runtime, and any ring size, was given. Otherwise a subcommand may try several.
  bool names_runtime = false;
  bool names_rings = false;
  std::uint64_t random_programs = 0;
  std::optional<Shard> shard;
  std::uint32_t jobs = 1;
  // For `merge`.
  std::vector<std::string> shard_results;
  // For `parity`. No command means Lockstep's own runtimes.
  std::string backend;
  std::string backend_features = "all";
  std::chrono::nanoseconds backend_timeout = std::chrono::seconds(60);
  std::uint32_t repeat = 21;
  std::uint32_t tasks_shown = 20;
  bool plant_mistake = false;

  // For a program that names sources.
  Toolchain toolchain;
  // What `compile` wrote, to use in place of the toolchain.
  std::string objects;
  bool shows_logs = false;
  // For `export`.
  bool keeps_graphs = false;

  // For `search`, `shrink` and `replay`.
  std::string case_file;
  bool from_fuzzer = false;
  std::optional<double> seconds;
  std::optional<std::uint32_t> deviations;
  std::uint32_t usual_tasks = 0;

  // For `check`.
  bool portable = false;
  std::uint32_t seeds = 32;
};

// `words` start with the program's own name. Wrong usage is kInvalidArgument.
[[nodiscard]] Result<Arguments> parse_arguments(std::span<const char* const> words);

// Whether --json is among the words, even if they do not parse.
[[nodiscard]] bool mentions_json(std::span<const char* const> words);

}  // namespace lockstep::conformance
