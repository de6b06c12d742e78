// Runs of tasks that may run at the same time and still have to get along.
#pragma once

#include "props/generate/draft.h"

namespace lockstep::props {

// Reductions into overlapping views, whose sums are exact in any order.
void add_reductions(Draft& draft);

// Increments of a new counter, and awaits that they satisfy.
void add_counter(Draft& draft);

// Independent sync_start groups and wide tasks, which compete for cores.
void add_rival_groups(Draft& draft);

// Stamps that declare the same view, store to different elements and do not wait for each other.
// Like a loose await, they need order_loose_tasks.
void add_loose_stamps(Draft& draft);

}  // namespace lockstep::props
