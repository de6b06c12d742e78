#include "props/oracles/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "props/generate/shrink.h"
#include "props/program/file.h"
#include "props/program/writer.h"
#include "runtime/base/checksum.h"

namespace lockstep::props {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./").contains(static_cast<char>(letter));
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return word + "'";
}

}  // namespace

Finding shrink_finding(Rig& rig, Finding finding) {
  finding.program = shrink(std::move(finding.program), [&](const Program& candidate) {
    std::optional<Mismatch> mismatch = rig.examine(candidate, finding.seed, finding.mismatch.claim);
    // Dropping an edge or a task can make a race, which breaks claims for a reason of its own.
    if (!mismatch || mismatch->claim != finding.mismatch.claim) return false;
    finding.mismatch = *mismatch;
    return true;
  });
  return finding;
}

std::string report_finding(const Finding& finding, const std::filesystem::path& directory,
                           std::string_view lockstep, std::string_view flags) {
  constexpr std::size_t kMostBytesShown = 4000;
  const std::string text = program_text(finding.program);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
  std::error_code ignored;  // Writing the file reports it.
  std::filesystem::create_directories(directory, ignored);
  const std::filesystem::path path =
      std::filesystem::absolute(directory, ignored) /
      fmt::format("{}-{:08x}.json", name_of(finding.mismatch.claim), checksum(bytes) >> 32);
  const Status saved = write_file(path, bytes);
  return fmt::format("{}\n{}{}replay: {} parity {} --seed {}{}{}\n", to_string(finding.mismatch),
                     saved && text.size() > kMostBytesShown ? "" : text,
                     saved ? "" : to_string(saved.error()) + "\n", shell_word(lockstep),
                     shell_word(path.string()), finding.seed, flags.empty() ? "" : " ", flags);
}

}  // namespace lockstep::props
