#pragma once

#include <map>
#include <memory>

#include "runtime/packet/task_label.h"

namespace lockstep {

struct Definition;

// The result of running an orchestration.
struct HostBuild {
  OwnedImage image;
  TaskLabels labels;
  // Those in the image. They outlive their place in the cache.
  std::map<DefinitionId, std::shared_ptr<const Definition>> definitions;
  // Graph calls, at any depth, that ran their body, and that found a Definition.
  std::uint32_t records = 0;
  std::uint32_t hits = 0;

  // The run's scalars and tensor shapes, which the tasks may depend on.
  std::vector<Scalar> scalars;
  std::vector<Shape> shapes;
};

// Borrows the build. Empty for null.
[[nodiscard]] LabelSource labels_of(const HostBuild* build);

}  // namespace lockstep
