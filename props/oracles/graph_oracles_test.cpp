// The oracles on graph calls, predicates and sync_start, each shown one planted fault.
#include <gmock/gmock.h>

#include "props/oracles/reuse.h"
#include "props/oracles/test_support.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

using testing::HasSubstr;
using testing::Optional;

// In the trace, the first call's nodes are tasks 4 and 5, and the second's are 6 and 7.
class GraphOracles : public SoundRun {
 protected:
  GraphOracles()
      : SoundRun(
            joined({task_json("fill", R"("x[:20]")", R"("scalars": [2])"),
                    call_json("g", R"("x[:8]", "x[8:16]")"),
                    call_json("g", R"("x[100:108]", "x[108:116]")"),
                    task_json("roll", R"("x")", R"("blocks": 3, "sync_start": true)")}),
            graph_json("g", R"("a", "b")",
                       joined({task_json("fill", R"("a")",
                                         R"("scalars": [3], "blocks": 2, "if": ["b[0]", ">", 1])"),
                               task_json("copy", R"("a", "b")")}))) {}

  BlockEvent& event_of(std::uint32_t task, std::uint32_t block = 0) {
    return *std::ranges::find_if(trace_, [&](const BlockEvent& event) {
      return event.task == task && event.block == block;
    });
  }
  Complaint reuse() { return check_reuse(program_, counters_[0], counters_[1]); }
};

TEST_F(GraphOracles, NoticeANeedlessEdgeInADefinition) {
  KernelTask& first_node = *steps_of<KernelTask>(program_.graphs["g"])[0];
  first_node.predicate.reset();
  first_node.args[0].ops = {Subscript{{Range{0, 0}}}};
  EXPECT_THAT(order(), Optional(std::string("task 1: node 1 waits for node 0, and need not")));
}

TEST_F(GraphOracles, NoticeACallThatIsNotOne) {
  image_.tasks[2].kind = TaskKind::kDummy;
  EXPECT_THAT(order(), Optional(HasSubstr("task 2: the image has fewer tasks")));
}

TEST_F(GraphOracles, NoticeANodeThatStartsBeforeItsCallMay) {
  event_of(4, 1).core = CoreId{70};
  event_of(4, 1).start_ns = 0;
  EXPECT_THAT(execution(), Optional(HasSubstr(R"(node 0 (kernel "fill") started before)")));
}

TEST_F(GraphOracles, NoticeAConsumerThatPassesANode) {
  BlockEvent& node = event_of(7);
  node.start_ns = node.end_ns = 1'000'000'000;
  EXPECT_THAT(execution(), Optional(HasSubstr(R"(task 3 (kernel "roll") started before)")));
}

TEST_F(GraphOracles, NoticeAPredicatedTaskThatRunsInPart) {
  ASSERT_EQ(std::ranges::count(trace_, 6U, &BlockEvent::task), 0);
  std::erase(trace_, BlockEvent(event_of(4, 1)));
  EXPECT_THAT(execution(), Optional(HasSubstr("ran 1 kernels for 2 blocks")));
}

TEST_F(GraphOracles, NoticeAKernelForNoTask) {
  BlockEvent stray = event_of(0);
  stray.task = 8;
  stray.core = CoreId{70};
  trace_.push_back(stray);
  EXPECT_THAT(execution(), Optional(HasSubstr("does not exist")));
}

TEST_F(GraphOracles, NoticeAGroupThatSharesACore) {
  BlockEvent& moved = event_of(3, 1);
  moved.core = event_of(3).core;
  moved.start_ns = moved.end_ns = event_of(3).end_ns;
  EXPECT_THAT(execution(), Optional(HasSubstr("used a core twice")));
}

TEST_F(GraphOracles, NoticeAGroupThatStartsWhileOneOfItsCoresIsBusy) {
  image_.tasks[3].edge_count = 0;
  setup_.options.aicpu_threads = 3;
  event_of(3, 0).core = CoreId{70};
  event_of(3, 0).start_ns = 0;
  event_of(3, 1).core = event_of(5).core;
  event_of(3, 2).core = CoreId{71};
  EXPECT_THAT(execution(), Optional(HasSubstr("before all of its cores were free")));
}

TEST_F(GraphOracles, NoticeCallsThatAreInlinedOrRecordedAgain) {
  ASSERT_EQ(reuse(), std::nullopt);
  const auto after = [&](const auto& damage) {
    const std::array<GraphCounters, 2> sound = counters_;
    damage();
    const Complaint complaint = reuse();
    counters_ = sound;
    return complaint.value_or("nothing");
  };
  EXPECT_THAT(after([&] { counters_[0].slots = 6; }), HasSubstr("4 tasks took 6 slots"));
  EXPECT_THAT(after([&] { counters_[0].records = 0; }), HasSubstr("gave 0 records"));
  EXPECT_THAT(after([&] { counters_[0].hits = 0; }), HasSubstr("and 0 hits"));
  EXPECT_THAT(after([&] { counters_[1].records = 1; }), HasSubstr("a second run"));
}

}  // namespace
}  // namespace lockstep::props
