#include "conformance/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace lockstep::conformance {
namespace {

enum class Colour : char { kRed = '1', kGreen = '2', kYellow = '3', kCyan = '6' };

// At the start of a line.
constexpr auto kVerdictColours =
    std::to_array<std::pair<std::string_view, Colour>>({{"error[", Colour::kRed},
                                                        {"FAIL ", Colour::kRed},
                                                        {"Not in parity ", Colour::kRed},
                                                        {"ok ", Colour::kGreen},
                                                        {"In parity ", Colour::kGreen},
                                                        {"warning[", Colour::kYellow},
                                                        {"skip ", Colour::kYellow},
                                                        {"note[", Colour::kCyan}});

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && variable("TERM") != "dumb"; }

std::string coloured_for(int descriptor, std::string text) {
  if (!is_terminal(descriptor) || !variable("NO_COLOR").empty()) return text;
  std::string coloured;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
    for (const auto& [start, colour] : kVerdictColours) {
      if (!line.starts_with(start)) continue;
      const std::size_t length = start.ends_with('[') ? line.find(']') + 1 : start.size() - 1;
      coloured +=
          fmt::format("\x1b[1;3{}m{}\x1b[0m", static_cast<char>(colour), line.substr(0, length));
      line.remove_prefix(length);
      break;
    }
    coloured += line;
  }
  return coloured;
}

}  // namespace lockstep::conformance
