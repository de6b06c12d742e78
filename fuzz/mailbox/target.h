#pragma once

#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// Takes its input as choices among the steps of several writers and one reader of a mailbox, on
// each chip. A step may be interrupted by others before each access to shared memory. Claims that
// the mailbox acts as a plain bounded queue, and that entries decode to what was encoded.
// Adds the outcomes to `tally`, if there is one.
[[nodiscard]] Complaint examine_mailbox(Input input, Tally* tally = nullptr);

}  // namespace lockstep::fuzz
