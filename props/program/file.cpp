#include "props/program/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "props/program/json.h"
#include "runtime/base/scope_exit.h"

namespace lockstep::props {
namespace {

namespace fs = std::filesystem;

// An errno, or 0.
using Errno = int;

std::unexpected<Error> cannot(std::string_view verb, const fs::path& path, Errno cause) {
  return fail(ErrorCode::kIoError, fmt::format("cannot {} {}: {}", verb, json_string(path.native()),
                                               std::generic_category().message(cause)));
}

Errno write_whole(int file, const PiecewiseText& contents) {
  Errno cause = 0;
  try {
    contents([&](std::string_view piece) {
      while (cause == 0 && !piece.empty()) {
        const ssize_t written = write(file, piece.data(), piece.size());
        if (written < 0 && errno != EINTR) cause = errno;
        piece.remove_prefix(std::max<ssize_t>(written, 0));
      }
    });
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  return cause;
}

// A network file system may report a full disk only on closing.
Errno close_after(int file, Errno cause) { return close(file) == 0 || cause != 0 ? cause : errno; }

Errno write_in_place(int file, const PiecewiseText& contents) {
  return file < 0 ? errno : close_after(file, write_whole(file, contents));
}

bool is_open_as(int stream, const struct stat& file) {
  struct stat open{};
  return fstat(stream, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino;
}

// Even if no file is there yet.
fs::path end_of_links(fs::path path) {
  for (std::error_code no_link;;) {
    const fs::path next = fs::read_symlink(path, no_link);
    if (no_link) return path;
    path = path.parent_path() / next;
  }
}

// Where the file system allows it, the draft gets its name only once it is whole, so that a process
// which is killed meanwhile leaves nothing.
Errno write_draft(const fs::path& draft, const PiecewiseText& contents, const struct stat* old) {
  constexpr mode_t kBeforeUmask = 0666;
  const mode_t mode = old != nullptr ? old->st_mode & 0777 : kBeforeUmask;
  int file = open((draft.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  const std::string handle = fmt::format("/proc/self/fd/{}", file);
  const bool is_nameless = access(handle.c_str(), F_OK) == 0;
  if (!is_nameless) {
    if (file >= 0) close(file);
    file = open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (file < 0) return errno;
  }
  if (old != nullptr) fchmod(file, mode);
  Errno cause = write_whole(file, contents);
  if (cause == 0 && is_nameless &&
      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    cause = errno;
  }
  return close_after(file, cause);
}

}  // namespace

Result<std::string> read_file(const fs::path& path, std::size_t most) {
  constexpr std::size_t kChunkBytes = std::size_t{1} << 16;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return cannot("read", path, errno);
  const ScopeExit close_file([file] { close(file); });
  std::string text;
  if (struct stat info{}; fstat(file, &info) == 0 && S_ISREG(info.st_mode)) {
    text.reserve(std::min(most, static_cast<std::size_t>(info.st_size) + kChunkBytes));
  }
  while (text.size() < most) {
    const std::size_t done = text.size();
    text.resize(std::min(most, done + kChunkBytes));
    const ssize_t count = read(file, &text[done], text.size() - done);
    if (count < 0 && errno != EINTR) return cannot("read", path, errno);
    text.resize(done + std::max<ssize_t>(count, 0));
    if (count == 0) break;
  }
  return text;
}

Status write_file(const fs::path& path, std::span<const std::byte> bytes) {
  FileBatch batch;
  LOCKSTEP_TRY(batch.add(path, bytes));
  return batch.commit();
}

FileBatch::~FileBatch() {
  for (const Draft& draft : drafts_) unlink(draft.path.c_str());
}

Status FileBatch::add(const fs::path& path, std::span<const std::byte> bytes) {
  return add_in_pieces(path, [bytes](const TextSink& sink) {
    sink({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
}

Status FileBatch::add_in_pieces(const fs::path& path, const PiecewiseText& contents) {
  const auto outcome = [&](Errno cause) {
    return cause == 0 ? Status() : cannot("write", path, cause);
  };
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return outcome(errno);
  if (exists) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      if (is_open_as(stream, old)) return outcome(write_whole(stream, contents));
    }
    if (!S_ISREG(old.st_mode)) {
      return outcome(write_in_place(open(path.c_str(), O_WRONLY | O_CLOEXEC), contents));
    }
    // Renaming would replace even a file that is protected.
    if (access(path.c_str(), W_OK) != 0) return outcome(errno);
  }
  std::uint64_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) return outcome(errno);
  const fs::path target = end_of_links(path);
  drafts_.push_back({target.parent_path() / fmt::format(".lockstep-{:016x}.part", unique), target});
  const Errno cause = write_draft(drafts_.back().path, contents, exists ? &old : nullptr);
  if (cause != 0) {
    unlink(drafts_.back().path.c_str());
    drafts_.pop_back();
  }
  return outcome(cause);
}

Status FileBatch::commit() {
  for (; !drafts_.empty(); drafts_.pop_back()) {
    const auto& [draft, target] = drafts_.back();
    if (rename(draft.c_str(), target.c_str()) != 0) return cannot("write", target, errno);
  }
  return {};
}

}  // namespace lockstep::props
