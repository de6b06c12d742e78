// The body of each scene. scene.cpp names them and chooses their parameters.
#pragma once

#include "conformance/scenes/scene_run.h"

namespace lockstep::conformance {

// A fan-out and a join through temporaries.
Result<SceneResult> vector_example(SceneRun& run);
// The same, with an outer temporary used inside a nested scope.
Result<SceneResult> vector_example_nested(SceneRun& run);

// Edges between core types, and temporaries of two element sizes.
Result<SceneResult> matmul(SceneRun& run);

// C += A @ B in tiles. It must be refused if C is declared OUT.
Result<SceneResult> bgemm(SceneRun& run, Direction c_direction);

struct MixedCase {
  std::uint32_t iterations;
  // Of the inputs.
  float mean;
};
// Five combinations of the cores of a cluster.
Result<SceneResult> mixed(SceneRun& run, MixedCase setting);

// Each lane reads its launch context.
Result<SceneResult> spmd_basic(SceneRun& run);
// MIX tasks of up to 48 blocks, the widest of which goes out in waves.
Result<SceneResult> spmd_multi_block(SceneRun& run);

}  // namespace lockstep::conformance
