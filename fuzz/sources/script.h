// What sources of the reference's style are to do. The modules carry it out through the headers of
// runtime/pto, and the model says what must come of it. They share only what is here.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/tensor/direction.h"
#include "runtime/tensor/dtype.h"

namespace lockstep::fuzz::sources {

using Sizes = std::vector<std::uint32_t>;

// The first argument of every run: 32-bit counters, which start at 0 and are each used once.
inline constexpr std::uint32_t kCounters = 16;

// A descriptor whose fields are set by hand. It may overlap itself, and need not be aligned.
struct Recast {
  DType dtype;
  std::uint32_t base_byte;
  std::uint32_t start;
  Sizes shape;
  Sizes strides;
};

struct ViewChange {
  enum class Kind : std::uint8_t { kSlice, kBox, kTranspose, kPermute, kReshape };

  Kind kind;
  // In the order of the method's parameters. A box has its shape, and then its offsets.
  Sizes numbers;
};

struct ScriptView {
  // Among the live ones: the run's arguments, and then the temporaries in order of allocation.
  std::uint32_t buffer = 0;
  std::optional<Recast> recast;
  std::vector<ViewChange> changes;
  bool manual_dep = false;
};

struct ScriptElement {
  ScriptView view;
  Sizes index;
};

struct Fresh {
  DType dtype;
  Sizes shape;
  std::optional<std::uint64_t> initial_bits;
  bool manual_dep = false;
};

enum class Tag : std::uint8_t { kInput, kOutput, kInOut, kNoDep };
// What the kernel really does, whatever the tag says.
enum class Use : std::uint8_t { kNothing, kRead, kWrite, kUpdate };

struct ScriptArgument {
  ScriptView view;
  // Takes the place of the view.
  std::optional<Fresh> fresh;
  Tag tag = Tag::kInput;
  Use use = Use::kNothing;
};

// In the order of PredicateOp, from 1.
enum class Test : std::uint8_t { kEqual, kNotEqual, kGreater, kLess, kAtLeast, kAtMost };

struct ScriptPredicate {
  ScriptElement element;
  Test test;
  std::int64_t target;
};

// The ids of the kernels. The waiting ones use pipes, and the bare one has no headers.
enum KernelNumber : std::int32_t {
  kAbsent = -1,
  kCube,
  kVector,
  kWaitingCube,
  kWaitingVector,
  kBare,
};

enum class Job : std::uint8_t {
  // Writes a hash of its scalars and all that it reads. Blocks and lanes take elements in turn.
  kHash,
  // Writes the bytes that it reads, over and over.
  kCopy,
  // These three are given only a counter. They add `amount` to it; or complete when it has reached
  // `amount`; or add 1 in each block, and spin until all have.
  kRaise,
  kAwait,
  kMeet,
  // The last block of these fails.
  kThrow,
  kThrowOther,
  kAwaitTooMuch,
  kAwaitNoCounter,
};

enum class CallScalar : std::uint8_t { kNone, kForwarded, kCopied, kDerived };

struct ScriptStep {
  enum class Kind : std::uint8_t {
    kKernels,
    kDummy,
    kAllocation,
    kScope,
    kCall,
    kGet,
    kSet,
    kPoll,
    kMistake,
  };

  Kind kind = Kind::kDummy;
  // Different for each step. It is also what a set writes, and which mistake is made.
  std::uint64_t salt = 0;
  std::vector<ScriptArgument> arguments;
  // Whether it names all earlier tasks of its body, even if its conflicts would be inferred.
  bool waits_for_all = false;
  // It writes what it tags INPUT, so it also precedes all later tasks.
  bool is_fence = false;

  Job job = Job::kHash;
  std::array<std::int32_t, 3> kernels{kAbsent, kAbsent, kAbsent};
  std::uint32_t blocks = 1;
  bool sync_start = false;
  bool early_resolve = false;
  std::optional<ScriptPredicate> predicate;
  // Scalars before the last, of a task or a call.
  std::uint32_t padding = 0;
  // A node's last scalar is the number of the repetition, or if derived that plus 1.
  CallScalar call_scalar = CallScalar::kNone;
  // The argument whose first byte the kernel also reads through an address passed as a scalar.
  std::optional<std::uint32_t> addressed;
  // A node that later repetitions leave out.
  bool only_at_first = false;

  // For the jobs on counters. A poll spins until the counter has reached `amount`.
  std::uint32_t counter = 0;
  std::uint32_t amount = 0;
  // Before it spins, a poll sets this counter to 1 through a pointer.
  std::optional<std::uint32_t> releases;

  // What a get gives is a scalar of all later tasks, until the next get.
  ScriptElement element;
  bool through_pointer = false;

  std::vector<ScriptStep> body;
  bool is_manual = false;
  std::uint32_t repeats = 1;
};

struct ScriptTensor {
  Direction direction;
  DType dtype;
  Sizes shape;
  std::vector<std::uint8_t> bytes;
};

struct Script {
  std::vector<ScriptTensor> tensors;
  std::vector<ScriptStep> steps;
  // What aicpu_orchestration_config asks for, beyond what the run is given.
  std::int32_t missing_arguments = 0;
};

struct ExpectedError {
  ErrorCode code;
  // The message has one of them.
  std::vector<std::string> phrases;
};

// The run's only scalar points to it.
struct Performance {
  const Script& script;
  // Called by a kernel that is about to throw.
  std::function<void()> before_throwing;
  // How the mistake that was made must be refused.
  std::optional<ExpectedError> mistake;
  // The first thing that the orchestration itself found wrong.
  std::string complaint;
};

// A task's scalars, which follow its tensors. A kernel finds them by the first.
enum ScalarSlot : std::uint8_t {
  kMarkSlot,
  kStepSlot,
  kPerformanceSlot,
  kFingerprintSlot,
  kAddressSlot,
  kGottenSlot,
  kFixedSlots,
};
inline constexpr std::uint64_t kMark = 0x4D41'524B'4D41'524B;

constexpr std::uint64_t fold(std::uint64_t digest, std::uint64_t value) {
  digest = (digest ^ value) * 0x9E37'79B9'7F4A'7C15 + 1;
  digest = (digest ^ digest >> 32) * 0xD6E8'FEB8'6659'FD93;
  return digest ^ digest >> 32;
}

// Who writes an element: its place among the task's blocks and lanes.
constexpr std::uint64_t signature(std::uint32_t block, std::uint32_t blocks, std::uint32_t lane) {
  return std::uint64_t{block} << 32 | blocks << 8 | lane;
}

inline std::vector<std::uint32_t> lanes_of(const ScriptStep& step) {
  std::vector<std::uint32_t> lanes;
  for (std::uint32_t lane = 0; lane < step.kernels.size(); ++lane) {
    if (step.kernels[lane] != kAbsent) lanes.push_back(lane);
  }
  return lanes;
}

}  // namespace lockstep::fuzz::sources
