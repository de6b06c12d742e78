#include "runtime/tensor/part_label.h"

#include <fmt/core.h>

namespace lockstep {

std::string describe_part(std::string_view name, const Layout& whole, std::uint64_t count,
                          std::uint32_t first) {
  if (count == 0) return fmt::format("an empty view of {}", name);
  const std::string position = to_string(whole.coordinates_of(first));
  return count == 1 ? fmt::format("element {} of {}", position, name)
                    : fmt::format("{} elements of {}, the first at {}", count, name, position);
}

}  // namespace lockstep
