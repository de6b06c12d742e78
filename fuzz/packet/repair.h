#pragma once

#include "runtime/packet/image_bytes.h"

namespace lockstep::fuzz {

// The Definitions in an untrusted section, up to the first whose framing is broken.
[[nodiscard]] std::vector<DefinitionView> definitions_in(std::span<const std::byte> section);

// Works out again the fields that follow from others: what a layout implies, each view's dtype,
// where temporaries and calls lie in the heap, and where each task's records start. A changed size
// then meets the bounds checks and the kernels, and not just a check of consistency. Takes any
// image, and leaves a valid one as it is.
void repair_derived_fields(OwnedImage& image, std::span<const DefinitionView> callees);

}  // namespace lockstep::fuzz
