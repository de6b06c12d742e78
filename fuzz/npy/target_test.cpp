#include "fuzz/npy/target.h"

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(NpySeeds, AreReadRightlyAndUseEveryForm) {
  expect_seeds_to_meet("npy", examine_npy,
                       {"version 1", "version 2", "version 3", "C order", "Fortran order",
                        "big-endian", "little-endian", "damaged: accepted", "damaged: refused"});
}

}  // namespace
}  // namespace lockstep::fuzz
