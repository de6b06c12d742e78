// The only ways in which a program may give different results on different chips. The parity oracle
// and docs/parity.md both come from this table.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "props/program/program.h"

namespace lockstep::props {

struct AllowedDifference {
  std::string_view name;
  // The programs for which `applies` holds, in words.
  std::string_view programs;
  std::string_view hardware_reason;
  bool (*applies)(const Program& program);
};

[[nodiscard]] std::span<const AllowedDifference> allowed_differences();

// The first row that applies. Without one, the chips must agree in everything.
[[nodiscard]] std::optional<std::size_t> find_allowed_difference(const Program& program);

[[nodiscard]] std::string allowed_differences_markdown();

}  // namespace lockstep::props
