#include "fuzz/launch/target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const lockstep::fuzz::KernelModeTarget kTarget;
  lockstep::fuzz::abort_on(kTarget.examine({data, size}));
  return 0;
}
