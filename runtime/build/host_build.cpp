#include "runtime/build/host_build.h"

#include "runtime/graph/definition.h"

namespace lockstep {

LabelSource labels_of(const HostBuild* build) {
  if (build == nullptr) return {};
  return [build](const DefinitionHeader* definition) {
    return definition == nullptr ? &build->labels : &build->definitions.at(definition->id)->labels;
  };
}

}  // namespace lockstep
