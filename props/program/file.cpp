#include "props/program/file.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "props/program/json.h"

namespace lockstep::props {

Result<std::string> read_file(const std::filesystem::path& path, std::size_t most) {
  constexpr std::size_t kChunkBytes = std::size_t{1} << 16;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  while (file && text.size() < most) {
    const std::size_t done = text.size();
    text.resize(std::min(most, done + kChunkBytes));
    file.read(&text[done], static_cast<std::streamsize>(text.size() - done));
    text.resize(done + static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad()) {
    const std::string cause = std::generic_category().message(errno);
    return fail(ErrorCode::kIoError, "cannot read " + json_string(path.string()) + ": " + cause);
  }
  return text;
}

Status write_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool in_place = fs::exists(path, error) && !fs::is_regular_file(path, error);
  // A link keeps pointing at the file.
  fs::path target = in_place ? path : fs::weakly_canonical(path, error);
  if (target.empty()) target = path;
  const fs::path draft = in_place ? target : fs::path(target) += ".part" + std::to_string(getpid());
  std::ofstream file(draft, std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()),
             static_cast<std::streamsize>(bytes.size()));
  file.close();
  error = file ? std::error_code() : std::error_code(errno, std::generic_category());
  if (file && !in_place) fs::rename(draft, target, error);
  if (file && !error) return {};
  const std::string cause = error.message();
  if (!in_place) fs::remove(draft, error);
  return fail(ErrorCode::kIoError, "cannot write " + json_string(path.string()) + ": " + cause);
}

}  // namespace lockstep::props
