#include "conformance/scenes/scene.h"

#include "conformance/scenes/catalog.h"

namespace lockstep::conformance {
namespace {

template <class... Parameters>
Scene scene(std::string name, Result<SceneResult> (*body)(SceneRun&, Parameters...),
            const std::remove_cvref_t<Parameters>&... parameters) {
  return {std::move(name), [=](Worker& worker, const RunOptions& options, SceneMode mode) {
            SceneRun run(worker, options, mode);
            return body(run, parameters...);
          }};
}

Scene varying(Variation variation, Scene plain) {
  plain.variation = variation;
  return plain;
}

}  // namespace

std::vector<Scene> built_in_scenes() {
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
      scene("paged_attention_one_page", paged_attention, PagedCase{{16}}),
      scene("paged_attention_four_pages", paged_attention, PagedCase{{64}}),
      scene("paged_attention_ragged", paged_attention, PagedCase{{33}}),
      scene("paged_attention_two_lengths", paged_attention, PagedCase{{33, 17}}),
      scene("paged_attention_four_lengths", paged_attention, PagedCase{{33, 64, 128, 15}}),
      scene("manual_scope_one_page", paged_attention, PagedCase{{16}, true}),
      scene("manual_scope_four_pages", paged_attention, PagedCase{{64}, true}),
      scene("manual_scope_eight_pages", paged_attention, PagedCase{{128}, true}),
      scene("manual_scope_ragged", paged_attention, PagedCase{{33}, true}),
      scene("manual_scope_two_lengths", paged_attention, PagedCase{{33, 17}, true}),
      scene("manual_scope_four_lengths", paged_attention, PagedCase{{33, 64, 128, 15}, true}),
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
