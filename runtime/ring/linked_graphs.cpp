#include "runtime/ring/linked_graphs.h"

#include "runtime/packet/validate.h"

namespace lockstep {

Result<LinkedGraph*> LinkedGraphs::link(const std::shared_ptr<const Definition>& definition,
                                        const KernelTable& kernels) {
  if (const auto known = graphs_.find(definition.get()); known != graphs_.end())
    return &known->second;
  if (graphs_.size() >= sweep_at_) {
    std::erase_if(graphs_, [](const auto& entry) { return entry.second.calls_in_flight == 0; });
    sweep_at_ = kFewGraphs + 2 * graphs_.size();
  }
  LinkedGraph graph{definition};
  std::vector<DefinitionView> views;
  LOCKSTEP_TRY(visit_new_definitions(definition, graph.parts, [&](const Definition& part) {
    views.push_back(part.view);
    return Status();
  }));
  LOCKSTEP_TRY(link_definitions(views, kernels, graph.linkage));
  return &graphs_.emplace(definition.get(), std::move(graph)).first->second;
}

const TaskLabels* LinkedGraphs::labels_of(const DefinitionHeader* header) const {
  for (const auto& [key, graph] : graphs_) {
    const auto part = graph.parts.find(header->id);
    if (part != graph.parts.end() && part->second->view.header == header)
      return &part->second->labels;
  }
  return nullptr;
}

}  // namespace lockstep
