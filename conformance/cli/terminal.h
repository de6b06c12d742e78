#pragma once

#include <string>
#include <string_view>

namespace lockstep::conformance {

// Whether the descriptor leads to a terminal that understands escape sequences.
[[nodiscard]] bool is_terminal(int descriptor);

// The text with its verdicts, such as `error[race]` and `FAIL`, in colour. It is unchanged unless
// the descriptor is such a terminal and NO_COLOR is unset or empty.
[[nodiscard]] std::string coloured_for(int descriptor, std::string text);

}  // namespace lockstep::conformance
