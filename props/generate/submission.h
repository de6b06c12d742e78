// What may be varied in any kernel task, whatever its kernel and arguments.
#pragma once

#include "props/generate/draft.h"
#include "props/program/signature.h"

namespace lockstep::props {

// About as many blocks as some chip has cores or clusters, or more.
[[nodiscard]] std::uint32_t some_wide_count(Choices& choices);

// Perhaps moves a task to the second vector lane and divides its work among blocks.
void spread(const Draft& draft, KernelTask& task);

// Gives the task sync_start, and as many blocks as every chip can start together, or fewer.
void start_together(const Draft& draft, KernelTask& task);

// Appends the task, perhaps with sync_start, and perhaps as a call of a graph that has no other
// node. It initialises `target`, if that is not null.
void submit_kernel(Draft& draft, KernelTask task, const Argument* target);

// The same, and perhaps with a predicate if `target` is initialised already.
void submit_writer(Draft& draft, KernelTask task, const Argument& target);

}  // namespace lockstep::props
