#include "fuzz/sources/target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::abort_on(lockstep::fuzz::examine_sources({data, size}));
  return 0;
}
