#include "runtime/schedule/copy_engine.h"

#include <cstring>

namespace lockstep {

void CopyEngine::perform(const ElementCopy& copy) {
  const Layout& to = *copy.to_layout;
  const Layout& from = *copy.from_layout;
  const std::size_t bytes = element_bytes(to.dtype);
  const std::uint32_t inner = to.rank - 1;
  // How many positions at a time are consecutive on both sides.
  std::uint64_t run = to.strides[inner] == 1 && from.strides[inner] == 1 ? to.sizes[inner] : 1;
  if (to.is_contiguous() && from.is_contiguous()) run = to.elements();
  for (std::uint64_t position = copy.begin; position < copy.end;) {
    const std::uint64_t count = std::min(run - position % run, copy.end - position);
    std::memmove(copy.to + to.offset_of(position) * bytes,
                 copy.from + from.offset_of(position) * bytes, count * bytes);
    position += count;
  }
}

}  // namespace lockstep
