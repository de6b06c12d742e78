// Compiled objects, found by the contents of all that went into them. Several processes may share
// a cache, and it may be deleted whenever none is running.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/error.h"

namespace lockstep::conformance {

// All that decides an object, but for the files that the compiler reads.
struct Recipe {
  // The compiler, its flags and the source's path.
  std::string command;
  // Where a new header could hide one that was included.
  std::vector<std::filesystem::path> search_path;
  // What matters only to an object that includes a header of this name.
  std::string chip_header;
  std::string chip_flag;
};

// Any thread may call.
class ObjectCache {
 public:
  // Makes the directory. Fails with kIoError.
  [[nodiscard]] static Result<ObjectCache> open(const std::filesystem::path& directory);

  [[nodiscard]] std::optional<std::filesystem::path> find(const Recipe& recipe) const;
  // A new directory for one compilation. The caller removes it.
  [[nodiscard]] Result<std::filesystem::path> make_workspace() const;
  // Moves an object in from a workspace. `inputs` are the files that the compiler read; if any was
  // written after `started`, the object is returned but will not be found again. No path that this
  // returns ever holds other contents.
  [[nodiscard]] Result<std::filesystem::path> add(const Recipe& recipe,
                                                  const std::filesystem::path& object,
                                                  std::span<const std::string> inputs,
                                                  std::filesystem::file_time_type started) const;

 private:
  explicit ObjectCache(std::filesystem::path directory) : directory_(std::move(directory)) {}

  [[nodiscard]] std::filesystem::path inputs_path(const Recipe& recipe) const;
  [[nodiscard]] std::filesystem::path object_path(const Recipe& recipe,
                                                  std::span<const std::string> inputs) const;

  std::filesystem::path directory_;
};

// The prerequisites in a rule that `-MD` wrote.
[[nodiscard]] std::vector<std::string> parse_dependencies(std::string_view rule);

}  // namespace lockstep::conformance
