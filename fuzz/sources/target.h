#pragma once

#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// Takes its input as choices for a script, which an orchestration and kernels of the reference's
// style carry out on a new worker. The verdict of runtime/pto, and every byte, must be the model's.
// Some run on threads, and a complaint about one of those may take several tries to repeat. Adds
// the outcomes to `tally`, if there is one. It loads modules from the build tree.
[[nodiscard]] Complaint examine_sources(Input input, Tally* tally = nullptr);

}  // namespace lockstep::fuzz
