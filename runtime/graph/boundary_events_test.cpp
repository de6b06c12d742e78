#include "runtime/graph/definition.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

// For each column of tensor 0 that the mask names: reads it, or writes it. Reads come first, twice.
void touch_columns(GraphBody& graph, KernelId noop, unsigned read_mask, unsigned write_mask) {
  const Tensor matrix = graph.tensor(0);
  for (const auto& [mask, access] :
       {std::pair(read_mask, Access::kRead), std::pair(read_mask, Access::kRead),
        std::pair(write_mask, Access::kWrite)}) {
    for (std::uint32_t column = 0; column < matrix.size(1); ++column) {
      if ((mask >> column & 1) != 0)
        graph.submit(noop, TaskArgs().add(matrix.select(1, column), access));
    }
  }
}

class BoundaryEvents : public BuildTest {
 protected:
  Result<BuildLease> call(Direction direction, unsigned read_mask, unsigned write_mask) {
    return builder_.build(
        RunArgs().add(declared("m", direction, {4, 3})), [&](Orchestration& graph) {
          graph.submit_graph(touch_columns, TaskArgs().add_tensors(graph.tensor(0)), kernels_.noop,
                             read_mask, write_mask);
        });
  }
  std::size_t events(Direction direction, unsigned read_mask, unsigned write_mask) {
    const HostBuild& build = *call(direction, read_mask, write_mask).value();
    return build.definitions.begin()->second->boundary_events.size();
  }
};

TEST_F(BoundaryEvents, AViewThatIsReadTwiceIsOne) {
  EXPECT_EQ(events(Direction::kIn, 0b011, 0), 2U);
}

TEST_F(BoundaryEvents, WritesThatFillAStretchAreOne) {
  EXPECT_EQ(events(Direction::kOut, 0, 0b111), 1U);
}

TEST_F(BoundaryEvents, WritesThatLeaveAGapDoNotFillIt) {
  EXPECT_THAT(call(Direction::kOut, 0, 0b101),
              Fails(ErrorCode::kUnwrittenOutput, "the first at [0, 1]"));
}

TEST_F(BoundaryEvents, FillingAStretchDoesNotExcuseAnEarlierRead) {
  EXPECT_THAT(call(Direction::kOut, 0b010, 0b111),
              Fails(ErrorCode::kUninitializedRead, "the first at [0, 1]"));
}

}  // namespace
}  // namespace lockstep
