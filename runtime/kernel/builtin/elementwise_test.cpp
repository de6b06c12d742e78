#include <numeric>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

// Each kernel works on a row of its own, whose last element must stay as it is.
template <class T>
void expect_plain_loops(std::uint32_t length, std::uint32_t blocks) {
  const std::uint32_t width = length + 1;
  std::vector<T> in(width);
  std::iota(in.begin(), in.end(), T{3});
  std::vector<T> rows(6 * width);
  std::iota(rows.begin(), rows.end(), T{11});
  std::vector<T> expected = rows;
  for (std::uint32_t at = 0; at < length; ++at) {
    const auto element = [&](std::uint32_t row) -> T& { return expected[row * width + at]; };
    element(0) = 7;
    element(1) = in[at];
    element(2) = static_cast<T>(in[at] + element(2));
    element(3) = static_cast<T>(element(3) * in[at]);
    element(4) = static_cast<T>(in[at] + 9);
    element(5) = static_cast<T>(element(5) + in[at]);
  }

  Worker worker;
  const TestKernels kernels(worker.kernels());
  const auto orchestrate = [&](Orchestration& graph) {
    const Tensor from = graph.tensor(0).slice(0, 0, length);
    const auto row = [&](int index) {
      return graph.tensor(1).select(0, index).slice(0, 0, length);
    };
    const auto task = [&] { return TaskArgs().blocks(blocks); };
    graph.submit(kernels.fill, task().add_output(row(0)).add_scalar(7));
    graph.submit(kernels.copy, task().add_input(from).add_output(row(1)));
    graph.submit(kernels.add, task().add_input(from, row(2)).add_output(row(2)));
    graph.submit(kernels.mul, task().add_input(row(3), from).add_output(row(3)));
    graph.submit(kernels.add_scalar, task().add_input(from).add_output(row(4)).add_scalar(9.0));
    graph.submit(kernels.accumulate, task().add_inout(row(5)).add_input(from));
  };
  EXPECT_THAT(worker.run(RunArgs().in("in", in).inout("rows", rows, {6, width}), orchestrate),
              Completes(6));
  EXPECT_EQ(rows, expected) << length << " elements in " << blocks << " blocks";
}

TEST(Elementwise, EveryLengthGivesThePlainLoopsResult) {
  // One element, less than a vector, narrow vectors, and wide ones with a rest.
  for (const std::uint32_t length : {1, 3, 21, 1111}) {
    for (const std::uint32_t blocks : {1, 3}) {
      expect_plain_loops<float>(length, blocks);
      expect_plain_loops<std::int32_t>(length, blocks);
      expect_plain_loops<std::uint8_t>(length, blocks);
      expect_plain_loops<std::uint64_t>(length, blocks);
    }
  }
}

TEST(Elementwise, AResultThatBypassesTheCachesIsWhole) {
  constexpr std::size_t kLength = (2 << 20) + 1;
  std::vector<std::uint64_t> in(kLength);
  std::iota(in.data(), in.data() + kLength, 0);
  std::vector<std::uint64_t> out(kLength);
  Worker worker;
  const TestKernels kernels(worker.kernels());
  const auto orchestrate = [&](Orchestration& graph) {
    graph.submit(kernels.add_scalar,
                 TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)).add_scalar(5));
  };
  EXPECT_THAT(worker.run(RunArgs().in("in", in).out("out", out), orchestrate), Completes(1));
  std::iota(in.data(), in.data() + kLength, 5);
  EXPECT_TRUE(out == in);
}

}  // namespace
}  // namespace lockstep
