#include "props/search/flags.h"

#include <CLI/CLI.hpp>

namespace lockstep::props {

std::optional<int> parse_search_flags(int argc, char** argv, std::uint32_t most_tasks,
                                      SearchFlags& flags) {
  CLI::App app("Tries generated programs until one breaks a claim, and then exits with 1.");
  app.add_option("--seconds", flags.seconds)->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--seed", flags.seed)->capture_default_str();
  app.add_option("--tasks", flags.tasks, "The usual size of a program; by default, all sizes")
      ->check(CLI::Range(1U, most_tasks));
  app.add_option("--programs", flags.programs, "Stop after this many")->check(CLI::PositiveNumber);
  app.add_option("--findings", flags.findings, "Where the shrunk case is saved")
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace lockstep::props
