#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "runtime/base/error.h"

namespace lockstep::props {

// The start of a file or pipe: all of it, or its first `most` bytes. Fails with kIoError.
[[nodiscard]] Result<std::string> read_file(const std::filesystem::path& path, std::size_t most);

}  // namespace lockstep::props
