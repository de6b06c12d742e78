// Changes to a program that keep it well formed, for the generator and the shrinker.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "props/program/program.h"

namespace lockstep::props {

// The root first, in order of opening. The pointers last until a list of steps changes.
[[nodiscard]] std::vector<Scope*> scopes_of(Body& body);
// The steps other than scopes, in order.
[[nodiscard]] std::vector<Step*> leaf_steps(Body& body);

// Puts the table in order of declaration, and drops the tensors that nothing declares.
void renumber_tensors(Body& body);
// The same, and makes these the parameters. Nothing may declare them.
void renumber_tensors(Body& body, std::span<const TensorIndex> params);

void make_names_unique(Body& body);

// A temp of the root with a name of its own. The table must be renumbered afterwards.
TensorIndex add_filled_temp(Body& body, DType dtype, Shape shape, Scalar fill = 1);

// Removes the `after` names and `no_dep` positions that name nothing.
void drop_dangling_references(Body& body);

// Removes leaf_steps() [first, first + count). The temps of an allocation task stay in its scope.
void drop_steps(Body& body, std::size_t first, std::size_t count);

// Moves the steps and temps of scopes_of(body)[position] into its parent, renaming tensors whose
// names might then clash.
void flatten_scope(Body& body, std::size_t position);

// Removes every manual scope's and `no_dep` mark's looseness.
void tighten(Body& body);

// Remove it from the graph and from each call. No view may name the parameter, and uses of the
// scalar become 1.
void drop_param(Program& program, const std::string& graph, std::uint32_t position);
void drop_scalar(Program& program, const std::string& graph, std::uint32_t position);

}  // namespace lockstep::props
