// Qwen3-14B's proportions. Every width is a multiple of one tile, so all sizes give the same tasks.
#pragma once

#include <cstdint>

#include "runtime/tensor/dtype.h"

namespace lockstep::conformance::qwen {

inline constexpr std::uint32_t kHeads = 40;
inline constexpr std::uint32_t kKvHeads = 8;
inline constexpr std::uint32_t kHeadsPerKvHead = kHeads / kKvHeads;
inline constexpr std::uint32_t kHiddenTiles = 5;
inline constexpr std::uint32_t kMlpTiles = 17;
inline constexpr float kRmsEpsilon = 1e-6F;

struct Size {
  std::uint32_t layers;
  std::uint32_t batch;
  // The step in which products are split. A multiple of 16.
  std::uint32_t tile;
  std::uint32_t page_tokens;
  std::uint32_t max_length;

  [[nodiscard]] constexpr std::uint32_t hidden() const { return kHiddenTiles * tile; }
  [[nodiscard]] constexpr std::uint32_t mlp() const { return kMlpTiles * tile; }
  [[nodiscard]] constexpr std::uint32_t head_width() const { return tile / kKvHeads; }
  [[nodiscard]] constexpr std::uint32_t pages_per_sequence() const {
    return (max_length + page_tokens - 1) / page_tokens;
  }
  // Of one layer.
  [[nodiscard]] constexpr std::uint32_t pages() const { return batch * pages_per_sequence(); }
};

inline constexpr Size kFullSize{
    .layers = 3, .batch = 16, .tile = 1024, .page_tokens = 128, .max_length = 5500};

}  // namespace lockstep::conformance::qwen
