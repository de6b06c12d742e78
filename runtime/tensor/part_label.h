// How some elements of a tensor are named in messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/tensor/layout.h"

namespace lockstep {

// `element [1, 2] of "c"`, `6 elements of "c", the first at [0, 0]` or `an empty view of "c"`.
// `name` is `"c"`, and `first` a row-major position in `whole`.
[[nodiscard]] std::string describe_part(std::string_view name, const Layout& whole,
                                        std::uint64_t count, std::uint32_t first);

}  // namespace lockstep
