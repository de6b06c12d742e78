#include "conformance/scenes/qwen/layer.h"

#include <array>

#include "conformance/scenes/qwen/attention.h"

namespace lockstep::conformance::qwen {
namespace {

using L = LayerTensors;
constexpr std::array kBoundary{
    &L::x,           &L::gained_x,    &L::q_gain, &L::k_gain,  &L::post_gain,     &L::next_gain,
    &L::wq,          &L::wk,          &L::wv,     &L::wo,      &L::wgate,         &L::wup,
    &L::wdown,       &L::cos,         &L::sin,    &L::lengths, &L::page_table,    &L::slots,
    &L::plan,        &L::keys,        &L::values, &L::next_x,  &L::next_gained_x, &L::scores,
    &L::f32_scratch, &L::bf16_scratch};
static_assert(kBoundary.size() * sizeof(Tensor) == sizeof(LayerTensors));

// Wo has two parts across each tile. Its first parts are tasks, and the rest are blocks of one.
constexpr std::uint32_t kWoPartsPerTile = 2 * kHiddenTiles;
constexpr std::uint32_t kWoParts = kWoPartsPerTile * kHiddenTiles;
constexpr std::uint32_t kWoSingleParts = 26;
// In each split of Wgate and Wup, the first tiles are blocks of one task, and the rest are tasks.
constexpr std::uint32_t kMlpBlockTiles = 6;

// Cuts consecutive [batch, columns] matrices from a scratch buffer.
class Carver {
 public:
  Carver(const Tensor& buffer, std::uint32_t batch) : rest_(buffer), batch_(batch) {}

  Tensor take(std::uint32_t columns) {
    const Tensor matrix = rest_.slice(0, 0, batch_ * columns).reshape({batch_, columns});
    rest_ = rest_.slice(0, batch_ * columns, rest_.size(0));
    return matrix;
  }

 private:
  Tensor rest_;
  std::uint32_t batch_;
};

class Layer {
 public:
  Layer(Submitter& graph, const Kernels& kernels, const LayerTensors& tensors)
      : graph_(graph), kernels_(kernels), in_(tensors) {}

  TaskId submit(std::optional<TaskId> after) {
    TaskArgs finish;
    {
      const Scope manual = graph_.manual_scope();
      project_down(activate(add_residual(project_out(attend(after)))), finish);
    }
    finish.add_input(h_, down_, in_.next_gain).add_output(in_.next_x, in_.next_gained_x);
    return run(kernels_.residual, finish.blocks(kHiddenTiles));
  }

 private:
  using WoParts = std::array<TaskId, kWoParts>;
  using Activations = std::array<TaskId, kMlpTiles>;
  struct Residuals {
    std::array<TaskId, kHiddenTiles> tiles;
    TaskId scale;
  };

  TaskId run(KernelId kernel, const TaskArgs& args) { return graph_.submit(kernel, args).id(); }

  [[nodiscard]] Tensor tile_of(const Tensor& tensor, std::uint32_t dim, std::uint32_t tile) const {
    return tensor.slice(dim, tile * tile_, (tile + 1) * tile_);
  }

  // Adds `blocks` parts, each a tile deep and `width` wide, of left @ weights to `sums`. They start
  // at this split and column, and go across that split or, with `all_splits`, down and then across.
  struct Parts {
    std::uint32_t split;
    std::uint32_t column;
    std::uint32_t width;
    std::uint32_t blocks = 1;
    bool all_splits = false;
  };
  TaskId multiply(Tensor left, Tensor weights, const Tensor& sums, const Parts& parts,
                  std::span<const TaskId> after) {
    const std::uint32_t first = parts.all_splits ? parts.split : 0;
    const std::uint32_t splits = parts.all_splits ? left.size(1) / tile_ : 1;
    const std::uint32_t end = parts.column + (first + parts.blocks) / splits * parts.width;
    if (!parts.all_splits) {
      left = tile_of(left, 1, parts.split);
      weights = tile_of(weights, 0, parts.split);
    }
    return run(kernels_.product, TaskArgs()
                                     .add_input(left, weights.slice(1, parts.column, end))
                                     .add_reduction(sums.slice(1, parts.column, end))
                                     .add_scalar(tile_, parts.width, first)
                                     .blocks(parts.blocks)
                                     .after(after));
  }

  TaskId attend(std::optional<TaskId> after) {
    const TaskId start = graph_.submit_dummy(TaskArgs().after(after)).id();
    const TaskId scale =
        run(kernels_.inverse_rms, TaskArgs().add_output(x_scale_).add_input(in_.x).after(start));
    const TaskId q_zeroed = run(kernels_.zero, TaskArgs().add_output(q_).after(after));
    const TaskId kv_zeroed = run(kernels_.zero, TaskArgs().add_output(k_, v_).after(start));
    const TaskId rest_zeroed =
        run(kernels_.zero, TaskArgs().add_output(o_, gate_, up_, down_).after(start));
    const TaskId placeholder = run(kernels_.nothing, {});

    TaskArgs args;
    args.after(std::array{scale, rest_zeroed, placeholder});
    const auto project = [&](const Tensor& weights, const Tensor& sums, TaskId zeroed) {
      const Parts all{0, 0, tile_ / 2, sums.size(1) / tile_ * kWoPartsPerTile, true};
      args.add_input(sums).after(multiply(in_.gained_x, weights, sums, all, std::array{zeroed}));
    };
    project(in_.wq, q_, q_zeroed);
    project(in_.wk, k_, kv_zeroed);
    project(in_.wv, v_, kv_zeroed);
    args.add_input(x_scale_, in_.q_gain, in_.k_gain, in_.cos, in_.sin)
        .add_input(in_.lengths, in_.page_table, in_.slots, in_.plan)
        .add_inout(in_.keys, in_.values)
        .add_output(queries_, in_.scores, attended_);
    const KernelId kernel = kernels_.attention;
    return graph_.submit({kernel, kernel, kernel}, args.blocks(kAttentionBlocks).sync_start()).id();
  }

  WoParts project_out(TaskId attention) {
    const auto from = [&](std::uint32_t part) {
      return Parts{part % kHiddenTiles, part / kHiddenTiles * (tile_ / 2), tile_ / 2};
    };
    const TaskId relay = graph_.submit_dummy(TaskArgs().after(attention)).id();
    WoParts parts;
    for (std::uint32_t part = 0; part < kWoSingleParts; ++part) {
      parts[part] = multiply(attended_, in_.wo, o_, from(part), std::array{relay});
    }
    Parts rest = from(kWoSingleParts);
    rest.blocks = kWoParts - kWoSingleParts;
    rest.all_splits = true;
    std::fill(parts.begin() + kWoSingleParts, parts.end(),
              multiply(attended_, in_.wo, o_, rest, std::array{attention}));
    return parts;
  }

  Residuals add_residual(const WoParts& parts) {
    Residuals done;
    for (std::uint32_t tile = 0; tile < kHiddenTiles; ++tile) {
      TaskArgs args;
      args.add_input(tile_of(in_.x, 1, tile), tile_of(o_, 1, tile), tile_of(in_.post_gain, 0, tile))
          .add_output(tile_of(h_, 1, tile), tile_of(gained_h_, 1, tile))
          .after(std::span(parts).subspan(tile * kWoPartsPerTile, kWoPartsPerTile));
      done.tiles[tile] = run(kernels_.residual, args);
    }
    done.scale = run(kernels_.inverse_rms,
                     TaskArgs().add_output(h_scale_).add_input(in_.x, o_).after(parts));
    return done;
  }

  Activations activate(const Residuals& residuals) {
    // By tile of the MLP: its gate and up parts.
    std::array<std::array<TaskId, 2 * kHiddenTiles>, kMlpTiles> parts;
    for (std::uint32_t index = 0; index < 2 * kHiddenTiles; ++index) {
      const std::uint32_t split = index / 2;
      const Tensor& weights = index % 2 == 0 ? in_.wgate : in_.wup;
      const Tensor& sums = index % 2 == 0 ? gate_ : up_;
      const std::array ready{residuals.tiles[split]};
      const TaskId wide =
          multiply(gained_h_, weights, sums, {split, 0, tile_, kMlpBlockTiles}, ready);
      const std::array relay{graph_.submit_dummy(TaskArgs().after(ready)).id()};
      for (std::uint32_t tile = 0; tile < kMlpTiles; ++tile) {
        parts[tile][index] = tile < kMlpBlockTiles ? wide
                                                   : multiply(gained_h_, weights, sums,
                                                              {split, tile * tile_, tile_}, relay);
      }
    }
    Activations done;
    for (std::uint32_t tile = 0; tile < kMlpTiles; ++tile) {
      TaskArgs args;
      args.add_input(tile_of(gate_, 1, tile), tile_of(up_, 1, tile), h_scale_)
          .add_output(tile_of(activated_, 1, tile));
      done[tile] = run(kernels_.activation, args.after(residuals.scale).after(parts[tile]));
    }
    return done;
  }

  void project_down(const Activations& activations, TaskArgs& successor) {
    for (std::uint32_t tile = 0; tile < kHiddenTiles; ++tile) {
      for (std::uint32_t split = 0; split < kMlpTiles; ++split) {
        successor.after(multiply(activated_, in_.wdown, down_, {split, tile * tile_, tile_},
                                 std::array{activations[split]}));
      }
    }
  }

  Submitter& graph_;
  const Kernels& kernels_;
  const LayerTensors& in_;
  std::uint32_t tile_ = in_.wk.size(1);
  std::uint32_t hidden_ = kHiddenTiles * tile_;
  std::uint32_t mlp_ = kMlpTiles * tile_;

  Carver f32_{in_.f32_scratch, in_.x.size(0)};
  Tensor q_ = f32_.take(hidden_);
  Tensor k_ = f32_.take(tile_);
  Tensor v_ = f32_.take(tile_);
  Tensor o_ = f32_.take(hidden_);
  Tensor h_ = f32_.take(hidden_);
  Tensor gate_ = f32_.take(mlp_);
  Tensor up_ = f32_.take(mlp_);
  Tensor down_ = f32_.take(hidden_);
  Tensor x_scale_ = f32_.take(1);
  Tensor h_scale_ = f32_.take(1);

  Carver bf16_{in_.bf16_scratch, in_.x.size(0)};
  Tensor queries_ = bf16_.take(hidden_);
  Tensor attended_ = bf16_.take(hidden_);
  Tensor gained_h_ = bf16_.take(hidden_);
  Tensor activated_ = bf16_.take(mlp_);
};

void layer_body(GraphBody& graph, Kernels kernels) {
  LayerTensors tensors;
  for (std::size_t index = 0; index < kBoundary.size(); ++index) {
    tensors.*kBoundary[index] = graph.tensor(index);
  }
  submit_layer(graph, kernels, tensors, std::nullopt);
}

}  // namespace

NewTensor f32_scratch_for(const Size& size) {
  const std::uint32_t columns = 4 * size.hidden() + 2 * size.tile + 2 * size.mlp() + 2;
  return {DType::kF32, {size.batch * columns}, "f32 scratch"};
}

NewTensor bf16_scratch_for(const Size& size) {
  return {DType::kBf16, {size.batch * (3 * size.hidden() + size.mlp())}, "bf16 scratch"};
}

void call_layer(Submitter& graph, const Kernels& kernels, const LayerTensors& tensors) {
  TaskArgs args;
  for (const auto member : kBoundary) args.add_tensors(tensors.*member);
  graph.submit_graph(GRAPH_KEY("qwen_layer"), layer_body, args, kernels);
}

TaskId submit_layer(Submitter& graph, const Kernels& kernels, const LayerTensors& tensors,
                    std::optional<TaskId> after) {
  return Layer(graph, kernels, tensors).submit(after);
}

}  // namespace lockstep::conformance::qwen
