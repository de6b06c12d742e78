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
inline constexpr std::size_t kMaxGraphNameBytes = 1024;
// These are judged when the task is submitted.
inline constexpr std::int64_t kMaxTaskBlocks = std::int64_t{1} << 24;
inline constexpr std::size_t kMaxTensorsOfTask = 32;  // Of a dummy or an allocation.
inline constexpr std::size_t kMaxGraphArgs = 128;
inline constexpr std::size_t kMaxGraphScalars = 64;
inline constexpr std::size_t kMaxCallDepth = 64;
// Over all calls, at every depth.
inline constexpr std::uint64_t kMaxExpandedTasks = std::uint64_t{1} << 26;

}  // namespace lockstep::props
