// The mistakes that authors make, planted one at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "props/generate/choices.h"
#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::props {

enum class MistakeKind : std::uint8_t {
  kInOutAsOut,
  kInOutAsIn,
  kOutAsIn,
  kInAsOut,
  kDroppedTempFill,
  kDroppedInitialiser,
  kEnlargedOutput,
  kUseAfterScope,
  kViewOutOfBounds,
  kMalformedView,
  kBadOverlap,
  kMisfit,
  kMalformedTask,
  kWrongTensors,  // Often several faults in one task, which tests the order of verdicts.
  kUnknownKernel,
};
inline constexpr std::uint8_t kMistakeKindCount = 15;

// For example "inout-as-out".
[[nodiscard]] std::string_view mistake_name(MistakeKind kind);

struct PlantedMistake {
  MistakeKind kind;
  // Empty for kDroppedInitialiser and kWrongTensors, which may even leave the program valid.
  std::optional<ErrorCode> expected;
};

// `program` must be valid and generated; it stays well formed.
PlantedMistake plant_mistake(Program& program, Choices& choices);

}  // namespace lockstep::props
