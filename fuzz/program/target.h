// The targets that take whole programs. Any thread may call.
#pragma once

#include <filesystem>

#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// Examines props::trial_from_bytes(input). A case that breaks a claim is shrunk and saved in
// `findings`, and the complaint says how to replay it with the `lockstep` command.
[[nodiscard]] Complaint examine_program(Input input, const std::filesystem::path& findings);

// Takes its input as a program file. Claims that it is refused as invalid-program, or else that
// writing and reading it again gives an equal program.
[[nodiscard]] Complaint examine_program_file(Input input);

}  // namespace lockstep::fuzz
