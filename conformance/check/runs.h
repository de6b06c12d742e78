// Sets of elements as sorted runs, and the memory that they select.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/packet/format.h"

namespace lockstep::conformance {

struct Run {
  std::int64_t begin;
  std::int64_t end;

  friend bool operator==(const Run&, const Run&) = default;
};

// In rising order, with none empty and no two touching, unless a comment says otherwise.
using Runs = std::vector<Run>;

// For a run that starts no earlier than the last.
inline void append(Runs& runs, Run run) {
  if (run.begin >= run.end) return;
  if (runs.empty() || run.begin > runs.back().end)
    runs.push_back(run);
  else if (run.end > runs.back().end)
    runs.back().end = run.end;
}

// Both leave the runs for normalise().
void add_view(Runs& runs, const LayoutRecord& view, std::int64_t offset);
inline void add_all(Runs& runs, const Runs& more) {
  runs.insert(runs.end(), more.begin(), more.end());
}
void normalise(Runs& runs);

// Replaces `result`, which is neither operand, and keeps its storage.
void subtract(const Runs& from, const Runs& removed, Runs& result);
[[nodiscard]] Runs without(const Runs& from, const Runs& removed);
[[nodiscard]] Runs common(const Runs& left, const Runs& right);
[[nodiscard]] Runs either(Runs left, const Runs& right);
[[nodiscard]] Runs shifted(Runs runs, std::int64_t distance);
// The groups of `size` elements that the runs touch, by number. No run is negative.
[[nodiscard]] Runs coarsened(const Runs& runs, std::int64_t size);
[[nodiscard]] std::uint64_t count_of(const Runs& runs);

// Elements of 1, 2, 4 or 8 bytes, with element 0 at `origin`. It borrows the memory.
struct ElementArray {
  std::byte* origin = nullptr;
  std::int64_t width = 0;

  [[nodiscard]] std::byte* at(std::int64_t element) const { return origin + element * width; }

  void fill(const Runs& runs, std::uint64_t bits) const;
  void copy_from(const ElementArray& source, const Runs& runs) const;
  // Those of the runs' elements that do not hold the bits, or what the other array holds.
  [[nodiscard]] Runs differing(const Runs& runs, std::uint64_t bits) const;
  [[nodiscard]] Runs differing(const Runs& runs, const ElementArray& other) const;
};

}  // namespace lockstep::conformance
