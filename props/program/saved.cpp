#include "props/program/saved.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "props/program/file.h"
#include "props/program/writer.h"
#include "runtime/base/checksum.h"

namespace lockstep::props {

std::filesystem::path path_for_finding(const std::filesystem::path& directory,
                                       std::string_view claim, std::string_view contents) {
  std::error_code ignored;  // Writing the file reports it.
  std::filesystem::create_directories(directory, ignored);
  return std::filesystem::absolute(directory, ignored) /
         fmt::format("{}-{:08x}.json", claim, checksum(std::as_bytes(std::span(contents))) >> 32);
}

SavedProgram save_program(const Program& program, const std::filesystem::path& directory,
                          std::string_view claim) {
  const std::string text = program_text(program);
  const std::filesystem::path path = path_for_finding(directory, claim, text);
  if (const Status saved = write_file(path, std::as_bytes(std::span(text))); !saved)
    return {path, text + to_string(saved.error()) + "\n"};
  return {path, text.size() > kMostBytesShown ? "" : text};
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./").contains(static_cast<char>(letter));
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return word + "'";
}

}  // namespace lockstep::props
