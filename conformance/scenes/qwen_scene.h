// The Qwen3-14B scene at any size. built_in_scenes() has the narrow one.
#pragma once

#include "conformance/scenes/qwen/decode.h"
#include "conformance/scenes/qwen_reference.h"

namespace lockstep::conformance::qwen {

[[nodiscard]] Result<SceneResult> run_decode(SceneRun& run, const Size& size, Inputs inputs,
                                             Outputs expected, Layers form = Layers::kAsGraphCalls);

}  // namespace lockstep::conformance::qwen
