// Manual scopes and `no_dep` marks, added to a finished valid program.
#pragma once

#include "props/generate/choices.h"
#include "props/program/program.h"

namespace lockstep::props {

// Makes some scopes manual and marks some arguments, in every body. This may leave races.
void loosen(Program& program, Choices& choices);

// Removes every race, by giving each loose task the fewest `after` edges that will do. The result
// holds for every call of a graph, however its arguments alias.
void order_loose_tasks(Program& program);

}  // namespace lockstep::props
