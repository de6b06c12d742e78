// The limits of a program file. docs/program-files.md states them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::props {

inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxScopeDepth = 64;
// A scope costs three levels: its step, its object and its list of tasks.
inline constexpr std::size_t kMaxJsonDepth = 256;
inline constexpr std::size_t kMaxTensorRank = 5;
// A dimension of 0 counts as 1 here, so that no stride can overflow.
inline constexpr std::uint64_t kMaxTensorBytes = std::uint64_t{4} << 30;
inline constexpr std::uint64_t kMaxProgramBytes = std::uint64_t{16} << 30;
// Judged when the task is submitted.
inline constexpr std::int64_t kMaxTaskBlocks = std::int64_t{1} << 24;

}  // namespace lockstep::props
