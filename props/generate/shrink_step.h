// The part of the shrinker that simplifies one step other than a scope.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "props/program/program.h"

namespace lockstep::props {

// It may leave a `no_dep` position without its argument.
using StepEdit = std::function<void(Step&)>;

// `awaited` are the names that tasks of its body list in `after`.
[[nodiscard]] std::vector<StepEdit> simpler_steps(Step step, const std::set<std::string>& awaited);

}  // namespace lockstep::props
