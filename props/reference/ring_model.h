// How much of each ring a streamed program needs, worked out from its text alone. It shares no code
// with the rings. docs/streaming.md has the rules.
#pragma once

#include <optional>
#include <vector>

#include "props/program/program.h"
#include "runtime/execute/rings.h"

namespace lockstep::props {

class RingModel {
 public:
  // The program need not be valid. `made_by_kernels` flags the top level's temps that are allocated
  // by the first task to use them, and not when their scope opens; it may be empty.
  explicit RingModel(const Program& program, const std::vector<bool>& made_by_kernels = {});

  // No smaller slots or heap will do, and these always will. The two differ only in heaps, where a
  // graph makes several calls that may or may not share their temps' memory.
  [[nodiscard]] const RingSizes& least() const { return least_; }
  [[nodiscard]] const RingSizes& enough() const { return enough_; }
  // With these slots and heaps, nothing ever has to be reclaimed.
  [[nodiscard]] const RingSizes& total() const { return total_; }

  // Whether the orchestration reads or sets any element.
  [[nodiscard]] bool touches_elements() const { return touches_elements_; }
  // Its reads of elements that tasks may write: all, and those before the first request that
  // `sizes` may not meet. The second is empty if `sizes` are enough.
  [[nodiscard]] std::uint32_t waiting_reads() const { return waiting_reads_; }
  [[nodiscard]] std::optional<std::uint32_t> reads_before_shortage(const RingSizes& sizes) const;

 private:
  class Walk;

  RingSizes least_{};
  RingSizes enough_{};
  RingSizes total_{};
  bool touches_elements_ = false;
  std::uint32_t waiting_reads_ = 0;
  // What was enough up to each such read.
  std::vector<RingSizes> enough_at_read_;
};

// Whether `sizes` has at least the slots and heap of `wanted`, in every ring.
[[nodiscard]] bool covers(const RingSizes& sizes, const RingSizes& wanted);

// The least sizes that cover `wanted` and that a run accepts.
[[nodiscard]] RingSizes tightest(const RingSizes& wanted);

}  // namespace lockstep::props
