#include <cstdlib>

#include "fuzz/program/target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const char* findings = std::getenv("LOCKSTEP_FINDINGS");
  lockstep::fuzz::abort_on(lockstep::fuzz::examine_program(
      {data, size}, findings != nullptr ? findings : LOCKSTEP_BUILD_DIR "/findings"));
  return 0;
}
