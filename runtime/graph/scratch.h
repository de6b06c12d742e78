#pragma once

#include <memory>
#include <span>

#include "runtime/graph/definition.h"

namespace lockstep {

// Gives each graph call of a finished image room for its Definition's heap, after the image's own
// temporaries. A call takes over the room of one that must have completed before it starts, where a
// search of its ancestors finds one; all the searches together take time linear in the image.
[[nodiscard]] Status place_call_heaps(OwnedImage& image,
                                      std::span<const std::shared_ptr<const Definition>> callees);

}  // namespace lockstep
