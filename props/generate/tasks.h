// Valid tasks. Each add_ function but the last appends exactly one to the draft, and may declare
// tensors for it.
#pragma once

#include <cstdint>

#include "props/generate/draft.h"

namespace lockstep::props {

// A live tensor that tasks may write; one is declared if need be.
[[nodiscard]] TensorIndex some_writable_tensor(Draft& draft);

void add_some_task(Draft& draft);

// Any kernel that can write `target`, with any sources.
void add_writer(Draft& draft, const Argument& target);

// A reduce_add into `target`, which is readable and of an integer dtype.
void add_reduction(Draft& draft, const Argument& target);

// A roll of `target`, which is readable and of rank 1.
void add_roll(Draft& draft, const Argument& target);

// A writer with no other argument, which keeps what `target` held if it can.
void add_lone_writer(Draft& draft, const Argument& target);

// Carries `source`, which must be readable, into some other view.
void add_reader(Draft& draft, const Argument& source);

// The same into `target`, which has its shape and dtype and shares no element with it.
void add_transfer(Draft& draft, const Argument& source, const Argument& target);

// A stamp that fits `target`, which is readable, of rank 1, not empty and of an arithmetic dtype.
void add_stamp(Draft& draft, const Argument& target);

// A stamp with enough blocks to reach the last cluster of a chip, or to need several waves.
void add_wide_stamp(Draft& draft);
// Independent narrow and wide tasks on any lanes, which only the cores make wait for each other.
void add_rivals_for_cores(Draft& draft);

}  // namespace lockstep::props
