#include "runtime/build/run_args.h"

#include <fmt/core.h>

namespace lockstep {

Status RunTensor::check_against(const BufferRecord& buffer) const {
  if (direction == buffer.direction && dtype == buffer.dtype &&
      element_count(shape) == buffer.elements)
    return {};
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("the packet takes {} elements of {}, with direction {}", buffer.elements,
                          name_of(buffer.dtype), name_of(buffer.direction)));
}

}  // namespace lockstep
