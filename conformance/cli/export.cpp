#include "conformance/sources/export.h"

#include <fmt/core.h>

#include "conformance/cli/subcommands.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {

Result<Reply> export_command(const Arguments& arguments, const props::Program& program) {
  const Result<Exported> exported = export_program(program, arguments.keeps_graphs);
  LOCKSTEP_TRY(exported);
  LOCKSTEP_TRY(save(*exported, arguments.output));
  const std::string file = std::filesystem::path(arguments.output) / exported->files.front().name;
  if (arguments.json) {
    return Reply{
        verdict_json().text("program", file).number("completed", exported->completed).line()};
  }
  return Reply{fmt::format("wrote {} and its sources, which complete {} tasks\n", in_quotes(file),
                           exported->completed)};
}

}  // namespace lockstep::conformance
