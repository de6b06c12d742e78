// The interpreter's verdicts on all but plain kernel tasks.
#include <gmock/gmock.h>

#include "arch/a5/a5.h"
#include "props/reference/test_support.h"

namespace lockstep::props {
namespace {

Program with_tensors(const std::string& tasks, const std::string& graphs = "") {
  return parsed(program_json(joined({tensor_json("in", "u32", "[4]", "in", R"("fill": 1)"),
                                     tensor_json("x", "u32", "[4]", "inout", R"("fill": 5)"),
                                     tensor_json("t", "u32", "[4]", "temp")}),
                             tasks, graphs));
}

std::string judged(std::initializer_list<std::string> tasks, const std::string& graphs = "") {
  return ruling_on(with_tensors(joined(tasks), graphs));
}

std::string fill(const std::string& view, const std::string& value = "1",
                 const std::string& more = "") {
  return task_json("fill", '"' + view + '"',
                   R"("scalars": [)" + value + ']' + (more.empty() ? "" : ", " + more));
}

std::string set(const std::string& view, const std::string& value = "1") {
  return R"({"set": ")" + view + R"(", "value": )" + value + '}';
}

std::string get(const std::string& view) {
  return fill("x[3]", R"({"element": ")" + view + R"("})");
}

std::string await(const std::string& view, const std::string& value) {
  return task_json("await", '"' + view + '"', R"("scalars": [)" + value + ']');
}

TEST(TaskModel, NeitherAPredicatedTaskNorADummyInitialises) {
  const std::string read = task_json("roll", R"("t")");
  EXPECT_EQ(judged({fill("t", "1", R"("if": ["in[0]", "==", 1])"), read}),
            "uninitialized-read 1 t");
  EXPECT_EQ(judged({R"({"dummy": {"in": ["t"], "inout": ["t"]}})", read}),
            "uninitialized-read 1 t");
  EXPECT_EQ(judged({R"({"dummy": {"inout": ["in"]}})"}), "write-to-input 0 in");
  EXPECT_EQ(judged({R"({"dummy": {"inout": ["in", "t[9]"]}})"}), "view-out-of-bounds 0 t");
}

TEST(TaskModel, APredicateIsJudgedAfterTheReadsAndBeforeTheWrites) {
  const auto copy = [](const std::string& args, const std::string& operand) {
    return judged({task_json("copy", args, R"("if": [")" + operand + R"(", ">", 9])")});
  };
  EXPECT_EQ(copy(R"("t", "x")", "x[9]"), "uninitialized-read 0 t");
  EXPECT_EQ(copy(R"("x", "in")", "t[0]"), "uninitialized-read 0 t");
  EXPECT_EQ(copy(R"("x", "in")", "x"), "write-to-input 0 in");
  EXPECT_EQ(copy(R"("in", "x")", "x"), "invalid-program 0");
  EXPECT_EQ(copy(R"("in", "x")", "x[:0]"), "invalid-program 0");
}

TEST(TaskModel, TheCooperatingKernelsHaveTheirOwnRules) {
  EXPECT_EQ(judged({task_json("reduce_add", R"("t", "in")")}), "uninitialized-read 0 t");
  EXPECT_EQ(judged({task_json("reduce_add", R"("in", "x")")}), "write-to-input 0 in");
  for (const std::string& task :
       {task_json("reduce_add", R"("x", "x")"), task_json("copy_async", R"("x", "x")"),
        await("x", "1"), await("x[0]", "-1"), await("x[0]", "4294967296"),
        task_json("roll", R"("x")", R"("blocks": 2)"), task_json("roll", R"j("x.reshape(2, 2)")j"),
        task_json(R"({"aiv0": "await", "aiv1": "await"})", R"("x[0]")", R"("scalars": [0])"),
        std::string(R"({"allocate": []})")}) {
    EXPECT_EQ(judged({task}), "invalid-program 0") << task;
  }
}

TEST(TaskModel, ADeadlockRanksAfterEveryRefusal) {
  const std::string increment = task_json("reduce_add", R"("x[0]", "in[0]")");
  EXPECT_EQ(judged({increment, await("x[0]", "6")}), "ok");
  EXPECT_EQ(judged({await("x[0]", "6"), increment}), "deadlock 0");
  EXPECT_EQ(judged({await("x[0]", "6"), fill("in")}), "write-to-input 1 in");
  Program unwritten = with_tensors(await("x[0]", "6"));
  unwritten.tensors[2].direction = Direction::kOut;
  EXPECT_EQ(ruling_on(unwritten), "unwritten-output t");
}

TEST(TaskModel, AGroupMustFitTheChip) {
  const auto on_both = [](const std::string& lanes, const std::string& blocks) {
    const Program program =
        with_tensors(task_json(lanes, R"("x")", R"("sync_start": true, "blocks": )" + blocks));
    return ruling_on(program) + ", " + ruling_on(program, kA5);
  };
  EXPECT_EQ(on_both("roll", "48"), "ok, ok");
  EXPECT_EQ(on_both("roll", "72"), "sync-start-too-wide 0, ok");
  EXPECT_EQ(on_both("roll", "73"), "sync-start-too-wide 0, sync-start-too-wide 0");
  EXPECT_EQ(on_both(R"({"aic": "roll"})", "25"), "sync-start-too-wide 0, ok");
  EXPECT_EQ(on_both(R"({"aiv0": "roll", "aiv1": "roll"})", "25"), "sync-start-too-wide 0, ok");
  EXPECT_EQ(on_both(R"({"aic": "roll"})", R"("clusters")"), "ok, ok");
  EXPECT_EQ(judged({fill("in[9]", "1", R"("sync_start": true, "blocks": 49)")}),
            "sync-start-too-wide 0");
}

TEST(TaskModel, TheOrchestrationTouchesOnlyWhatNoTaskNeeds) {
  const std::string read = task_json("copy", R"("x[:2]", "t[:2]")");
  EXPECT_EQ(judged({set("t[0]"), get("t[0]"), read, get("x[0]"), set("x[2]")}), "ok");
  EXPECT_EQ(judged({read, set("x[1]")}), "host-element-access x");
  EXPECT_EQ(judged({read, get("t[1]")}), "host-element-access t");
  EXPECT_EQ(judged({R"({"dummy": {"inout": ["x"]}})", get("x[0]")}), "host-element-access x");
  EXPECT_EQ(judged({R"({"dummy": {"inout": ["t"]}})", get("t[0]")}), "uninitialized-read t");
  EXPECT_EQ(judged({fill("t", "1", R"("if": ["x[0]", "<", 0])"), set("x[0]")}),
            "host-element-access x");
  EXPECT_EQ(judged({read, set("x[1]", "-1")}), "invalid-program x");
  EXPECT_EQ(judged({set("in[0]", "-1")}), "write-to-input in");
  EXPECT_EQ(judged({get("t")}), "invalid-program t");

  const std::string graph = graph_json("g", R"("p")", fill("p[1]"));
  EXPECT_EQ(judged({call_json("g", R"("x")"), get("x[0]"), set("x[2]")}, graph), "ok");
  EXPECT_EQ(judged({call_json("g", R"("x")"), get("x[1]")}, graph), "host-element-access x");
}

TEST(TaskModel, OnlyAGraphInfersAgainInsideAManualScope) {
  EXPECT_EQ(judged({manual_json(manual_json("")), scope_json("")}), "ok");
  EXPECT_EQ(judged({manual_json(scope_json(""))}), "invalid-program");
  EXPECT_EQ(judged({manual_json(call_json("g"))}, graph_json("g", "", scope_json(""))), "ok");
}

TEST(TaskModel, ACallIsJudgedAsIfInlined) {
  const std::string graphs =
      joined({graph_json("inner", R"("a", "b")",
                         joined({fill("b[0]", R"("k")"), task_json("copy", R"("a", "b")")}),
                         R"("scalars": ["k"])"),
              graph_json("outer", R"("a", "b")",
                         call_json("inner", R"("a[:2]", "b[:2]")", R"("scalars": [2])"))});
  const auto call = [&](const std::string& args) {
    return judged({fill("t[0]"), call_json("outer", args)}, graphs);
  };
  EXPECT_EQ(call(R"("x", "t")"), "ok");
  EXPECT_EQ(call(R"("t", "x")"), "uninitialized-read 1.0.1 t");
  EXPECT_EQ(call(R"("x", "in")"), "write-to-input 1.0.0 in");
  EXPECT_EQ(call(R"("x", "x[1:]")"), "invalid-program 1.0.1");
  EXPECT_EQ(call(R"("x", "x[3:]")"), "view-out-of-bounds 1.0 x");
  EXPECT_EQ(call(R"("x[:9]", "in")"), "view-out-of-bounds 1 x");
  EXPECT_EQ(call(R"("x[:9]")"), "invalid-program 1");
}

TEST(TaskModel, CallsHoldBothSidesOfTheirLimits) {
  const std::string next = call_json("NEXT", R"("p")");
  EXPECT_EQ(ruling_on(call_chain(64, next, "")), "ok");
  EXPECT_EQ(ruling_on(call_chain(65, next, "")), "invalid-program 0");
  EXPECT_EQ(ruling_on(call_chain(3, next, call_json("g1", R"("p")"))), "invalid-program 0");
  EXPECT_EQ(ruling_on(wide_call(128, 64)), "ok");
  EXPECT_EQ(ruling_on(wide_call(129, 0)), "invalid-program 0");
  EXPECT_EQ(ruling_on(wide_call(1, 65)), "invalid-program 0");

  // 2^26 - 2 nodes, whose first leaf shows that the call was let in.
  Program doubling = call_chain(25, joined({next, next}), fill("p[9]"));
  Scope& outermost = doubling.graphs["g0"].root;
  doubling.graphs["g24"].root.steps.emplace_back(DummyTask{});
  outermost.steps.insert(outermost.steps.end(), 2, DummyTask{});
  EXPECT_THAT(ruling_on(doubling), testing::StartsWith("view-out-of-bounds"));
  outermost.steps.emplace_back(DummyTask{});
  EXPECT_EQ(ruling_on(doubling), "invalid-program 0");
}

}  // namespace
}  // namespace lockstep::props
