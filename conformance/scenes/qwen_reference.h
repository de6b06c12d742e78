#pragma once

#include "conformance/scenes/qwen_inputs.h"
#include "conformance/scenes/scene_run.h"

namespace lockstep::conformance::qwen {

// By the names of the returned tensors.
using Outputs = std::map<std::string, Expected>;

// The decode step as plain loops on the host, with no tiles, splits or plan. What the scene stores
// in bf16 for the caller is left unrounded here.
[[nodiscard]] Outputs compute_on_host(const Setting& setting, const Inputs& inputs);

}  // namespace lockstep::conformance::qwen
