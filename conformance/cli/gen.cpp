#include <fmt/core.h>

#include "conformance/cli/subcommands.h"
#include "props/generate/generator.h"
#include "props/program/writer.h"

namespace lockstep::conformance {

Reply gen_command(const Arguments& arguments) {
  props::Choices choices(arguments.run.seed.value_or(1));
  const props::Generated generated = generate_case(
      choices, {arguments.plant_mistake ? props::Mistakes::kOne : props::Mistakes::kNone});
  if (const auto& mistake = generated.mistake) {
    note(fmt::format("planted {}: {}\n", mistake_name(mistake->kind),
                     mistake->expected ? name_of(*mistake->expected) : "it may be harmless"));
  }
  // A program file is one JSON object already, and would refuse an "ok" key.
  return {program_text(generated.program)};
}

}  // namespace lockstep::conformance
