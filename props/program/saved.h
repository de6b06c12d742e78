// Keeps a failing program, for a report that says how to run it again.
#pragma once

#include <filesystem>
#include <string>

#include "props/program/program.h"

namespace lockstep::props {

struct SavedProgram {
  // Absolute.
  std::filesystem::path path;
  // Lines for a report: the program if it is short, or all of it and why it could not be saved.
  std::string shown;
};

// The file is named by `claim` and by its contents. The directory is made if need be.
[[nodiscard]] SavedProgram save_program(const Program& program,
                                        const std::filesystem::path& directory,
                                        std::string_view claim);

// The text as one word of a shell command.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace lockstep::props
