#include "fuzz/mailbox/target.h"

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(MailboxSeeds, AgreeWithTheQueueAndMeetEveryOutcome) {
  expect_seeds_to_meet("mailbox", examine_mailbox,
                       {"reserve: no room", "reserve: last", "reserve: lost a race",
                        "drain: nothing", "drain: held up by a ticket", "drain: after two wraps"});
}

}  // namespace
}  // namespace lockstep::fuzz
