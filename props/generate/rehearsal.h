#pragma once

#include "props/generate/draft.h"

namespace lockstep::props {

// Appends the call and returns true if it is valid here and its sums are exact in any order. The
// graph must have a Contract, which the arguments need not meet.
bool try_call(Draft& draft, const GraphCall& call);

}  // namespace lockstep::props
