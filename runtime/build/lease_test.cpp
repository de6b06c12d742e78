#include "runtime/build/lease.h"

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

TEST(BuildLease, RunsOnlyOnTheShapesThatItWasBuiltFor) {
  Worker worker;
  std::vector<std::int32_t> x(6);
  const auto shaped = [&](std::uint32_t rows, std::uint32_t columns) {
    return std::move(RunArgs().inout("x", x, {rows, columns}));
  };
  const auto mark_second_row = [](Orchestration& graph) { graph.set(graph.tensor(0), {1, 0}, 7); };
  const BuildLease build = worker.build(shaped(2, 3), mark_second_row).value();
  EXPECT_THAT(worker.run(shaped(3, 2), build),
              Fails(ErrorCode::kInvalidArgument, "build it again"));
  EXPECT_THAT(x, testing::Each(0));
  EXPECT_THAT(worker.run(shaped(2, 3), build), Completes(0));
  EXPECT_THAT(x, testing::ElementsAre(0, 0, 0, 7, 0, 0));
}

}  // namespace
}  // namespace lockstep
