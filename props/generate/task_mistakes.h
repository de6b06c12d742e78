// Mistakes within one task of a valid program. Each either makes that task the first at fault and
// returns true, or does not apply to it, changes nothing and returns false.
#pragma once

#include "props/generate/choices.h"
#include "props/program/program.h"

namespace lockstep::props {

// This one gives kViewOutOfBounds.
bool push_view_out_of_bounds(Program& program, KernelTask& task, Choices& choices);

// These give kInvalidProgram.
bool malform_view(Program& program, KernelTask& task, Choices& choices);
bool overlap_arguments(Program& program, KernelTask& task, Choices& choices);
bool misfit_kernel(Program& program, KernelTask& task, Choices& choices);
bool malform_task(Program& program, KernelTask& task, Choices& choices);

// This one may give any code, or none.
bool swap_tensors(Program& program, KernelTask& task, Choices& choices);

}  // namespace lockstep::props
