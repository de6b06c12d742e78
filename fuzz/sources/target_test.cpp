#include "fuzz/sources/target.h"

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(SourcesTarget, SeedsMeetEveryVerdict) {
  expect_seeds_to_meet("sources/seeds", examine_sources,
                       {"load: invalid-program", "run: success", "run: invalid-program",
                        "run: view-out-of-bounds", "run: uninitialized-read", "run: write-to-input",
                        "run: host-element-access", "run: kernel-failed", "run: deadlock"});
}

}  // namespace
}  // namespace lockstep::fuzz
