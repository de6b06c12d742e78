#pragma once

#include <filesystem>
#include <span>

#include "conformance/cli/arguments.h"

namespace lockstep::conformance {

// Fails with kInvalidArgument if a file that the flags name, or one of `more`, would replace an
// input or another output.
[[nodiscard]] Status check_output_paths(const Arguments& arguments,
                                        std::span<const std::filesystem::path> more = {});

}  // namespace lockstep::conformance
