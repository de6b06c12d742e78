#include "runtime/base/checksum.h"

#if defined(__x86_64__)
// The same hash, with the widest vectors that the processor has.
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace lockstep {

std::uint64_t checksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace lockstep
