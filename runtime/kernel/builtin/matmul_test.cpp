#include "runtime/base/random.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

// Sizes past one tile in every dimension, and a multiple of none, reach every edge of the tiling.
template <class T>
void expect_the_plain_loops_bits(const std::function<T(Random&)>& draw) {
  constexpr std::size_t kRows = 71;
  constexpr std::size_t kDepth = 131;
  constexpr std::size_t kColumns = 101;
  Random random(1);
  std::vector<T> a(kRows * kDepth);
  std::vector<T> b_transposed(kColumns * kDepth);
  for (std::vector<T>* operand : {&a, &b_transposed})
    std::ranges::generate(*operand, [&] { return draw(random); });
  std::vector<T> expected(kRows * kColumns);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    for (std::size_t k = 0; k < kDepth; ++k) {
      expected[at] += a[at / kColumns * kDepth + k] * b_transposed[at % kColumns * kDepth + k];
    }
  }

  Worker worker;
  const TestKernels kernels(worker.kernels());
  for (const int blocks : {1, 3}) {
    std::vector<T> c(expected.size());
    const auto report = worker.run(
        RunArgs()
            .in("a", a, {kRows, kDepth})
            .in("b", b_transposed, {kColumns, kDepth})
            .out("c", c, {kRows, kColumns}),
        [&](Orchestration& graph) {
          graph.submit(kernels.matmul, TaskArgs()
                                           .add_input(graph.tensor(0), graph.tensor(1).transpose())
                                           .add_output(graph.tensor(2))
                                           .blocks(blocks));
        });
    EXPECT_THAT(report, Completes(1));
    EXPECT_EQ(c, expected);
  }
}

TEST(Matmul, SumsFloatsInRisingK) {
  expect_the_plain_loops_bits<float>(
      [](Random& random) { return static_cast<float>(random.below(1 << 20)) / 777 - 600; });
}

TEST(Matmul, WrapsIntegers) {
  expect_the_plain_loops_bits<std::uint64_t>([](Random& random) { return random.next(); });
}

}  // namespace
}  // namespace lockstep
