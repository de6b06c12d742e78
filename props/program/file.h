#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "runtime/base/error.h"

namespace lockstep::props {

// The start of a file or pipe: all of it, or its first `most` bytes. Fails with kIoError.
[[nodiscard]] Result<std::string> read_file(const std::filesystem::path& path, std::size_t most);

// Replaces a file in one step, so that a failure (kIoError) leaves the old one and no part of the
// new. A pipe or device is written in place.
[[nodiscard]] Status write_file(const std::filesystem::path& path,
                                std::span<const std::byte> bytes);

}  // namespace lockstep::props
