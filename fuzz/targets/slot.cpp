#include "fuzz/slot/target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static lockstep::fuzz::SlotTarget target;
  lockstep::fuzz::abort_on(target.examine({data, size}));
  return 0;
}
