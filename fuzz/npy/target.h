#pragma once

#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// The first bytes of the input choose an array and a way to save it: version, order, byte order and
// style of header. Claims that this file gives the array's elements, and is refused if it is cut,
// extended or read as another dtype or shape. The rest of the input then replaces any part of the
// file, which must be refused as kInvalidProgram or give its last bytes, reordered at most.
// Adds the outcomes to `tally`, if there is one.
[[nodiscard]] Complaint examine_npy(Input input, Tally* tally = nullptr);

}  // namespace lockstep::fuzz
