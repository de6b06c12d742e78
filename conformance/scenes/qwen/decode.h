// One decode step through a stack of layers, from hidden state to hidden state.
#pragma once

#include <vector>

#include "conformance/scenes/qwen/kernels.h"
#include "conformance/scenes/qwen/size.h"
#include "runtime/build/orchestration.h"
#include "runtime/build/run_args.h"

namespace lockstep::conformance::qwen {

// The run's tensors, without contents. Those of the layers are stacked along dimension 0.
[[nodiscard]] std::vector<RunTensor> arguments_of(const Size& size);

enum class Layers : std::uint8_t { kAsGraphCalls, kTaskByTask };

// Besides its layers, a step has tasks that complete and tasks that only allocate.
inline constexpr std::uint32_t kTasksAroundLayers = 5;
inline constexpr std::uint32_t kAllocationTasks = 2;
inline constexpr std::uint32_t kLayerTasks = 277;

// Goes through the first size.layers layers of the run's tensors.
void submit_decode(Orchestration& graph, const Kernels& kernels, const Size& size, Layers form);

}  // namespace lockstep::conformance::qwen
