#include "runtime/base/random.h"
#include "runtime/kernel/builtin/kernels.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using builtin::VectorWidth;

template <class T>
void expect_the_plain_loops_bits(std::size_t rows, std::size_t depth, std::size_t columns,
                                 const std::function<T(Random&)>& draw) {
  Random random(1);
  std::vector<T> a(rows * depth);
  std::vector<T> b_transposed(columns * depth);
  for (std::vector<T>* operand : {&a, &b_transposed})
    std::ranges::generate(*operand, [&] { return draw(random); });
  std::vector<T> expected(rows * columns);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    for (std::size_t k = 0; k < depth; ++k) {
      expected[at] += a[at / columns * depth + k] * b_transposed[at % columns * depth + k];
    }
  }

  std::vector<T> b(b_transposed.size());
  for (std::size_t at = 0; at < b.size(); ++at)
    b[at] = b_transposed[at % columns * depth + at / columns];

  for (const VectorWidth width : {VectorWidth::k16, VectorWidth::k32, VectorWidth::k64}) {
    if (width > builtin::widest_vectors()) break;
    Worker worker;
    const auto multiply = [width](const KernelContext& task) { builtin::matmul_on(width, task); };
    const KernelId matmul = worker.register_kernel("matmul", CoreType::kAic, multiply).value();
    std::vector<T> dense(expected.size());
    std::vector<T> strided(expected.size());
    const auto report = worker.run(
        RunArgs()
            .in("a", a, {rows, depth})
            .in("b", b, {depth, columns})
            .in("b_transposed", b_transposed, {columns, depth})
            .out("dense", dense, {rows, columns})
            .out("strided", strided, {rows, columns}),
        [&](Orchestration& graph) {
          graph.submit(
              matmul,
              TaskArgs().add_input(graph.tensor(0), graph.tensor(1)).add_output(graph.tensor(3)));
          // The transposed product, in which the left operand is dense and the rest are not.
          graph.submit(matmul, TaskArgs()
                                   .add_input(graph.tensor(2), graph.tensor(0).transpose())
                                   .add_output(graph.tensor(4).transpose())
                                   .blocks(3));
        });
    EXPECT_THAT(report, Completes(2));
    EXPECT_EQ(dense, expected) << static_cast<int>(width);
    EXPECT_EQ(strided, expected) << static_cast<int>(width);
  }
}

// Each dimension in turn is past one tile, and none is a multiple of a block.
template <class T>
void expect_the_plain_loops_bits(const std::function<T(Random&)>& draw) {
  expect_the_plain_loops_bits<T>(7, 259, 71, draw);
  expect_the_plain_loops_bits<T>(523, 3, 67, draw);
  expect_the_plain_loops_bits<T>(7, 131, 579, draw);
  expect_the_plain_loops_bits<T>(5, 0, 3, draw);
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
