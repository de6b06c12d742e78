#pragma once

#include "runtime/packet/image.h"

namespace lockstep::fuzz {

// Works out again the fields that follow from others: what a layout implies, where temporaries lie,
// and where each task's records start. A changed size then meets the bounds checks and the kernels,
// and not just a check of consistency. Takes any image, and leaves a valid one as it is.
void repair_derived_fields(OwnedImage& image);

}  // namespace lockstep::fuzz
