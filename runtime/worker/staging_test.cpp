#include "runtime/worker/staging.h"

#include <array>
#include <numeric>
#include <stdexcept>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;
using testing::ElementsAre;

class Tensors : public TargetTest {
 protected:
  // Copies the first argument to the second.
  Result<RunReport> copy(const RunArgs& args) {
    return run(args, [&](Orchestration& graph) {
      graph.submit(kernels_.copy,
                   TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)));
    });
  }
  DeviceTensor resident(std::uint32_t elements) {
    return {worker_.malloc(elements * sizeof(float)).value(), DType::kF32, {elements}};
  }
  Status upload(DeviceAddress address, const std::vector<float>& values) {
    return worker_.copy_to(address, std::as_bytes(std::span(values)));
  }
  Status download(DeviceAddress address) {
    return worker_.copy_from(std::as_writable_bytes(std::span(y_)), address);
  }

  std::vector<float> x_{1, 2, 3, 4};
  std::vector<float> y_{-1, -1, -1, -1};
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Tensors);

TEST_P(Tensors, InOutKeepsWhatNoTaskWritesAndScalarsArrive) {
  const auto report = run(RunArgs().inout("x", x_).scalar(0.5), [&](Orchestration& graph) {
    const Tensor odd = graph.tensor("x").slice(0, 1, 4, 2);
    graph.submit(kernels_.add_scalar,
                 TaskArgs().add_input(odd).add_output(odd).add_scalar(graph.scalar(0)));
  });
  EXPECT_THAT(report, Completes(1));
  EXPECT_THAT(x_, ElementsAre(1, 2.5, 3, 4.5));
}

TEST_P(Tensors, OutAndTemporariesStartAsTheSeedsPoison) {
  const auto left_by_a_lazy_kernel = [&](std::uint64_t poison) {
    options_.poison = poison;
    std::vector<std::uint32_t> out(4, 7);
    std::vector<std::uint32_t> copied(4, 7);
    const auto report =
        run(RunArgs().out("out", out).out("copied", copied), [&](Orchestration& graph) {
          const Tensor temporary = graph.allocate({DType::kU32, {4}});
          graph.submit(kernels_.noop, TaskArgs().add_output(graph.tensor("out"), temporary));
          graph.submit(kernels_.copy, TaskArgs().add_input(temporary).add_output(graph.tensor(1)));
        });
    EXPECT_THAT(report, Completes(2));
    return std::pair(out, copied);
  };
  const auto first = left_by_a_lazy_kernel(1);
  const auto second = left_by_a_lazy_kernel(100);
  EXPECT_THAT(first.first, testing::Each(testing::Ne(7U)));
  EXPECT_NE(first.first, second.first);
  EXPECT_NE(first.second, second.second);
  EXPECT_EQ(left_by_a_lazy_kernel(1), first);
}

TEST_P(Tensors, AFailedRunCopiesNothingBack) {
  const KernelId failing =
      kernel("failing", [](const KernelContext&) { throw std::range_error(""); });
  const auto report = run(RunArgs().inout("x", x_).out("y", y_), [&](Orchestration& graph) {
    const Tensor x = graph.tensor("x");
    const Tensor y = graph.tensor("y");
    graph.submit(kernels_.fill, TaskArgs().add_output(x).add_scalar(9));
    graph.submit(kernels_.fill, TaskArgs().add_output(y).add_scalar(9));
    graph.submit(failing, TaskArgs().add_input(x, y));
  });
  EXPECT_THAT(report, Fails(kKernelFailed, "task 2"));
  EXPECT_THAT(x_, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(y_, ElementsAre(-1, -1, -1, -1));
}

TEST_P(Tensors, HostArgumentsMayOverlapUnlessBothAreCopiedBack) {
  const std::span x(x_);
  EXPECT_THAT(copy(RunArgs().in("a", x.first(3)).out("b", x.last(3))), Completes(1));
  EXPECT_THAT(x_, ElementsAre(1, 1, 2, 3));
  EXPECT_THAT(copy(RunArgs().inout("a", x.first(2)).out("b", x.last(2))), Completes(1));
  EXPECT_THAT(x_, ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(copy(RunArgs().inout("a", x.first(2)).out("b", x.subspan(1, 2))),
              Fails(kInvalidArgument, R"("a" and "b" would be copied back over each other)"));
}

TEST_P(Tensors, DataMustFillItsShape) {
  EXPECT_THAT(copy(RunArgs().in("x", x_, Shape(2, 3)).out("y", y_, Shape(2, 3))),
              Fails(kInvalidArgument, R"("x": f32[2, 3] takes 24 bytes, but its data has 16)"));
  EXPECT_THAT(copy(RunArgs().in("x", std::span(x_).first(3)).out("y", y_, Shape(3))),
              Fails(kInvalidArgument, R"("y": f32[3] takes 12 bytes, but its data has 16)"));
  std::vector<float> empty;
  EXPECT_THAT(copy(RunArgs().in("x", empty).out("y", empty)), Completes(1));
}

// Reversing the dimensions of a 2 x ... x 2 tensor reverses the bits of each index.
TEST_P(Tensors, EveryDTypeMovesThroughAPermutedViewOfEveryRank) {
  constexpr std::array<int, kMaxRank> kTwos{2, 2, 2, 2, 2};
  constexpr std::array<int, kMaxRank> kFalling{4, 3, 2, 1, 0};
  for (std::uint8_t code = 0; code < kDTypeCount; ++code) {
    for (std::uint32_t rank = 1; rank <= kMaxRank; ++rank) {
      const DType dtype{code};
      const std::size_t width = element_bytes(dtype);
      std::vector<std::uint8_t> source(width << rank);
      std::iota(source.begin(), source.end(), std::uint8_t{0});
      std::vector<std::uint8_t> expected;
      for (std::size_t index = 0; index < source.size(); ++index) {
        std::size_t reversed = 0;
        for (std::uint32_t bit = 0; bit < rank; ++bit)
          reversed = 2 * reversed + (index / width >> bit & 1);
        expected.push_back(source[reversed * width + index % width]);
      }
      std::vector<std::uint8_t> result(source.size());
      const Shape shape = Shape::from<int>(std::span(kTwos).first(rank));
      RunArgs args;
      args.add({"x", Direction::kIn, dtype, shape, std::as_bytes(std::span(source))});
      args.add({"y", Direction::kOut, dtype, shape, {}, std::as_writable_bytes(std::span(result))});
      const auto report = run(args, [&](Orchestration& graph) {
        const Tensor x = graph.tensor("x").permute(Dims::from<int>(std::span(kFalling).last(rank)));
        graph.submit(kernels_.copy, TaskArgs().add_input(x).add_output(graph.tensor("y")));
      });
      ASSERT_THAT(report, Completes(1));
      ASSERT_EQ(result, expected) << name_of(dtype) << " of rank " << rank;
    }
  }
}

TEST_P(Tensors, InitialValuesFillEveryElementOfEveryWidth) {
  const auto filled = [&]<class T>(T value) {
    std::vector<T> result(37);
    const auto report = run(RunArgs().out("y", result), [&](Orchestration& graph) {
      const Tensor source = graph.allocate({dtype_of<T>(), {37}, "source", value});
      graph.submit(kernels_.copy, TaskArgs().add_input(source).add_output(graph.tensor("y")));
    });
    EXPECT_THAT(report, Completes(1));
    EXPECT_THAT(result, testing::Each(value));
  };
  filled(std::int8_t{-3});
  filled(std::uint16_t{0x1234});
  filled(0.1F);
  filled(std::int64_t{-0x0123'4567'89AB'CDEF});
}

TEST_P(Tensors, ResidentOnesCarryValuesBetweenRuns) {
  const DeviceTensor kept = resident(4);
  const auto unwritten = Fails(kUninitializedRead, "nothing has written byte 0");
  EXPECT_THAT(copy(RunArgs().in("kept", kept).out("y", y_)), unwritten);
  EXPECT_THAT(download(kept.address), unwritten);
  EXPECT_THAT(copy(RunArgs().in("x", x_).out("kept", kept)), Completes(1));
  EXPECT_THAT(copy(RunArgs().in("kept", kept).out("y", y_)), Completes(1));
  EXPECT_THAT(y_, ElementsAre(1, 2, 3, 4));
}

TEST_P(Tensors, ResidentMemoryKnowsWhichRangesAreWritten) {
  const DeviceAddress base = resident(4).address;
  ASSERT_THAT(upload(base + 12, {8}), Succeeds());
  ASSERT_THAT(upload(base, {5}), Succeeds());
  EXPECT_THAT(download(base), Fails(kUninitializedRead, "byte 4 of"));
  ASSERT_THAT(upload(base, {5, 6}), Succeeds());
  EXPECT_THAT(download(base), Fails(kUninitializedRead, "byte 8 of"));
  ASSERT_THAT(upload(base + 8, {7}), Succeeds());
  ASSERT_THAT(upload(base + 4, {9}), Succeeds());
  EXPECT_THAT(download(base), Succeeds());
  EXPECT_THAT(y_, ElementsAre(5, 9, 7, 8));
}

TEST_P(Tensors, ResidentOnesMustBeLiveInBoundsAndUnaliased) {
  const DeviceTensor whole = resident(4);
  const DeviceTensor shifted{whole.address + 4, DType::kF32, {4}};
  const auto outside = Fails(kInvalidArgument, "not inside one allocation of this worker");
  ASSERT_THAT(upload(whole.address, x_), Succeeds());
  EXPECT_THAT(upload(shifted.address, x_), outside);
  EXPECT_THAT(copy(RunArgs().in("x", x_).out("y", shifted)), outside);
  EXPECT_THAT(run(RunArgs().in("a", whole).in("b", whole), [](Orchestration&) {}), Completes(0));
  EXPECT_THAT(copy(RunArgs().in("a", whole).out("b", whole)),
              Fails(kInvalidArgument, R"("a" and "b" share device memory that the run may write)"));
  EXPECT_THAT(worker_.free(shifted.address), Fails(kInvalidArgument, "not the start of a live"));
  ASSERT_THAT(worker_.free(whole.address), Succeeds());
  EXPECT_THAT(worker_.free(whole.address), Fails(kInvalidArgument, "not the start of a live"));
  EXPECT_THAT(copy(RunArgs().in("x", whole).out("y", y_)), outside);
}

TEST_P(Tensors, AReplayRunsOnThemAsTheyNowAre) {
  const DeviceTensor kept = resident(4);
  ASSERT_THAT(upload(kept.address, x_), Succeeds());
  EXPECT_THAT(worker_.replay(options_), Fails(kInvalidState, "no successful run"));
  const auto report = run(RunArgs().inout("kept", kept), [&](Orchestration& graph) {
    const Tensor tensor = graph.tensor("kept");
    graph.submit(kernels_.add, TaskArgs().add_input(tensor, tensor).add_output(tensor));
  });
  ASSERT_THAT(report, Completes(1));
  EXPECT_THAT(worker_.replay(options_), Completes(1));
  ASSERT_THAT(download(kept.address), Succeeds());
  EXPECT_THAT(y_, ElementsAre(4, 8, 12, 16));
}

}  // namespace
}  // namespace lockstep
