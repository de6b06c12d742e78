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

}  // namespace
}  // namespace lockstep::props
