#include "props/search/finding.h"

#include <fmt/core.h>

#include "props/oracles/rig.h"
#include "props/program/file.h"
#include "props/program/saved.h"
#include "props/search/case_file.h"

namespace lockstep::props {

Result<std::optional<Mismatch>> replay_case(const Case& trials, Seconds hang_limit) {
  Result<ChildResult> child = run_in_child([&](ChildProgress& progress) -> std::optional<Mismatch> {
    Rig rig;
    for (const Trial& trial : trials) {
      progress.begin_step(0, hang_limit);
      if (std::optional<Mismatch> mismatch = rig.examine(trial)) return mismatch;
    }
    return std::nullopt;
  });
  LOCKSTEP_TRY(child);
  return std::move(child->mismatch);
}

Result<std::filesystem::path> save_finding(const Finding& finding,
                                           const std::filesystem::path& directory) {
  return save_finding_as(finding, path_for_finding(directory, name_of(finding.mismatch.claim),
                                                   case_text(finding.trials)));
}

Result<std::filesystem::path> save_finding_as(const Finding& finding,
                                              const std::filesystem::path& path) {
  const std::string text = case_text(finding.trials, to_string(finding.mismatch));
  LOCKSTEP_TRY(write_file(path, std::as_bytes(std::span(text))));
  return path;
}

std::string describe_finding(const Finding& finding, const Result<std::filesystem::path>& saved,
                             std::string_view lockstep) {
  const std::string text = case_text(finding.trials);
  return fmt::format(
      "{}\n{}{}{}replay: {} replay {}\n", to_string(finding.mismatch),
      saved && text.size() > kMostBytesShown ? "" : text,
      finding.repeats ? "" : "The case passed when it was run again, so it is not shrunk.\n",
      saved ? "" : to_string(saved.error()) + "\n", shell_word(lockstep),
      saved ? shell_word(saved->string()) : "FILE");
}

}  // namespace lockstep::props
