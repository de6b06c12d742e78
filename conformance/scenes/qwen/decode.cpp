#include "conformance/scenes/qwen/decode.h"

#include "conformance/scenes/qwen/layer.h"

namespace lockstep::conformance::qwen {

std::vector<RunTensor> arguments_of(const Size& size) {
  using enum DType;
  using enum Direction;
  const std::uint32_t layers = size.layers;
  const std::uint32_t hidden = size.hidden();
  const std::uint32_t width = size.head_width();
  const Shape pool{layers, size.pages(), size.page_tokens, kKvHeads, width};
  return {
      {"hidden", kIn, kBf16, {size.batch, hidden}},
      {"input_gain", kIn, kF32, {layers, hidden}},
      {"post_gain", kIn, kF32, {layers, hidden}},
      {"q_gain", kIn, kF32, {layers, width}},
      {"k_gain", kIn, kF32, {layers, width}},
      {"wq", kIn, kBf16, {layers, hidden, hidden}},
      {"wk", kIn, kBf16, {layers, hidden, size.tile}},
      {"wv", kIn, kBf16, {layers, hidden, size.tile}},
      {"wo", kIn, kBf16, {layers, hidden, hidden}},
      {"wgate", kIn, kBf16, {layers, hidden, size.mlp()}},
      {"wup", kIn, kBf16, {layers, hidden, size.mlp()}},
      {"wdown", kIn, kBf16, {layers, size.mlp(), hidden}},
      {"keys", kInOut, kBf16, pool},
      {"values", kInOut, kBf16, pool},
      {"lengths", kIn, kI32, {size.batch}},
      {"page_table", kIn, kI32, {size.batch, size.pages_per_sequence()}},
      {"slots", kIn, kI32, {size.batch}},
      {"cos", kIn, kF32, {size.max_length, width}},
      {"sin", kIn, kF32, {size.max_length, width}},
      {"out", kOut, kBf16, {size.batch, hidden}},
  };
}

void submit_decode(Orchestration& graph, const Kernels& kernels, const Size& size, Layers form) {
  const NewTensor x{DType::kF32, {size.batch, size.hidden()}, "x"};
  const NewTensor gained_x{DType::kBf16, x.shape, "gained x"};
  const Submitted states = graph.submit_allocation(
      TaskArgs().add_output(x).add_output(gained_x).add_output(x).add_output(gained_x));
  const Submitted work = graph.submit_allocation(
      TaskArgs()
          .add_output(NewTensor{DType::kU32, {size.batch, kKvHeads}, "plan"})
          .add_output(NewTensor{DType::kF32, {size.batch, kHeads, size.max_length}, "scores"})
          .add_output(f32_scratch_for(size))
          .add_output(bf16_scratch_for(size)));
  const Tensor gains = graph.tensor("input_gain");
  // These hold the whole stack, where `layer` has one layer's share.
  const LayerTensors stack{.q_gain = graph.tensor("q_gain"),
                           .k_gain = graph.tensor("k_gain"),
                           .post_gain = graph.tensor("post_gain"),
                           .wq = graph.tensor("wq"),
                           .wk = graph.tensor("wk"),
                           .wv = graph.tensor("wv"),
                           .wo = graph.tensor("wo"),
                           .wgate = graph.tensor("wgate"),
                           .wup = graph.tensor("wup"),
                           .wdown = graph.tensor("wdown"),
                           .keys = graph.tensor("keys"),
                           .values = graph.tensor("values")};
  LayerTensors layer{.x = states.output(0),
                     .gained_x = states.output(1),
                     .cos = graph.tensor("cos"),
                     .sin = graph.tensor("sin"),
                     .lengths = graph.tensor("lengths"),
                     .page_table = graph.tensor("page_table"),
                     .slots = graph.tensor("slots"),
                     .plan = work.output(0),
                     .next_x = states.output(2),
                     .next_gained_x = states.output(3),
                     .scores = work.output(1),
                     .f32_scratch = work.output(2),
                     .bf16_scratch = work.output(3)};

  const TaskId planned =
      graph.submit(kernels.plan, TaskArgs().add_input(layer.lengths).add_output(layer.plan)).id();
  graph.submit(kernels.convert, TaskArgs().add_input(graph.tensor("hidden")).add_output(layer.x));
  TaskArgs first;
  first.add_input(layer.x, gains.select(0, 0)).add_output(layer.gained_x).blocks(kHiddenTiles);
  const TaskId gained = graph.submit(kernels.apply_gain, first).id();
  TaskId previous = graph.submit_dummy(TaskArgs().after(planned).after(gained)).id();

  using L = LayerTensors;
  for (std::uint32_t index = 0; index < size.layers; ++index) {
    for (const auto member : {&L::q_gain, &L::k_gain, &L::post_gain, &L::wq, &L::wk, &L::wv, &L::wo,
                              &L::wgate, &L::wup, &L::wdown, &L::keys, &L::values}) {
      layer.*member = (stack.*member).select(0, index);
    }
    // Nothing reads what the last layer makes of its gain.
    layer.next_gain = gains.select(0, (index + 1) % size.layers);
    if (form == Layers::kAsGraphCalls) {
      call_layer(graph, kernels, layer);
    } else {
      previous = submit_layer(graph, kernels, layer, previous);
    }
    std::swap(layer.x, layer.next_x);
    std::swap(layer.gained_x, layer.next_gained_x);
  }
  graph.submit(kernels.convert, TaskArgs().add_input(layer.x).add_output(graph.tensor("out")));
}

}  // namespace lockstep::conformance::qwen
