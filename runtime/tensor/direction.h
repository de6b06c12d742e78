#pragma once

#include <cstdint>
#include <string_view>

namespace lockstep {

// What a run does with a tensor around the tasks. The values are wire codes.
enum class Direction : std::uint8_t {
  kIn,     // Staged, never written.
  kOut,    // Not staged; tasks must write all of it; copied back.
  kInOut,  // Staged and copied back.
  kTemp,   // Allocated by the runtime, and never seen by the caller.
};

// What one task does with a view. The values are wire codes.
enum class Access : std::uint8_t {
  kRead = 1,
  // Promises to write every element.
  kWrite = 2,
  kReadWrite = 3,
  // Only adds to elements, atomically, so reductions need no order among themselves.
  kReduce = 4,
};

constexpr bool is_staged(Direction direction) {
  return direction == Direction::kIn || direction == Direction::kInOut;
}
constexpr bool is_returned(Direction direction) {
  return direction == Direction::kOut || direction == Direction::kInOut;
}
constexpr bool reads(Access access) { return access != Access::kWrite; }
constexpr bool writes(Access access) { return access != Access::kRead; }
constexpr bool allows(Access declared, Access needed) {
  return declared == needed || declared == Access::kReadWrite;
}

// As program files spell it.
constexpr std::string_view name_of(Direction direction) {
  switch (direction) {
    case Direction::kIn: return "in";
    case Direction::kOut: return "out";
    case Direction::kInOut: return "inout";
    case Direction::kTemp: break;
  }
  return "temp";
}

constexpr std::string_view name_of(Access access) {
  if (access == Access::kReadWrite) return "inout";
  if (access == Access::kReduce) return "reduction";
  return access == Access::kRead ? "input" : "output";
}

}  // namespace lockstep
