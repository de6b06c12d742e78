// The program files on which the lockstep command is timed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/bench/task_lists.h"

namespace lockstep::bench {

struct ProgramFile {
  std::string path;
  // What `lockstep run --json` must print, without spaces and newlines.
  std::string expected;

  // Throws unless `output` is that.
  void verify(std::string output) const;
};

// A file of the corpus, and the one that holds its result.
[[nodiscard]] ProgramFile corpus_program(const std::string& program, const std::string& expected);

// These write a file into the folder. In the first, each task adds its cells.
[[nodiscard]] ProgramFile write_cell_program(const std::filesystem::path& folder,
                                             const TaskList& cells);
// The same for the stencil, from C++ sources.
[[nodiscard]] ProgramFile write_stencil_sources(const std::filesystem::path& folder,
                                                const TaskList& stencil);
// A product of matrices of 1024 square, in 128 tasks on tiles of 256.
[[nodiscard]] ProgramFile write_tiled_product(const std::filesystem::path& folder);
// 20 tasks of 48 blocks, which each add 16 MiB to a sum. Checking costs most for such kernels.
[[nodiscard]] ProgramFile write_long_sums(const std::filesystem::path& folder);

}  // namespace lockstep::bench
