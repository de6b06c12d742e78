#include "fuzz/api/target.h"

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(ApiTarget, SeedsMeetSuccessesAndFailures) {
  expect_seeds_to_meet(
      "api", examine_api,
      {"misuse: invalid-program", "arguments: invalid-argument", "kernel: invalid-program",
       "peers: deadlock", "worker: success", "memory: uninitialized-read",
       "small device: out-of-memory", "stream: success"});
}

}  // namespace
}  // namespace lockstep::fuzz
