#include "fuzz/slot/target.h"

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(SlotSeeds, AgreeWithTheModelAndMeetEveryOutcome) {
  SlotTarget target;
  expect_seeds_to_meet("slot", std::bind_front(&SlotTarget::examine, &target),
                       {"seal: success",
                        "seal: out-of-memory",
                        "load: success",
                        "load: invalid-packet",
                        "load: out-of-memory",
                        "load: invalid-argument",
                        "execute: success",
                        "execute: invalid-state",
                        "execute: invalid-argument",
                        "execute: kernel-timeout",
                        "seal: device-fault",
                        "reserve: out-of-memory",
                        "seal reserved: success",
                        "seal reserved: device-fault",
                        "load: device-fault",
                        "load: invalid-state",
                        "restore: success",
                        "restore: invalid-state",
                        "restore: device-fault",
                        "run: success",
                        "run: invalid-argument",
                        "refused run: invalid-state",
                        "retire as completed: success",
                        "retire as completed: invalid-state",
                        "retire as failed: success",
                        "retire as failed: invalid-state",
                        "retire as fatal: success",
                        "check registry: invalid-state",
                        "check registry: device-fault"});
}

}  // namespace
}  // namespace lockstep::fuzz
