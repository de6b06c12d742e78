#include "conformance/sources/object_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "props/program/file.h"
#include "runtime/base/checksum.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFileBytes = std::size_t{1} << 30;

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", checksum(std::as_bytes(std::span(text))));
}

std::string digest_of_file(const fs::path& path) {
  const Result<std::string> text = props::read_file(path, kMostFileBytes);
  return text ? digest(*text) : "unreadable";
}

// The directories in which an #include that found `input` might now find another file. How it was
// spelled is not known, so this tries the ends of the path.
std::string rivals_of(std::string_view input, std::span<const fs::path> search_path) {
  constexpr int kMostComponents = 4;
  std::string rivals;
  std::size_t slash = input.size();
  for (int components = 0; components < kMostComponents && slash != 0; ++components) {
    slash = input.rfind('/', slash - 1);
    if (slash == std::string_view::npos) break;
    for (const fs::path& directory : search_path) {
      const std::string rival = directory.native() + std::string(input.substr(slash));
      if (access(rival.c_str(), F_OK) == 0) rivals += rival + '\0';
    }
  }
  return rivals;
}

std::unexpected<Error> cannot_write(const fs::path& directory, std::error_code cause) {
  return fail(ErrorCode::kIoError,
              fmt::format("cannot write to the cache {}: {}; choose another with --cache",
                          in_quotes(directory.native()), cause.message()));
}

}  // namespace

Result<ObjectCache> ObjectCache::open(const fs::path& directory) {
  std::error_code failure;
  fs::create_directories(directory, failure);
  if (failure) return cannot_write(directory, failure);
  return ObjectCache(fs::absolute(directory, failure));
}

fs::path ObjectCache::inputs_path(const Recipe& recipe) const {
  return directory_ / (digest(recipe.command) + ".inputs");
}

fs::path ObjectCache::object_path(const Recipe& recipe, std::span<const std::string> inputs) const {
  std::string key;
  for (const std::string& input : inputs) {
    key += input + '\0' + digest_of_file(input) + rivals_of(input, recipe.search_path);
    if (input.ends_with(recipe.chip_header)) key += recipe.chip_flag;
  }
  return directory_ / fmt::format("{}-{}.so", digest(recipe.command), digest(key));
}

std::optional<fs::path> ObjectCache::find(const Recipe& recipe) const {
  const Result<std::string> listed = props::read_file(inputs_path(recipe), kMostFileBytes);
  if (!listed) return std::nullopt;
  std::vector<std::string> inputs(1);
  for (const char letter : *listed) {
    if (letter == '\0') {
      inputs.emplace_back();
    } else {
      inputs.back() += letter;
    }
  }
  inputs.pop_back();
  const fs::path object = object_path(recipe, inputs);
  std::error_code absent;
  return fs::is_regular_file(object, absent) ? std::optional(object) : std::nullopt;
}

Result<fs::path> ObjectCache::make_workspace() const {
  std::string path = directory_ / "work-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  return cannot_write(directory_, {errno, std::generic_category()});
}

Result<fs::path> ObjectCache::add(const Recipe& recipe, const fs::path& object,
                                  std::span<const std::string> inputs,
                                  fs::file_time_type started) const {
  fs::path kept = object_path(recipe, inputs);
  const fs::file_time_type now = fs::file_time_type::clock::now();
  const bool is_doubtful = inputs.empty() || std::ranges::any_of(inputs, [&](const auto& input) {
                             std::error_code absent;
                             const fs::file_time_type written = fs::last_write_time(input, absent);
                             return absent || (written > started && written <= now);
                           });
  if (is_doubtful) kept = directory_ / (digest_of_file(object) + ".so");
  std::error_code failure;
  fs::rename(object, kept, failure);
  if (failure) return cannot_write(directory_, failure);
  if (is_doubtful) return kept;
  std::string listed;
  for (const std::string& input : inputs) listed += input + '\0';
  LOCKSTEP_TRY(props::write_file(inputs_path(recipe), std::as_bytes(std::span(listed))));
  return kept;
}

std::vector<std::string> parse_dependencies(std::string_view rule) {
  std::vector<std::string> paths(1);
  for (std::size_t at = rule.find(':') + 1; at != 0 && at < rule.size(); ++at) {
    const char letter = rule[at];
    const char next = at + 1 < rule.size() ? rule[at + 1] : '\n';
    if ((letter == '\\' && (next == ' ' || next == '#')) || (letter == '$' && next == '$')) {
      paths.back() += rule[++at];
    } else if (letter != ' ' && letter != '\n' && (letter != '\\' || next != '\n')) {
      paths.back() += letter;
    } else if (!paths.back().empty()) {
      paths.emplace_back();
    }
  }
  if (paths.back().empty()) paths.pop_back();
  return paths;
}

}  // namespace lockstep::conformance
