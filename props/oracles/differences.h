// The only ways in which a program may give different results on different chips or runtimes. The
// parity oracle and docs/parity.md both come from this table.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "props/program/program.h"

namespace lockstep::props {

struct AllowedDifference {
  std::string_view name;
  // The programs that it concerns, in words.
  std::string_view programs;
  std::string_view hardware_reason;
  // Null for a difference between the runtimes, where the interpreter and RingModel decide.
  bool (*applies)(const Program& program);
};

[[nodiscard]] std::span<const AllowedDifference> allowed_differences();

inline constexpr std::size_t kLateElementAccessRow = 2;
inline constexpr std::size_t kRingExhaustionRow = 3;

// The first row that lets the chips differ. Without one, the chips must agree in everything.
[[nodiscard]] std::optional<std::size_t> find_allowed_difference(const Program& program);

[[nodiscard]] std::string allowed_differences_markdown();

}  // namespace lockstep::props
