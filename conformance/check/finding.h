// What the checker reports. Plain values, which own all that they hold.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/base/memory.h"

namespace lockstep::conformance {

// Scripts match these, so a spelling never changes. A refusal or failure of the runtime keeps the
// name of its ErrorCode, and so do the findings that mean the same.
namespace codes {
inline constexpr std::string_view kRace = "race";
inline constexpr std::string_view kBlockRace = "block-race";
inline constexpr std::string_view kStrayWrite = "stray-write";
inline constexpr std::string_view kStrayRead = "stray-read";
inline constexpr std::string_view kUnstableGraph = "unstable-graph";
inline constexpr std::string_view kPortableOrder = "portable-order";
inline constexpr std::string_view kPortableCacheLine = "portable-cache-line";
inline constexpr std::string_view kPortableLimit = "portable-limit";
inline constexpr std::string_view kPortableLaunch = "portable-launch";
inline constexpr std::string_view kNotChecked = "not-checked";
}  // namespace codes

enum class Severity : std::uint8_t {
  kError,
  // Right here, and wrong on the reference runtime or on hardware.
  kWarning,
  // Worth knowing, and no reason to fail.
  kNote,
};

// "error", "warning" or "note".
[[nodiscard]] std::string_view name_of(Severity severity);

struct SourceLine {
  // Empty, and 0, where it is not known.
  std::string file;
  std::uint32_t line = 0;

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

// One task's part in a finding.
struct FindingAccess {
  // For example "write" or "read".
  std::string role;
  // Numbered as BlockEvent::task is, in CheckReport::build. kNoIndex if there is no build.
  std::uint32_t task = kNoIndex;
  // Submission numbers: the task of the top level, then the node of its graph, and so on down.
  std::vector<std::uint32_t> path;
  // `task 3 (graph "step"): node 1 "softmax" (kernel "exp", attention.cpp:31)`.
  std::string description;
  SourceLine source;
  // Among the task's tensors. A predicate's operand comes after the last.
  std::optional<std::uint32_t> argument;

  friend bool operator==(const FindingAccess&, const FindingAccess&) = default;
};

// Some elements of one tensor, by row-major position. A stray access may lie outside the tensor.
struct FindingElements {
  std::string tensor;
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::uint64_t count = 0;
  // `6 elements of "c", from [0, 1] to [1, 3]`.
  std::string description;

  friend bool operator==(const FindingElements&, const FindingElements&) = default;
};

// One cause. Where it occurs several times, the details are those of the first in submission order.
struct Finding {
  std::string code;
  Severity severity = Severity::kError;
  std::string message;
  // The task that is most likely at fault comes last.
  std::vector<FindingAccess> accesses;
  std::optional<FindingElements> elements;
  // Empty if the message holds it, as the runtime's own do.
  std::string remedy;
  std::uint64_t count = 1;
  // For a race: a seed under which its tasks run in the wrong order, if the search met one.
  std::optional<std::uint64_t> seed;
  // Whether the run's results under that seed differ from those with the tasks in order.
  bool seed_changes_results = false;

  // A refusal or failure of the runtime, with the task that its message starts with.
  [[nodiscard]] static Finding of(const Error& error);

  friend bool operator==(const Finding&, const Finding&) = default;
};

// `error[race]: ...`, with indented details. Ends with a newline.
[[nodiscard]] std::string to_string(const Finding& finding);
std::ostream& operator<<(std::ostream& stream, const Finding& finding);

}  // namespace lockstep::conformance
