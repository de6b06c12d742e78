// Every file that the harness and the command read or write goes through here. Any thread may call.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/error.h"

namespace lockstep::props {

// The start of a file or pipe: all of it, or its first `most` bytes. Fails with kIoError.
[[nodiscard]] Result<std::string> read_file(const std::filesystem::path& path, std::size_t most);

// Replaces a file in one step, so that a failure (kIoError) leaves the old one and no part of the
// new. The file keeps its permissions, and a link to it stays one. A pipe, a device or the file
// behind standard output is written in place.
[[nodiscard]] Status write_file(const std::filesystem::path& path,
                                std::span<const std::byte> bytes);

// Contents that are too large to be worth holding at once hand their pieces to a sink.
using TextSink = std::function<void(std::string_view piece)>;
using PiecewiseText = std::function<void(const TextSink& sink)>;

// Files that belong together, each written as by write_file: none is replaced until all are on the
// disk. For one thread.
class FileBatch {
 public:
  FileBatch() = default;
  FileBatch(const FileBatch&) = delete;
  FileBatch& operator=(const FileBatch&) = delete;
  // Removes what was not committed.
  ~FileBatch();

  [[nodiscard]] Status add(const std::filesystem::path& path, std::span<const std::byte> bytes);
  [[nodiscard]] Status add_in_pieces(const std::filesystem::path& path,
                                     const PiecewiseText& contents);
  [[nodiscard]] Status commit();

 private:
  struct Draft {
    std::filesystem::path path;
    std::filesystem::path target;
  };

  std::vector<Draft> drafts_;
};

}  // namespace lockstep::props
