// Keeps a failing program, for a report that says how to run it again.
#pragma once

#include <filesystem>
#include <string>

#include "props/program/program.h"

namespace lockstep::props {

// A report leaves out a longer program or case, once that is saved.
inline constexpr std::size_t kMostBytesShown = 4000;

// An absolute path in `directory`, which is made if need be. The name follows from the other two.
[[nodiscard]] std::filesystem::path path_for_finding(const std::filesystem::path& directory,
                                                     std::string_view claim,
                                                     std::string_view contents);

struct SavedProgram {
  // Absolute.
  std::filesystem::path path;
  // Lines for a report: the program if it is short, or all of it and why it could not be saved.
  std::string shown;
};

// Writes it to path_for_finding().
[[nodiscard]] SavedProgram save_program(const Program& program,
                                        const std::filesystem::path& directory,
                                        std::string_view claim);

// The text as one word of a shell command.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace lockstep::props
