#include <fmt/core.h>

#include "conformance/cli/diagnostic_files.h"
#include "conformance/cli/loaded_program.h"
#include "conformance/cli/paths.h"
#include "conformance/cli/ring_use.h"
#include "conformance/cli/saved_outputs.h"
#include "conformance/cli/subcommands.h"
#include "props/program/writer.h"
#include "props/run/host_tensors.h"
#include "runtime/base/random.h"

namespace lockstep::conformance {
namespace {

std::string abbreviated_elements(DType dtype, std::span<const std::byte> bytes) {
  constexpr std::size_t kMostShownInFull = 64;
  constexpr std::size_t kShownAtEachEnd = 8;
  const std::size_t elements = bytes.size() / element_bytes(dtype);
  if (elements <= kMostShownInFull) return props::elements_text(dtype, bytes);
  const std::size_t end_bytes = kShownAtEachEnd * element_bytes(dtype);
  std::string head = props::elements_text(dtype, bytes.first(end_bytes));
  head.pop_back();
  return fmt::format("{}, ... {} more ..., {}", head, elements - 2 * kShownAtEachEnd,
                     props::elements_text(dtype, bytes.last(end_bytes)).substr(1));
}

std::string outcome_text(const props::Program& program, const props::Outcome& outcome) {
  std::string text = fmt::format("completed: {}\n", outcome.completed);
  for (const props::Output& output : outcome.outputs) {
    const props::Tensor& tensor = program.tensor(output.tensor);
    text += fmt::format("{} {}{} = {}\n", in_quotes(tensor.name), name_of(tensor.dtype),
                        to_string(props::to_dims(tensor.shape)),
                        abbreviated_elements(tensor.dtype, output.bytes));
  }
  return text;
}

std::string outcome_json(const props::Program& program, const props::Outcome& outcome,
                         const RingUse* rings, std::span<const std::filesystem::path> saved) {
  JsonObject tensors;
  JsonObject files;
  for (std::size_t index = 0; index < outcome.outputs.size(); ++index) {
    const props::Output& output = outcome.outputs[index];
    const props::Tensor& tensor = program.tensor(output.tensor);
    if (!saved.empty()) files.text(tensor.name, saved[index].native());
    tensors.json(tensor.name, props::elements_text(tensor.dtype, output.bytes));
  }
  JsonObject object = verdict_json();
  object.number("completed", outcome.completed).json("tensors", tensors.str());
  if (!saved.empty()) object.json("files", files.str());
  if (rings != nullptr) object.json("rings", ring_use_json(*rings));
  return object.line();
}

}  // namespace

Result<Reply> run_command(const Arguments& arguments, const props::Program& program,
                          LoadedProgram& loaded) {
  RunOptions options = arguments.run;
  options.poison = Random(options.seed.value_or(0)).next();
  std::vector<std::filesystem::path> saved;
  if (!arguments.saved_outputs.empty()) {
    saved = output_paths(program, arguments.saved_outputs);
    LOCKSTEP_TRY(check_output_paths(arguments, saved));
  }

  const Result<RunReport> report =
      loaded.run(options, [&](Worker& worker, const RunArgs& args, const Orchestrate& orchestrate) {
        return run_with_diagnostics(arguments, worker, args, orchestrate, options);
      });
  LOCKSTEP_TRY(report);
  const props::Outcome outcome{report->completed, loaded.outputs()};
  LOCKSTEP_TRY(save_outputs(program, outcome.outputs, saved));
  const RingUse* rings = options.runtime == Runtime::kStreaming ? &report->rings : nullptr;
  if (arguments.json) return Reply{outcome_json(program, outcome, rings, saved)};
  std::string text = outcome_text(program, outcome);
  for (const std::filesystem::path& path : saved)
    text += fmt::format("wrote {}\n", in_quotes(path.native()));
  return Reply{text + (rings != nullptr ? ring_use_text(*rings) : "")};
}

}  // namespace lockstep::conformance
