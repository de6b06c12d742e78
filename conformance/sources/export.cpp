#include "conformance/sources/export.h"

#include <fmt/core.h>

#include "conformance/sources/orchestration_writer.h"
#include "props/program/call_sizes.h"
#include "props/program/file.h"
#include "props/program/limits.h"
#include "props/program/writer.h"
#include "props/reference/expansion.h"
#include "props/reference/interpreter.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

// Every exported file starts with it.
constexpr std::string_view kMark = "// Written by `lockstep export`";

constexpr auto kFixedFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "exported_files.inc"
});

// The ids are those of submission.h.
constexpr std::string_view kSourceKeys = R"(  "orchestration": {"source": "orchestration.cpp"},
  "kernels": [
    {"id": 0, "source": "one_tensor.cpp", "core": "aic"},
    {"id": 1, "source": "one_tensor.cpp", "core": "aiv"},
    {"id": 2, "source": "two_tensors.cpp", "core": "aiv"},
    {"id": 3, "source": "three_tensors.cpp", "core": "aic"},
    {"id": 4, "source": "three_tensors.cpp", "core": "aiv"}
  ],
)";

Status check_runs_somewhere(const props::Program& program) {
  std::optional<Error> refusal;
  for (const Arch* arch : architectures()) {
    const props::Verdict verdict = props::interpret(program, *arch);
    if (verdict) return {};
    refusal = verdict.error().error;
  }
  return std::unexpected(*refusal);
}

// The other checks take time and memory for every node, so far too many are refused before them.
// A program past the limits of calls is left to get its own refusal.
Status check_rough_size(const props::Program& program) {
  const props::CallSize size = props::CallSizes(program.graphs).of(program);
  // This count includes the calls above each task.
  const bool may_fit = size.tasks <= kMostExportedTasks * (size.depth + 1);
  if (may_fit || size.end != props::CallSize::End::kReached ||
      size.tasks > props::kMaxExpandedTasks)
    return {};
  return fail(
      ErrorCode::kInvalidProgram,
      fmt::format("it has {} tasks and nodes; an export takes {}", size.tasks, kMostExportedTasks));
}

Status check_size(const props::Program& program) {
  const props::Expansion expansion = props::expand(program);
  std::uint64_t tasks = 0;
  for_each_leaf(expansion.root, [&tasks](const props::Node&) { ++tasks; });
  std::uint64_t elements = 0;
  for (const props::Tensor* buffer : expansion.buffers)
    elements += props::element_count(buffer->shape);
  if (tasks <= kMostExportedTasks && elements <= kMostExportedElements) return {};
  return fail(ErrorCode::kInvalidProgram,
              fmt::format("it has {} tasks and nodes and {} elements; an export takes {} and {}",
                          tasks, elements, kMostExportedTasks, kMostExportedElements));
}

std::string program_file(const props::Program& program) {
  props::Program arguments;
  for (const props::Tensor& tensor : program.tensors) {
    if (tensor.direction != Direction::kTemp)
      arguments.root.tensors.push_back(arguments.add_tensor(tensor));
  }
  return program_text(arguments).insert(std::string_view("{\n").size(), kSourceKeys);
}

}  // namespace

Result<Exported> export_program(const props::Program& program, bool keeps_graphs) {
  LOCKSTEP_TRY(check_rough_size(program));
  LOCKSTEP_TRY(check_runs_somewhere(program));
  LOCKSTEP_TRY(check_size(program));
  Result<OrchestrationText> orchestration = write_orchestration(program, keeps_graphs);
  LOCKSTEP_TRY(orchestration);
  Exported exported{{{"program.json", program_file(program)},
                     {"orchestration.cpp", std::move(orchestration->source)}},
                    orchestration->completed};
  for (const auto& [name, text] : kFixedFiles)
    exported.files.push_back({std::string(name), std::string(text)});
  return exported;
}

Status save(const Exported& exported, const std::filesystem::path& directory) {
  // The program file is plain JSON, for other tools' sake, so it is known by its first lines.
  const std::string program_start = "{\n" + std::string(kSourceKeys);
  for (const ExportedFile& file : exported.files) {
    const Result<std::string> old = props::read_file(directory / file.name, program_start.size());
    if (!old || old->starts_with(kMark) || *old == program_start) continue;
    return fail(
        ErrorCode::kIoError,
        fmt::format("{} is not from an export, and would be replaced; choose another directory",
                    in_quotes((directory / file.name).native())));
  }
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(directory, reported_by_the_write);
  props::FileBatch batch;
  for (const ExportedFile& file : exported.files) {
    LOCKSTEP_TRY(batch.add(directory / file.name, std::as_bytes(std::span(file.text))));
  }
  return batch.commit();
}

}  // namespace lockstep::conformance
