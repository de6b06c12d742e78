#include "props/program/file.h"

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

}  // namespace lockstep::props
