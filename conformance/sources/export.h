// Writes a program as sources for the reference, so that a case can be carried to other runtimes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

// The orchestration is straight-line code, and its edges are found element by element.
inline constexpr std::uint64_t kMostExportedTasks = 20'000;
inline constexpr std::uint64_t kMostExportedElements = std::uint64_t{1} << 22;

struct ExportedFile {
  std::string name;
  std::string text;
};

struct Exported {
  // The first is program.json, which names the others and has the program's tensors.
  std::vector<ExportedFile> files;
  // As OrchestrationText's.
  std::uint64_t completed;
};

// A program that no chip runs gets the interpreter's refusal, and one past the limits
// kInvalidProgram.
[[nodiscard]] Result<Exported> export_program(const props::Program& program, bool keeps_graphs);

// Makes the directory if need be. It refuses, writing nothing, to replace a file that an export did
// not write. Fails with kIoError.
[[nodiscard]] Status save(const Exported& exported, const std::filesystem::path& directory);

}  // namespace lockstep::conformance
