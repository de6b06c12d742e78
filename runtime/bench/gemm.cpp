#include <algorithm>

#include "runtime/base/random.h"
#include "runtime/bench/blas.h"
#include "runtime/bench/builtin_run.h"
#include "runtime/bench/suites.h"

namespace lockstep::bench {
namespace {

constexpr std::uint32_t kGemmSize = 2048;
constexpr std::uint32_t kGemmTile = 512;
constexpr double kGemmFlops = 2.0 * kGemmSize * kGemmSize * kGemmSize;

// Small whole numbers, so that every order of summation gives the exact product.
struct Product {
  explicit Product(std::uint64_t seed) : random(seed) {
    const Shape shape{kGemmSize, kGemmSize};
    args.in("a", a, shape).in("b", b, shape).inout("c", c, shape);
  }

  std::vector<float> drawn(std::size_t count) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random.below(8)) + 1; });
    return values;
  }

  // Freivalds' check, with positive weights: any one wrong element shows.
  void verify(const std::string& name) {
    const auto times = [](const std::vector<float>& matrix, const std::vector<double>& vector) {
      std::vector<double> result(kGemmSize);
      for (std::size_t at = 0; at < matrix.size(); ++at) {
        result[at / kGemmSize] += matrix[at] * vector[at % kGemmSize];
      }
      return result;
    };
    const std::vector<float> floats = drawn(kGemmSize);
    const std::vector<double> weights(floats.begin(), floats.end());
    if (times(a, times(b, weights)) != times(c, weights)) {
      throw std::runtime_error(name + " gives the wrong product");
    }
  }

  Random random;
  std::vector<float> a = drawn(kGemmSize * kGemmSize);
  std::vector<float> b = drawn(a.size());
  std::vector<float> c = std::vector<float>(a.size());
  RunArgs args;
};

// A matrix core multiplies two tiles into a temporary, and a vector core adds that to the result.
void submit_tiled(Orchestration& graph, const Builtins& kernels) {
  const auto tile = [&](const char* name, std::uint32_t top, std::uint32_t left) {
    return graph.tensor(name).slice(0, top, top + kGemmTile).slice(1, left, left + kGemmTile);
  };
  for (std::uint32_t i = 0; i < kGemmSize; i += kGemmTile) {
    for (std::uint32_t j = 0; j < kGemmSize; j += kGemmTile) {
      const Tensor sum = tile("c", i, j);
      const Tensor part = graph.allocate({DType::kF32, {kGemmTile, kGemmTile}});
      for (std::uint32_t k = 0; k < kGemmSize; k += kGemmTile) {
        graph.submit(
            kernels.matmul,
            TaskArgs().add_input(tile("a", i, k), tile("b", k, j)).add_output(k == 0 ? sum : part));
        if (k > 0) graph.submit(kernels.accumulate, TaskArgs().add_inout(sum).add_input(part));
      }
    }
  }
}

class BlasCall : public Timed {
 public:
  BlasCall(Product& product, std::uint32_t threads) : product_(product), threads_(threads) {}
  void run() override {
    blas_.multiply(product_.a.data(), product_.b.data(), product_.c.data(), kGemmSize,
                   static_cast<int>(threads_));
  }

 private:
  Blas blas_ = blas().value();
  Product& product_;
  std::uint32_t threads_;
};

}  // namespace

Summarize add_gemm(const Setting& setting) {
  const auto add = [&](const std::string& name, const BuiltinRun::Submit& submit) {
    add_benchmark(name, 1, [=](const TimeRuns& time_runs) {
      Product product(setting.seed);
      BuiltinRun run(product.args, submit, setting.threads);
      time_runs(run);
      run.copy_back();
      product.verify(name);
    });
  };
  add("gemm/tiled", submit_tiled);
  add("gemm/whole", [setting](Orchestration& graph, const Builtins& kernels) {
    graph.submit(kernels.matmul, TaskArgs()
                                     .add_input(graph.tensor("a"), graph.tensor("b"))
                                     .add_output(graph.tensor("c"))
                                     .blocks(setting.threads));
  });
  if (blas()) {
    add_benchmark("gemm/openblas", 1, [setting](const TimeRuns& time_runs) {
      Product product(setting.seed);
      BlasCall call(product, setting.threads);
      time_runs(call);
      product.verify("gemm/openblas");
    });
  }
  return [](const Figures& figures) {
    Table table("f32 product, 2048 square");
    table.column("GFLOP/s");
    table.add("Tiles of 512, in 112 tasks", std::array{kGemmFlops / figures["gemm/tiled"]});
    table.add("One task, a block per thread", std::array{kGemmFlops / figures["gemm/whole"]});
    table.add("One call of OpenBLAS", std::array{kGemmFlops / figures["gemm/openblas"]});
    using enum Target::Bound;
    return Findings{table.text(),
                    {{"Tiled bgemm, 2048 square: speed over one call of its kernel", kAtLeast, 80,
                      "%", 100 * figures["gemm/whole"] / figures["gemm/tiled"]},
                     {"Tiled bgemm: speed over one call of OpenBLAS", kAtLeast, 80, "%",
                      100 * figures["gemm/openblas"] / figures["gemm/tiled"]}}};
  };
}

}  // namespace lockstep::bench
