#pragma once

#include "conformance/check/check.h"
#include "runtime/pto/executable.h"

namespace lockstep::conformance {

// check() for loose declarations. Unwritten memory is judged by run_and_settle(), so that `check`
// and `run` agree, and `portable` adds what the reference would do wrongly with graph calls. The
// caller's tensors may get the results.
[[nodiscard]] CheckReport check_sources(pto::Executable& executable, CheckOptions options);

namespace codes {
inline constexpr std::string_view kPortableFrozenScalar = "portable-frozen-scalar";
inline constexpr std::string_view kPortableGraph = "portable-graph";
}  // namespace codes

}  // namespace lockstep::conformance
