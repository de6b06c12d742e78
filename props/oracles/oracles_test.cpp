// Each oracle is shown a sound run, and then the same run with one fault planted.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "props/oracles/test_support.h"

namespace lockstep::props {
namespace {

using testing::HasSubstr;
using testing::Optional;

// Tasks 0 and 1 are independent, 2 follows both, and the wide MIX task 3 follows 2.
class Oracles : public SoundRun {
 protected:
  Oracles()
      : SoundRun(joined({task_json("fill", R"("x[0]")", R"("scalars": [2])"),
                         task_json("fill", R"("x[1]")", R"("scalars": [3])"),
                         task_json("add", R"("x[0]", "x[1]", "x[2]")"),
                         task_json(R"({"aic": "stamp", "aiv1": "stamp"})", R"("x")",
                                   R"("scalars": [1], "blocks": 24)")})) {}

  BlockEvent& event_on(std::uint32_t core) {
    return *std::ranges::find(trace_, CoreId{core}, &BlockEvent::core);
  }
};

TEST_F(Oracles, NoticeAMissingEdge) {
  image_.tasks[2].edge_count = 1;
  EXPECT_THAT(order(), Optional(HasSubstr("task 2 must wait for task")));
}

TEST_F(Oracles, NoticeANeedlessEdge) {
  image_.tasks[1].first_edge = size32(image_.edges);
  image_.tasks[1].edge_count = 1;
  image_.edges.push_back(0);
  EXPECT_THAT(order(), Optional(std::string("task 1 waits for task 0, and need not")));
}

TEST_F(Oracles, NoticeAWrongElementOrCount) {
  Outcome wrong = outcome_;
  wrong.outputs[0].bytes[2 * sizeof(float)] ^= std::byte{1};
  EXPECT_THAT(check_result(program_, interpret(program_), wrong),
              Optional(HasSubstr("element 2 of \"x\"")));
  EXPECT_THAT(check_identical(program_, outcome_, outcome_, wrong),
              Optional(HasSubstr("element 2 of \"x\"")));
  wrong.completed = 3;
  EXPECT_THAT(check_identical(program_, outcome_, outcome_, wrong),
              Optional(HasSubstr("3 tasks completed, not 4")));
}

TEST_F(Oracles, NoticeAWrongRefusal) {
  const Verdict refused =
      std::unexpected(Refusal{{ErrorCode::kWriteToInput, ""}, {TaskIndex{1}}, "x"});
  const auto judge = [&](ErrorCode code, const char* message) {
    return check_result(program_, refused, fail(code, message));
  };
  EXPECT_EQ(judge(ErrorCode::kWriteToInput, R"(task 1: writes "x")"), std::nullopt);
  EXPECT_NE(judge(ErrorCode::kInvalidProgram, R"(task 1: writes "x")"), std::nullopt);
  EXPECT_NE(judge(ErrorCode::kWriteToInput, R"(task 12: writes "x")"), std::nullopt);
  EXPECT_NE(judge(ErrorCode::kWriteToInput, R"(task 1: writes "y")"), std::nullopt);
  EXPECT_NE(check_result(program_, refused, outcome_), std::nullopt);
}

TEST_F(Oracles, NoticeAWrongNode) {
  const Verdict refused =
      std::unexpected(Refusal{{ErrorCode::kInvalidProgram, ""}, {TaskIndex{3}, TaskIndex{1}}});
  const auto judge = [&](const char* message) {
    return check_result(program_, refused, fail(ErrorCode::kInvalidProgram, message));
  };
  EXPECT_EQ(judge(R"(task 3 (graph "g"): node 1 (kernel "add"): why)"), std::nullopt);
  EXPECT_NE(judge(R"(task 3 (graph "g"): node 0 (graph "h"): node 1: why)"), std::nullopt);
  EXPECT_NE(judge(R"(task 3 (graph "g"): why)"), std::nullopt);
}

TEST_F(Oracles, AllowAToleranceOnlyWhereAndAsFarAsItIsGiven) {
  Outcome expected = outcome_;
  expected.outputs[0].tolerances.resize(2000);
  expected.outputs[0].tolerances[2] = 1e-6;
  const auto judge = [&](std::size_t element, std::byte flipped) {
    Outcome actual = outcome_;
    actual.outputs[0].bytes[element * sizeof(float)] ^= flipped;
    return check_result(program_, expected, actual);
  };
  EXPECT_EQ(judge(2, std::byte{2}), std::nullopt);
  EXPECT_THAT(judge(2, std::byte{4}), Optional(HasSubstr("or within 1e-06 of it")));
  EXPECT_NE(judge(1, std::byte{1}), std::nullopt);
}

TEST_F(Oracles, NoticeALostBlock) {
  trace_.pop_back();
  EXPECT_THAT(execution(), Optional(HasSubstr("ran 47 kernels")));
}

TEST_F(Oracles, NoticeABlockRunTwice) {
  event_on(69).block = event_on(66).block;
  EXPECT_THAT(execution(), Optional(HasSubstr("once on each of its lanes")));
}

TEST_F(Oracles, NoticeAnEarlyStart) {
  event_on(69).start_ns = 0;
  EXPECT_THAT(execution(), Optional(HasSubstr("started before its producers")));
}

TEST_F(Oracles, NoticeAMixBlockOnTwoClusters) {
  std::swap(event_on(69).block, event_on(66).block);
  EXPECT_THAT(execution(), Optional(HasSubstr("on core")));
}

TEST_F(Oracles, NoticeADoubleBookedCore) {
  BlockEvent twin = event_on(66);
  twin.block = event_on(69).block;
  event_on(68) = twin;
  EXPECT_THAT(execution(), Optional(std::string("core 66 runs two kernels at once")));
}

TEST_F(Oracles, NoticeAClusterThatIsNeverUsed) {
  for (const std::uint32_t core : {69, 71}) {
    BlockEvent& event = event_on(core);
    event.start_ns = event.end_ns = event_on(core - 3).end_ns;
    event.core = CoreId{core - 3};
  }
  EXPECT_THAT(execution(), Optional(HasSubstr("used 46 cores, not 48")));
}

}  // namespace
}  // namespace lockstep::props
