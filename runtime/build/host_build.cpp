#include "runtime/build/host_build.h"

#include "runtime/graph/definition.h"

namespace lockstep {

const TaskLabels* HostBuild::labels_of(const DefinitionHeader* definition) const {
  return definition == nullptr ? &labels : &definitions.at(definition->id)->labels;
}

}  // namespace lockstep
