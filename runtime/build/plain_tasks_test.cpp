// A kernel's first task takes the long way. These put each mistake in a later one.
#include "runtime/packet/validate.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

class PlainTasks : public BuildTest {
 protected:
  using Mistake = std::function<void(Orchestration&, const Tensor& x)>;

  // After sound tasks of add_scalar and noop on cells of "x".
  Result<BuildLease> build(const Mistake& then) {
    const RunArgs args = RunArgs()
                             .add(declared("x", Direction::kInOut, {8}, DType::kI32))
                             .add(declared("in", Direction::kIn, {8}, DType::kI32));
    return builder_.build(args, [&](Orchestration& graph) {
      const Tensor x = graph.tensor("x");
      for (int round = 0; round < 3; ++round) {
        add(graph, x.slice(0, 0, 2), x.slice(0, 2, 4));
        graph.submit(kernels_.noop, TaskArgs().add_input(x.slice(0, 0, 2)));
      }
      then(graph, x);
    });
  }
  void add(Orchestration& graph, const Tensor& from, const Tensor& to, Scalar value = 1) const {
    graph.submit(kernels_.add_scalar, TaskArgs().add_input(from).add_output(to).add_scalar(value));
  }
};

TEST_F(PlainTasks, AreHeldToTheirKernelsSignature) {
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                add(graph, x.slice(0, 0, 2), x.slice(0, 2, 4), 0.5);
              }),
              Fails(kInvalidProgram, "not a value of the tensor's dtype"));
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                add(graph, x.slice(0, 0, 2), x.slice(0, 2, 5));
              }),
              Fails(kInvalidProgram, "one shape"));
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                graph.submit(kernels_.add_scalar, TaskArgs().add_input(x));
              }),
              Fails(kInvalidProgram, "takes 2 tensors and 1 scalars"));
}

TEST_F(PlainTasks, MayWriteTheirOwnViewButNoOtherThatTheyRead) {
  for (std::int64_t start = 0; start <= 6; ++start) {
    const auto built = build([&](Orchestration& graph, const Tensor& x) {
      add(graph, x.slice(0, 3, 5), x.slice(0, start, start + 2));
    });
    EXPECT_EQ(built.has_value(), start != 2 && start != 4) << start << ": " << outcome_of(built);
  }
}

TEST_F(PlainTasks, AreJudgedOnWhatTheyTouch) {
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                add(graph, graph.tensor("in").slice(0, 0, 2), x.slice(0, 0, 2));
                add(graph, x.slice(0, 0, 2), graph.tensor("in").slice(0, 0, 2));
              }),
              Fails(kWriteToInput, "task 7"));
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                const Tensor half_written = graph.allocate({DType::kI32, {4}});
                add(graph, x.slice(0, 0, 2), half_written.slice(0, 0, 2));
                add(graph, half_written.slice(0, 0, 2), x.slice(0, 0, 2));
                add(graph, half_written.slice(0, 1, 3), x.slice(0, 0, 2));
              }),
              Fails(kUninitializedRead, "task 8"));
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                add(graph, x.slice(0, 0, 2), x.slice(0, 7, 9));
              }),
              Fails(kViewOutOfBounds, "slice 7:9"));
  EXPECT_THAT(build([&](Orchestration& graph, const Tensor& x) {
                Tensor ended;
                {
                  const Scope scope = graph.scope();
                  ended = graph.allocate({DType::kI32, {2}});
                  add(graph, x.slice(0, 0, 2), ended);
                }
                add(graph, x.slice(0, 0, 2), ended);
              }),
              Fails(kInvalidProgram, "after its scope closed"));
}

TEST_F(PlainTasks, AreEachShownToACheckThatMayLookAtOffsets) {
  const auto even = [](const KernelCall& call) -> const char* {
    return call.args[0].offset % 2 == 0 ? nullptr : "it starts at an odd element";
  };
  const KernelId aligned = table_
                               .add({"aligned", CoreType::kAiv, [](const KernelContext&) {},
                                     Signature{.tensors = {Access::kRead}, .check = even}})
                               .value();
  const auto read_cells = [&](std::initializer_list<std::int64_t> cells) {
    return build([&](Orchestration& graph, const Tensor& x) {
      for (const std::int64_t cell : cells)
        graph.submit(aligned, TaskArgs().add_input(x.select(0, cell)));
    });
  };
  EXPECT_THAT(read_cells({0, 2, 4, 5}), Fails(kInvalidProgram, "odd element"));

  const Result<BuildLease> sound = read_cells({0, 2, 4});
  ASSERT_THAT(sound, Succeeds());
  OwnedImage damaged = (*sound)->image;
  ++damaged.args.back().offset;
  Packet packet;
  packet.serialize(damaged.view());
  EXPECT_THAT(CheckedPacket::check(packet, table_), Fails(kInvalidPacket, "odd element"));
}

TEST_F(PlainTasks, AreValidatedAgainIfTheyDifferInMoreThanTheirPlaces) {
  const Result<BuildLease> sound = build([&](Orchestration& graph, const Tensor& x) {
    graph.submit(kernels_.noop, TaskArgs().add_input(x.slice(0, 0, 3)));
    for (int task = 0; task < 12; ++task) add(graph, x.slice(0, 0, 2), x.slice(0, 2, 4));
  });
  ASSERT_THAT(sound, Succeeds());
  const auto check = [&](void (*damage)(OwnedImage&)) {
    OwnedImage image = (*sound)->image;
    damage(image);
    Packet packet;
    packet.serialize(image.view());
    const Result<CheckedPacket> checked = CheckedPacket::check(packet, table_);
    return checked ? Status() : std::unexpected(checked.error());
  };
  EXPECT_THAT(check([](OwnedImage&) {}), Succeeds());
  EXPECT_THAT(check([](OwnedImage& image) { image.scalars.back() = ScalarRecord::of(0.5); }),
              Fails(kInvalidPacket, "not a value"));
  EXPECT_THAT(
      check([](OwnedImage& image) { image.args.back() = ArgRecord::of(0, 2, 1, Access::kWrite); }),
      Fails(kInvalidPacket, "one shape"));
  EXPECT_THAT(check([](OwnedImage& image) { image.tasks.back().reserved = 1; }),
              Fails(kInvalidPacket, "reserved"));
  EXPECT_THAT(check([](OwnedImage& image) { image.edges.back() = size32(image.tasks) - 1; }),
              Fails(kInvalidPacket, "does not precede"));
}

}  // namespace
}  // namespace lockstep
