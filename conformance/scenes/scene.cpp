#include "conformance/scenes/scene.h"

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/paged/scenes.h"

namespace lockstep::conformance {
namespace {

template <class... Parameters>
Scene scene(std::string name, Result<SceneResult> (*body)(SceneRun&, Parameters...),
            const std::remove_cvref_t<Parameters>&... parameters) {
  return make_scene(std::move(name), [=](SceneRun& run) { return body(run, parameters...); });
}

Scene varying(Variation variation, Scene plain) {
  plain.variation = variation;
  return plain;
}

Result<SceneResult> paged_attention(SceneRun& run, const std::vector<std::int32_t>& lengths,
                                    paged::Edges edges) {
  return by_sequence(run, paged::Problem({}, lengths), edges);
}

// The tasks and ring pressure of ring_wrap_problem(), with a thousandth of its arithmetic.
Result<SceneResult> ring_wrap_narrow(SceneRun& run) {
  const paged::Problem problem({.heads = 2, .width = 12, .page_tokens = 8},
                               std::vector<std::int32_t>(32, 256));
  return by_chunk(run, problem, 40'000);
}

}  // namespace

Scene make_scene(std::string name, const std::function<Result<SceneResult>(SceneRun&)>& body) {
  return {std::move(name),
          [body](Worker& worker, const RunOptions& options, SceneMode mode) {
            SceneRun run(worker, options, mode);
            return body(run);
          },
          Variation::kNone,
          [body](Worker& worker, const SceneUse& use) {
            SceneRun run(worker, {});
            run.lend_to(use);
            std::ignore = body(run);
          }};
}

RingSizes at_least(RingSizes rings, const RingSizes& needed) {
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    rings[ring].slots = std::max(rings[ring].slots, needed[ring].slots);
    rings[ring].heap_bytes = std::max(rings[ring].heap_bytes, needed[ring].heap_bytes);
  }
  return rings;
}

std::vector<Scene> built_in_scenes() {
  using enum paged::Edges;
  return {
      scene("vector_example", vector_example),
      scene("vector_example_nested", vector_example_nested),
      scene("matmul", matmul),
      scene("bgemm", bgemm, Direction::kInOut),
      scene("bgemm_c_out", bgemm, Direction::kOut),
      scene("mixed", mixed, MixedCase{.iterations = 4, .mean = 0}),
      // Around zero, the elementwise products are smaller than the tolerance.
      scene("mixed_near_one", mixed, MixedCase{.iterations = 1, .mean = 1}),
      scene("spmd_basic", spmd_basic),
      scene("spmd_multi_block", spmd_multi_block),
      scene("paged_attention_one_page", paged_attention, {16}, kInferred),
      scene("paged_attention_four_pages", paged_attention, {64}, kInferred),
      scene("paged_attention_ragged", paged_attention, {33}, kInferred),
      scene("paged_attention_two_lengths", paged_attention, {33, 17}, kInferred),
      scene("paged_attention_four_lengths", paged_attention, {33, 64, 128, 15}, kInferred),
      scene("manual_scope_one_page", paged_attention, {16}, kManual),
      scene("manual_scope_four_pages", paged_attention, {64}, kManual),
      scene("manual_scope_eight_pages", paged_attention, {128}, kManual),
      scene("manual_scope_ragged", paged_attention, {33}, kManual),
      scene("manual_scope_two_lengths", paged_attention, {33, 17}, kManual),
      scene("manual_scope_four_lengths", paged_attention, {33, 64, 128, 15}, kManual),
      scene("ring_wrap_narrow", ring_wrap_narrow),
      varying(Variation::kHostElements, scene("blocking_get", blocking_get)),
      varying(Variation::kHostElements, scene("blocking_set", blocking_set)),
      scene("initial_values", initial_values),
      scene("early_dispatch", early_dispatch),
      scene("predicated_skipped", predicated_dispatch, 0),
      scene("predicated_taken", predicated_dispatch, 1),
      scene("dummy_single", dummy_chain, 1),
      scene("dummy_chain", dummy_chain, 4),
      scene("dummy_barrier", dummy_barrier),
      scene("dummy_dense", dummy_dense),
      varying(Variation::kCoreCounts, scene("core_counts", core_counts)),
      varying(Variation::kCoreCounts, scene("sync_start", sync_start)),
      varying(Variation::kCoreCounts, scene("sync_start_contended", sync_start_contended)),
      scene("async_counter", async_counter),
      scene("async_transfer", async_transfer),
      scene("graph_fan", graph_fan, Shape{16384}),
      scene("graph_fan_column", graph_fan, Shape{16384, 1}),
      scene("graph_matmul_f16", graph_matmul_f16),
      scene("graph_matmul_f32", graph_matmul_f32),
      varying(Variation::kCoreCounts, scene("graph_sync_start", graph_sync_start)),
      varying(Variation::kUnorderedSums, scene("qwen_decode", qwen_decode)),
  };
}

}  // namespace lockstep::conformance
