// The attention kernels. A group is the query heads of one sequence that share a KV head.
#pragma once

#include <span>

#include "runtime/kernel/context.h"

namespace lockstep::conformance::qwen {

// The clusters of the smallest chip.
inline constexpr std::uint32_t kAttentionBlocks = 24;

[[nodiscard]] float inverse_rms_of(std::span<const float> values);

// Input: the lengths. Output [batch, KV heads]: the block that attends for each group.
void plan_kernel(const KernelContext& task);

// For all three lanes of kAttentionBlocks blocks that start in sync.
//   Inputs: the q, k and v products, r(x), the q and k gains, cos, sin, the lengths, the page
//     table, the new tokens' slots and the plan.
//   Inout: the K and V pools, each [pages, page tokens, KV heads, head width].
//   Outputs: the rotated q, the scores [batch, heads, max length], and the result.
void attention_kernel(const KernelContext& task);

}  // namespace lockstep::conformance::qwen
