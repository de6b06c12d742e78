// One decode step of attention over a paged cache: its inputs, and its result by plain loops.
#pragma once

#include <vector>

#include "conformance/scenes/scene_run.h"

namespace lockstep::conformance::paged {

inline constexpr float kScale = 1;

struct Size {
  std::uint32_t heads = 16;
  std::uint32_t width = 16;
  std::uint32_t page_tokens = 16;
  std::uint32_t longest = 256;

  [[nodiscard]] std::uint32_t pages_of(std::uint32_t length) const {
    return (length + page_tokens - 1) / page_tokens;
  }
};

struct Problem {
  // The same for the same arguments. `sequence_lengths` are in tokens.
  Problem(const Size& problem_size, std::vector<std::int32_t> sequence_lengths);

  // Gives the run its arguments, which it borrows, and the result to expect in "out".
  void add_to(SceneRun& run) const;

  [[nodiscard]] std::uint32_t batch() const { return size32(lengths); }

  Size size;
  std::vector<std::int32_t> lengths;
  // Pages in each cache.
  std::uint32_t pool;
  std::vector<BFloat16> query;
  std::vector<BFloat16> keys;
  std::vector<BFloat16> values;
  std::vector<std::int32_t> page_table;
  std::vector<float> expected;
};

}  // namespace lockstep::conformance::paged
