#include "fuzz/program/target.h"

#include "props/generate/generator.h"
#include "props/oracles/finding.h"
#include "props/program/reader.h"
#include "props/program/writer.h"

namespace lockstep::fuzz {

ProgramCase program_case(Input input) {
  props::Choices choices(input);
  const std::uint64_t seed = choices.below(1 << 16);
  return {props::generate_program(choices, {.mistakes = props::Mistakes::kSometimes}), seed};
}

Complaint examine_program(Input input, const std::filesystem::path& findings) {
  auto [program, seed] = program_case(input);
  // A new rig, so that no earlier input has a say.
  props::Rig rig({.threads = std::nullopt});
  std::optional<props::Mismatch> mismatch = rig.examine(program, seed);
  if (!mismatch) return std::nullopt;
  return props::report_finding(
      props::shrink_finding(rig, {std::move(program), seed, std::move(*mismatch)}), findings);
}

Complaint examine_program_file(Input input) {
  const Result<props::Program> program =
      props::parse_program({records_at<const char>(input.data()), input.size()});
  if (!program) {
    if (program.error().code == ErrorCode::kInvalidProgram) return std::nullopt;
    return "a file was refused with " + to_string(program.error());
  }
  const std::string text = props::program_text(*program);
  const Result<props::Program> again = props::parse_program(text);
  if (!again) return "the reader gives " + to_string(again.error()) + " for the writer's\n" + text;
  if (*again != *program) return "the program changes when it is written as\n" + text;
  return std::nullopt;
}

}  // namespace lockstep::fuzz
