#include "props/reference/conflicts.h"

#include <gmock/gmock.h>

#include "props/program/test_support.h"

namespace lockstep::props {
namespace {

using Lists = std::vector<std::vector<std::size_t>>;

Lists members_of(const std::vector<BitSet>& sets) {
  Lists lists;
  for (const BitSet& set : sets) lists.push_back(set.members());
  return lists;
}

TEST(Conflicts, FollowSharedElementsAndAfterEdges) {
  const std::string one = R"("scalars": [1])";
  std::string tasks;
  for (const std::string& task : {
           task_json("fill", R"("x[::2]")", one),
           task_json("fill", R"("x[1::2]")", one),          // Interleaved, but disjoint.
           task_json("copy", R"("x[100]", "y[0]")"),        // Read after write.
           task_json("copy", R"("x[100:102]", "y[1:3]")"),  // Two reads do not conflict.
           task_json("fill", R"("x[101]")", one),           // Write after read and after write.
           task_json("fill", R"("y[0]")", one + R"(, "name": "n")"),
           task_json("fill", R"("x[100:100]")", one + R"(, "after": ["n"])"),
       }) {
    tasks += (tasks.empty() ? "" : ",") + task;
  }
  const Conflicts conflicts = find_conflicts(parsed(program_json(
      tensor_json("x", "u8", "[200]", "temp") + "," + tensor_json("y", "u8", "[200]", "temp"),
      tasks)));
  EXPECT_EQ(members_of(conflicts.direct), (Lists{{}, {}, {0}, {0, 1}, {1, 3}, {2}, {5}}));
  EXPECT_EQ(members_of(conflicts.closure),
            (Lists{{}, {}, {0}, {0, 1}, {0, 1, 3}, {0, 2}, {0, 2, 5}}));
}

Program on_x(const std::string& tasks, const std::string& graphs = "") {
  return parsed(
      program_json(tensor_json("x", "u32", "[99]", "inout", R"("fill": 0)"), tasks, graphs));
}

std::string fill_task(const std::string& view, const std::string& more = "") {
  return task_json("fill", '"' + view + '"',
                   R"("scalars": [1])" + (more.empty() ? "" : ", " + more));
}

constexpr const char* kReduce = R"({"kernel": "reduce_add", "args": ["x[0]", "x[9]"]})";

TEST(Conflicts, ReductionsPassOnlyEachOther) {
  const Program program =
      on_x(joined({kReduce, kReduce, fill_task("x[1]", R"("if": ["x[0]", ">", 0])"), kReduce,
                   R"({"dummy": {"inout": ["x[:2]"]}})"}));
  EXPECT_EQ(members_of(find_conflicts(program).direct), (Lists{{}, {}, {0, 1}, {2}, {0, 1, 2, 3}}));
}

TEST(Conflicts, ALooseAccessWaitsForNothingAndIsWaitedFor) {
  const Program program =
      on_x(joined({fill_task("x[:2]"), task_json("copy", R"("x[0]", "x[5]")", R"("no_dep": [0])"),
                   task_json("copy", R"("x[0]", "x[1]")", R"("no_dep": [0])"),
                   manual_json(fill_task("x[5]")), fill_task("x[5]")}));
  EXPECT_EQ(members_of(find_conflicts(program).direct), (Lists{{}, {}, {0}, {}, {1, 3}}));
}

TEST(Conflicts, OnlyNoDepFollowsAnAllocationUnasked) {
  const std::string allocation = R"({"allocate": [)" + tensor_json("t", "u8", "[3]", "temp") + "]}";
  const Program program =
      on_x(joined({allocation, fill_task("t[0]"), fill_task("t[1]", R"("no_dep": [0])"),
                   manual_json(fill_task("t[2]"))}));
  EXPECT_EQ(members_of(find_conflicts(program).direct), (Lists{{}, {}, {0}, {}}));
}

TEST(Conflicts, ACallIsOrderedByItsWholeArgumentsAndItsNodesByRealElements) {
  const std::string graph =
      graph_json("g", R"("a", "b", "c", "unused")",
                 joined({task_json("reduce_add", R"("a[0]", "b[0]")"), fill_task("c[0]")}));
  const Conflicts conflicts = find_conflicts(on_x(
      joined({kReduce, fill_task("x[20]"), call_json("g", R"("x[:2]", "x[9:]", "x[3:5]", "x")"),
              fill_task("x[4]"), fill_task("x[6]"),
              manual_json(call_json("g", R"("x[7]", "x[8]", "x[8]", "x")"))}),
      graph));
  EXPECT_EQ(members_of(conflicts.direct), (Lists{{}, {}, {1}, {2}, {}, {}}));
  EXPECT_EQ(members_of(conflicts.inner[2].direct), (Lists{{}, {}}));
  EXPECT_EQ(members_of(conflicts.inner[5].direct), (Lists{{}, {0}}));
}

TEST(Conflicts, ARaceNeedsRealAccessesThatNothingOrders) {
  const auto stamp = [](const std::string& base) {
    return task_json("stamp", R"("x")", R"("no_dep": [0], "scalars": [)" + base + "]");
  };
  const std::string await = task_json("await", R"("x[0]")", R"("scalars": [0], "no_dep": [0])");
  EXPECT_EQ(find_race(on_x(joined({stamp("0"), stamp("1"), kReduce, await}))), std::nullopt);
  EXPECT_EQ(find_race(on_x(joined({fill_task("x", R"("name": "n")"),
                                   manual_json(fill_task("x", R"("after": ["n"])"))}))),
            std::nullopt);
  EXPECT_EQ(find_race(on_x(joined({stamp("1"), stamp("1")}))),
            "task 1 touches what task 0 does, and does not wait for it");
  EXPECT_NE(find_race(on_x(joined({fill_task("x[0]"), await}))), std::nullopt);

  const std::string graph =
      graph_json("g", R"("a", "b")", manual_json(joined({fill_task("a"), fill_task("b")})));
  EXPECT_EQ(find_race(on_x(call_json("g", R"("x[::2]", "x[1::2]")"), graph)), std::nullopt);
  EXPECT_THAT(find_race(on_x(call_json("g", R"("x[::2]", "x[::3]")"), graph)),
              testing::Optional(testing::StartsWith("task 0: node 1 touches")));
}

}  // namespace
}  // namespace lockstep::props
