#pragma once

#include <map>
#include <memory>

#include "runtime/graph/definition.h"
#include "runtime/packet/linkage.h"

namespace lockstep {

// A Definition that streamed calls can expand. It is the root of its linkage.
struct LinkedGraph {
  std::shared_ptr<const Definition> definition;
  // It and all that it calls.
  DefinitionSet parts;
  Linkage linkage;
  std::uint64_t calls_in_flight = 0;
};

// The graphs of one streamed run. They are recorded on the device, so nothing is uploaded, but they
// pass the validator as a packet's do.
class LinkedGraphs {
 public:
  void clear() {
    graphs_.clear();
    sweep_at_ = kFewGraphs;
  }

  // The result lasts while it has calls in flight, and at least until the next call.
  [[nodiscard]] Result<LinkedGraph*> link(const std::shared_ptr<const Definition>& definition,
                                          const KernelTable& kernels);
  // As a LabelSource, for the nodes of calls in flight.
  [[nodiscard]] const TaskLabels* labels_of(const DefinitionHeader* header) const;

 private:
  static constexpr std::size_t kFewGraphs = 64;

  std::map<const Definition*, LinkedGraph> graphs_;
  std::size_t sweep_at_ = kFewGraphs;
};

}  // namespace lockstep
