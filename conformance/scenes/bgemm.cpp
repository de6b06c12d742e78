#include "conformance/scenes/catalog.h"
#include "conformance/scenes/host_math.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

// Matrices are stored tile by tile.
constexpr std::uint32_t kGrid = 4;
constexpr std::size_t kTileSide = 64;
constexpr std::size_t kTileElements = kTileSide * kTileSide;
constexpr std::size_t kBgemmElements = kTileElements * kGrid * kGrid;
// Not zero, or a runtime that never staged C would pass on zeroed memory.
constexpr float kBase = 0.25F;

void accumulate_kernel(const KernelContext& task) {
  const auto sum = task.inout<float>(0);
  const auto addend = task.input<float>(1);
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += addend[i];
}

// Calls visit(m, n, k) for each term A(m, k) @ B(k, n) of each tile C(m, n).
template <class Visit>
void for_each_term(const Visit& visit) {
  for (std::uint32_t m = 0; m < kGrid; ++m) {
    for (std::uint32_t n = 0; n < kGrid; ++n) {
      for (std::uint32_t k = 0; k < kGrid; ++k) visit(m, n, k);
    }
  }
}

std::vector<float> expected_c(const std::vector<float>& a, const std::vector<float>& b) {
  std::vector c(kBgemmElements, kBase);
  const auto tile = [](auto& matrix, std::size_t row, std::size_t column) {
    return std::span(matrix).subspan((row * kGrid + column) * kTileElements, kTileElements);
  };
  for_each_term([&](std::uint32_t m, std::uint32_t n, std::uint32_t k) {
    add_product(tile(a, m, k), tile(b, k, n), kTileSide, tile(c, m, n));
  });
  return c;
}

}  // namespace

Result<SceneResult> bgemm(SceneRun& run, Direction c_direction) {
  const KernelId multiply = run.kernel("tile_matmul", CoreType::kAic, matmul_kernel<float>);
  const KernelId accumulate = run.kernel("tile_add", CoreType::kAiv, accumulate_kernel);
  const auto orchestrate = [&](Orchestration& graph) {
    const auto tile = [&](std::string_view name, std::uint32_t row, std::uint32_t column) {
      const Tensor tiles = graph.tensor(name).reshape({kGrid, kGrid, kTileSide, kTileSide});
      return tiles.select(0, row).select(0, column);
    };
    for_each_term([&](std::uint32_t m, std::uint32_t n, std::uint32_t k) {
      const Submitted product =
          graph.submit(multiply, TaskArgs()
                                     .add_input(tile("A", m, k), tile("B", k, n))
                                     .add_output(NewTensor{DType::kF32, {kTileSide, kTileSide}}));
      graph.submit(accumulate, TaskArgs().add_inout(tile("C", m, n)).add_input(product.output()));
    });
  };

  Random random(1);
  const std::vector<float> a = normal_values(random, kBgemmElements, 0, 0.01F);
  const std::vector<float> b = normal_values(random, kBgemmElements, 0, 0.01F);
  const std::vector c(kBgemmElements, kBase);
  run.in("A", a);
  run.in("B", b);
  if (is_staged(c_direction)) {
    run.add("C", c_direction, c, {expected_c(a, b), 1e-3});
    return run.expect_tasks(2 * kGrid * kGrid * kGrid, orchestrate);
  }
  run.add("C", c_direction, c, {});
  return run.expect_refusal(
      {ErrorCode::kUninitializedRead,
       {R"(task 1 (kernel "tile_add")", R"(reads 4096 elements of "C")", R"(declare "C" INOUT)"}},
      orchestrate);
}

}  // namespace lockstep::conformance
