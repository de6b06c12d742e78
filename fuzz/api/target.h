#pragma once

#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// Takes its input as choices among uses of the public API, right and wrong, on one new worker.
// episodes.h says what each claims. A few run on threads, and a complaint about one of those may
// take several tries to repeat. Adds the outcomes to `tally`, if there is one. Any thread may call.
[[nodiscard]] Complaint examine_api(Input input, Tally* tally = nullptr);

}  // namespace lockstep::fuzz
