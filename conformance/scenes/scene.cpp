#include "conformance/scenes/scene.h"

#include "conformance/scenes/catalog.h"

namespace lockstep::conformance {
namespace {

template <class... Parameters>
Scene scene(std::string name, Result<SceneResult> (*body)(SceneRun&, Parameters...),
            Parameters... parameters) {
  return {std::move(name), [=](Worker& worker, const RunOptions& options) {
            SceneRun run(worker, options);
            return body(run, parameters...);
          }};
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
  };
}

}  // namespace lockstep::conformance
