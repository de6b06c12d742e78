// Mistakes that are new steps in a valid program. Each always applies, and returns the code that
// the program then gets. `body` must be one that runs, and needs renumber_tensors afterwards.
#pragma once

#include "props/generate/choices.h"
#include "props/reference/expansion.h"

namespace lockstep::props {

ErrorCode add_unknown_kernel(Program& program, Body& body, Choices& choices);
ErrorCode add_endless_call(Program& program, Body& body, Choices& choices);
ErrorCode add_misfit_call_scalar(Program& program, Body& body, Choices& choices);
ErrorCode add_false_initialiser(Program& program, Body& body, Choices& choices);
ErrorCode add_scope_in_manual(Program& program, Body& body, Choices& choices);
ErrorCode add_unsatisfied_await(Program& program, Body& body, Choices& choices);

// These two change the top level.
ErrorCode add_late_element_access(Program& program, const Expansion& expansion, Choices& choices);
ErrorCode add_bad_element_access(Program& program, Choices& choices);

// Some task that names the view, and is valid if the view is of a live, initialised temp.
[[nodiscard]] Step some_use(Program& program, const View& view, Choices& choices);

}  // namespace lockstep::props
