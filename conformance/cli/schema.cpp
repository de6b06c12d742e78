#include "conformance/cli/subcommands.h"

namespace lockstep::conformance {

Reply schema_command() {
  // CMake makes a string of docs/program.schema.json.
  return {
#include "program_schema.inc"
  };
}

}  // namespace lockstep::conformance
