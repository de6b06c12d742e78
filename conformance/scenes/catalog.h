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

// The orchestration reads what a chain of tasks computes, and submits that many more.
Result<SceneResult> blocking_get(SceneRun& run);
// It sets an element that earlier tasks read, and one that they write.
Result<SceneResult> blocking_set(SceneRun& run);
// Temporaries start with their own values, in memory that earlier ones have used.
Result<SceneResult> initial_values(SceneRun& run);
// Chains of tasks whose consumers may be given cores early.
Result<SceneResult> early_dispatch(SceneRun& run);

// A task that runs only if an earlier one has set a gate above 0.
Result<SceneResult> predicated_dispatch(SceneRun& run, std::int32_t gate);

// This many dummies relay an inferred edge, one after another.
Result<SceneResult> dummy_chain(SceneRun& run, std::uint32_t dummies);
// A dummy joins two explicit edges.
Result<SceneResult> dummy_barrier(SceneRun& run);
// Eighteen dummies relay an explicit edge side by side.
Result<SceneResult> dummy_dense(SceneRun& run);

// The orchestration reports the core counts, and a task holds that many clusters at once.
Result<SceneResult> core_counts(SceneRun& run);
// Tasks of four widths in a chain, three of which start in sync.
Result<SceneResult> sync_start(SceneRun& run);
// Independent tasks that would deadlock if any got only part of its cores.
Result<SceneResult> sync_start_contended(SceneRun& run);

// Two ranks exchange data, and each waits for a counter that the other raises.
Result<SceneResult> async_counter(SceneRun& run);
// Two ranks fetch each other's data through the copy engine.
Result<SceneResult> async_transfer(SceneRun& run);

// Two Definitions from one function, with tensors of this shape and scalars bound on each call.
Result<SceneResult> graph_fan(SceneRun& run, Shape shape);
// The tasks of `matmul` as a graph, in three independent calls.
Result<SceneResult> graph_matmul_f16(SceneRun& run);
// The same with a body of two f32 products and their sum.
Result<SceneResult> graph_matmul_f32(SceneRun& run);
// Three calls compete for the whole device.
Result<SceneResult> graph_sync_start(SceneRun& run);
// Three layers of Qwen3-14B, with narrow widths.
Result<SceneResult> qwen_decode(SceneRun& run);

}  // namespace lockstep::conformance
