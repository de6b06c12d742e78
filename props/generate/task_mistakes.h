// Mistakes within one task of a valid program. Each either makes that task the first at fault and
// returns true, or does not apply to it, changes nothing and returns false. The body may then need
// drop_dangling_references and renumber_tensors.
#pragma once

#include "props/generate/choices.h"
#include "props/reference/expansion.h"

namespace lockstep::props {

struct Site {
  Body& body;
  Step& step;
  const Node& node;  // What the task does the first time that it runs.

  // Null for another kind of task.
  [[nodiscard]] KernelTask* kernel() const { return std::get_if<KernelTask>(&step); }
};

// This one gives kViewOutOfBounds.
bool push_view_out_of_bounds(const Site& site, Choices& choices);

// These give kInvalidProgram.
bool malform_view(const Site& site, Choices& choices);
bool overlap_arguments(const Site& site, Choices& choices);
bool misfit_kernel(const Site& site, Choices& choices);
bool malform_task(const Site& site, Choices& choices);
bool widen_predicate(const Site& site, Choices& choices);
bool malform_call(const Site& site, Choices& choices);

// This one gives kSyncStartTooWide on the default chip, and perhaps nothing on a wider one.
bool widen_group(const Site& site, Choices& choices);

// These may give any code, or none.
bool swap_tensors(const Site& site, Choices& choices);
bool alias_arguments(const Site& site, Choices& choices);

}  // namespace lockstep::props
