#include "fuzz/launch/target.h"

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(LaunchSeeds, AgreeWithTheModelAndMeetEveryOutcome) {
  expect_seeds_to_meet("launch", std::bind_front(&KernelModeTarget::examine, KernelModeTarget()),
                       {"init: ok",
                        "init: invalid-state",
                        "init: out-of-memory",
                        "init: device-fault",
                        "init: illegal-in-capture",
                        "prepare_callable: invalid-packet",
                        "launch: ok",
                        "launch: invalid-argument",
                        "launch: invalid-state",
                        "launch: out-of-memory",
                        "launch: stream-in-use",
                        "launch: illegal-in-capture",
                        "launch: device-fault",
                        "capture_end: illegal-in-capture",
                        "capture_end: device-fault",
                        "graph_launch: with launches",
                        "graph_launch: illegal-in-capture",
                        "record: illegal-in-capture",
                        "wait: illegal-in-capture",
                        "query: illegal-in-capture",
                        "synchronize: illegal-in-capture",
                        "synchronize: invalid-state",
                        "synchronize: device-fault",
                        "synchronize: uninitialized-read",
                        "close: device-fault",
                        "close: illegal-in-capture"});
}

}  // namespace
}  // namespace lockstep::fuzz
