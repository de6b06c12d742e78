#pragma once

#include "conformance/backend/features.h"

namespace lockstep::conformance {

// A generated program that keeps to the features, and has no race. It has a planted mistake now and
// then, if they include refusals. Rarely, none is found, and the result needs other features.
[[nodiscard]] props::Program generate_within(const Features& features, std::uint64_t seed);

}  // namespace lockstep::conformance
