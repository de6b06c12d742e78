// One decoder layer: 277 tasks on 26 tensors.
#pragma once

#include "conformance/scenes/qwen/kernels.h"
#include "conformance/scenes/qwen/size.h"
#include "runtime/build/orchestration.h"

namespace lockstep::conformance::qwen {

struct LayerTensors {
  // The hidden state, and that times the layer's input gain in bf16.
  Tensor x, gained_x;
  Tensor q_gain, k_gain, post_gain, next_gain;
  Tensor wq, wk, wv, wo, wgate, wup, wdown;
  Tensor cos, sin, lengths, page_table, slots, plan;
  Tensor keys, values;
  Tensor next_x, next_gained_x;
  // The layer allocates nothing, and expects nothing of what these hold.
  Tensor scores, f32_scratch, bf16_scratch;
};

[[nodiscard]] NewTensor f32_scratch_for(const Size& size);
[[nodiscard]] NewTensor bf16_scratch_for(const Size& size);

// Submits the layer as one graph call.
void call_layer(Submitter& graph, const Kernels& kernels, const LayerTensors& tensors);
// Submits the same tasks one by one. They are in a manual scope, so they wait for no earlier task
// but `after`. Returns the last, which follows all the others.
TaskId submit_layer(Submitter& graph, const Kernels& kernels, const LayerTensors& tensors,
                    std::optional<TaskId> after);

}  // namespace lockstep::conformance::qwen
