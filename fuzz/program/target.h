// The targets that take whole programs. Any thread may call.
#pragma once

#include <filesystem>

#include "fuzz/support/target.h"
#include "props/program/program.h"

namespace lockstep::fuzz {

struct ProgramCase {
  props::Program program;
  std::uint64_t seed;
};

// What the generator makes of the input. Some programs have a mistake.
[[nodiscard]] ProgramCase program_case(Input input);

// Claims of program_case(input) all that props::Claim lists. A program that breaks a claim is
// shrunk and saved in `findings`, and the complaint says how to replay it with the `lockstep`
// command.
[[nodiscard]] Complaint examine_program(Input input, const std::filesystem::path& findings);

// Takes its input as a program file. Claims that it is refused as invalid-program, or else that
// writing and reading it again gives an equal program.
[[nodiscard]] Complaint examine_program_file(Input input);

}  // namespace lockstep::fuzz
