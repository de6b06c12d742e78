// Writes program files and results. Any thread may call.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "props/program/program.h"

namespace lockstep::props {

// A program file with one tensor or task on each line, which parse_program reads back as an equal
// Program.
[[nodiscard]] std::string program_text(const Program& program);

// One graph's object in such a file.
[[nodiscard]] std::string graph_text(const Body& graph);

// A flat JSON list, such as `[1.0, 0.25, "inf"]`. Every number is exact; values that JSON lacks are
// the strings "inf", "-inf" and "nan".
[[nodiscard]] std::string elements_text(DType dtype, std::span<const std::byte> bytes);

}  // namespace lockstep::props
