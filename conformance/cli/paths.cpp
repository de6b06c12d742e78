#include "conformance/cli/paths.h"

#include <fmt/core.h>

#include <map>

#include "runtime/packet/image.h"

namespace lockstep::conformance {

Status check_output_paths(const Arguments& arguments, std::span<const std::filesystem::path> more) {
  namespace fs = std::filesystem;
  const DiagnosticFlags& flags = arguments.diagnostics;
  std::vector<fs::path> outputs{arguments.output, flags.deps, flags.dot, flags.stats, flags.pmu};
  if (!flags.dump.empty()) outputs.push_back(fs::path(flags.dump) / "manifest.json");
  outputs.insert(outputs.end(), more.begin(), more.end());
  std::error_code ignored;
  // A device or a pipe loses nothing.
  std::erase_if(outputs,
                [&](const fs::path& path) { return path.empty() || fs::is_other(path, ignored); });
  if (outputs.empty()) return {};

  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::map<fs::path, std::string_view> taken;
  const auto take = [&](const auto& paths, std::string_view role) {
    for (const auto& path : paths) taken.emplace(resolved(path), role);
  };
  take(arguments.programs, "the program");
  take(arguments.named_files, "a file that the program reads");
  take(arguments.shard_results, "a shard's result");
  // A case may be shrunk in place.
  if (arguments.subcommand == Subcommand::kReportCase)
    take(std::array{arguments.case_file}, "the case");
  for (const fs::path& output : outputs) {
    const fs::path full = resolved(output);
    const auto [earlier, is_free] = taken.emplace(full, "another output");
    if (is_free || full.empty()) continue;
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("the output {} would overwrite {}", in_quotes(output.native()),
                            earlier->second));
  }
  return {};
}

}  // namespace lockstep::conformance
