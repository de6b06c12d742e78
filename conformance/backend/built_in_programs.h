#pragma once

#include <span>
#include <string_view>

#include "conformance/parity/report.h"

namespace lockstep::conformance {

struct BuiltInProgram {
  CaseKind kind;
  std::string_view name;
  std::string_view text;
};

// The program files of corpus/scenes/ and corpus/examples/, as they were at build time.
[[nodiscard]] std::span<const BuiltInProgram> built_in_programs();

}  // namespace lockstep::conformance
