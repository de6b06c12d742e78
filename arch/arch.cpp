// The list of chips, and nothing else, so that a test can link a list of its own in its place.
#include "arch/arch.h"

#include <algorithm>
#include <array>

#include "arch/a2a3/a2a3.h"
#include "arch/a5/a5.h"
#include "arch/limits.h"

namespace lockstep {
namespace {

constexpr std::array kArchitectures{&kA2a3, &kA5};
static_assert(std::ranges::all_of(kArchitectures, is_within_limits));

}  // namespace

std::span<const Arch* const> architectures() { return kArchitectures; }

}  // namespace lockstep
