// Changes to a program that keep it well formed, for the generator and the shrinker.
#pragma once

#include <cstddef>
#include <vector>

#include "props/program/program.h"

namespace lockstep::props {

// The root first, in order of opening. The pointers last until a list of steps changes.
[[nodiscard]] std::vector<Scope*> scopes_of(Program& program);

// Puts the table in order of declaration, and drops the tensors that no scope declares.
void renumber_tensors(Program& program);

// Removes the kernel tasks [first, first + count), and the `after` names that this leaves dangling.
void drop_tasks(Program& program, std::size_t first, std::size_t count);

// Moves the steps and temps of scopes_of(program)[position] into its parent, renaming tensors whose
// names might then clash.
void flatten_scope(Program& program, std::size_t position);

}  // namespace lockstep::props
