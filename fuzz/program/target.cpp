#include "fuzz/program/target.h"

#include "props/oracles/rig.h"
#include "props/program/reader.h"
#include "props/program/writer.h"
#include "props/search/search.h"

namespace lockstep::fuzz {

Complaint examine_program(Input input, const std::filesystem::path& findings) {
  // A new rig, so that no earlier input has a say.
  props::Rig rig;
  std::optional<props::Mismatch> mismatch = rig.examine(props::trial_from_bytes(input));
  if (!mismatch) return std::nullopt;
  // Well within libFuzzer's limit on the time of one input.
  constexpr props::Seconds kShrinkingTime{5};
  return props::report_finding(
      props::shrink_finding({rig.recent_case(), *std::move(mismatch)}, kShrinkingTime), findings);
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
