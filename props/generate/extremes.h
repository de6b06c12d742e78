#pragma once

#include "props/generate/draft.h"

namespace lockstep::props {

// Something whose count lies at a limit of the interface, or beside a power of two, where a fixed
// list or a batch would end: a fan, a chain, a graph's nodes, or a task's or a call's arguments.
void add_extreme(Draft& draft);

}  // namespace lockstep::props
