// `lockstep run --save`.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "props/reference/interpreter.h"

namespace lockstep::conformance {

// A path directly inside `folder` for each OUT and INOUT tensor, in order. No two are the same,
// even on a file system that ignores the case of ASCII letters.
[[nodiscard]] std::vector<std::filesystem::path> output_paths(const props::Program& program,
                                                              const std::filesystem::path& folder);

// Writes a .npy file to each of those paths, and makes the folder if need be. If one cannot be
// written, none is replaced.
[[nodiscard]] Status save_outputs(const props::Program& program,
                                  std::span<const props::Output> outputs,
                                  std::span<const std::filesystem::path> paths);

}  // namespace lockstep::conformance
