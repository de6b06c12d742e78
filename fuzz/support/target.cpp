#include "fuzz/support/target.h"

#include <fmt/core.h>

#include <cstdlib>

namespace lockstep::fuzz {

void abort_on(const Complaint& complaint) {
  if (!complaint) return;
  fmt::print(stderr, "ERROR: Lockstep oracle: {}\n", *complaint);
  std::abort();
}

}  // namespace lockstep::fuzz
