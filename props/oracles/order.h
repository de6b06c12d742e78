#pragma once

#include "props/oracles/complaint.h"
#include "props/reference/conflicts.h"
#include "runtime/packet/image.h"

namespace lockstep::props {

// The order that the image's edges put on its tasks, seen through joins, is exactly the transitive
// closure of the conflicts: no race is left, and no parallelism is lost. The same holds inside the
// Definition of each call.
[[nodiscard]] Complaint check_order(const Conflicts& conflicts, const Image& image);

}  // namespace lockstep::props
