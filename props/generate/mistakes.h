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
  kAliasedCall,
  kMisfitCallScalar,  // In a call whose Definition was recorded with a good one.
  kMalformedCall,
  kEndlessCall,  // Recursion, or calls nested too deep.
  kWidePredicate,
  kTooWideGroup,
  kFalseInitialiser,  // A predicated or dummy task is taken to initialise.
  kScopeInManual,
  kLateElementAccess,
  kBadElementAccess,
  kUnsatisfiedAwait,
  kUnknownKernel,
};
inline constexpr std::uint8_t kMistakeKindCount = 26;

// For example "inout-as-out".
[[nodiscard]] std::string_view mistake_name(MistakeKind kind);

struct PlantedMistake {
  MistakeKind kind;
  // On the default chip. Empty for the kinds that may give any code, or leave the program valid.
  std::optional<ErrorCode> expected;
};

// `program` must be valid and generated; it stays well formed and free of races.
PlantedMistake plant_mistake(Program& program, Choices& choices);

}  // namespace lockstep::props
