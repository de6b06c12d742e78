// Single values and elements: scalars, predicates and what the orchestration reads and sets.
#pragma once

#include "props/generate/draft.h"

namespace lockstep::props {

// Something whose value `dtype` holds, for the next step.
[[nodiscard]] Value some_operand(Draft& draft, DType dtype);

// About half are true. It may declare a tensor.
[[nodiscard]] Predicate some_predicate(Draft& draft);

// The orchestration sets some elements, and a task may then read them.
void add_element_writes(Draft& draft);

// Tasks use a view, and the orchestration then reads or sets an element of it, which only the
// streaming runtime allows.
void add_late_elements(Draft& draft);

}  // namespace lockstep::props
