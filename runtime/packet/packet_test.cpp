#include "runtime/packet/packet.h"

#include <algorithm>

#include "runtime/packet/validate.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

std::vector<std::byte> bytes_in(const Packet& packet) {
  return {packet.bytes().begin(), packet.bytes().end()};
}

Packet packet_of(const Image& image) {
  Packet packet;
  packet.serialize(image);
  return packet;
}

// y = x + 0.5, by way of a temporary: three buffers, one layout, two tasks and one edge.
Orchestrate add_a_half(const TestKernels& kernels) {
  return [&](Orchestration& graph) {
    const Tensor sum = graph.allocate({DType::kF32, {4}, "sum"});
    graph.submit(kernels.add_scalar,
                 TaskArgs().add_input(graph.tensor("x")).add_output(sum).add_scalar(0.5));
    graph.submit(kernels.copy, TaskArgs().add_input(sum).add_output(graph.tensor("y")));
  };
}

class Packets : public BuildTest {
 protected:
  static PacketHeader& header_of(Packet& packet) {
    return *records_at<PacketHeader>(packet.mutable_bytes().data());
  }
  static ImageHeader& image_header_of(Packet& packet) {
    return *records_at<ImageHeader>(
        &packet.mutable_bytes()[sizeof(PacketHeader) + 2 * sizeof(Region)]);
  }
  Result<CheckedPacket> check(const Packet& packet) { return CheckedPacket::check(packet, table_); }

  // Damage with honest checksums.
  void expect_refused(const std::string& rule, void (*damage)(OwnedImage&)) {
    OwnedImage damaged = image_;
    damage(damaged);
    EXPECT_THAT(check(packet_of(damaged.view())), Fails(kInvalidPacket, rule));
  }
  void expect_framing_refused(const std::string& rule, void (*damage)(Packet&)) {
    Packet damaged = packet_;
    damage(damaged);
    damaged.update_checksums();
    EXPECT_THAT(check(damaged), Fails(kInvalidPacket, rule));
  }

  std::vector<float> x_{1, 2, 3, 4};
  std::vector<float> y_ = std::vector<float>(4);
  RunArgs args_ = RunArgs().in("x", x_).out("y", y_);
  OwnedImage image_ = builder_.build(args_, add_a_half(kernels_)).value()->image;
  Packet packet_ = packet_of(image_.view());
};

TEST_F(Packets, RoundTrip) {
  const Packet stored(packet_.bytes());
  const Result<CheckedPacket> checked = check(stored);
  ASSERT_THAT(checked, Succeeds());
  const Image& opened = checked->view().image;
  const Image original = image_.view();
  for_each_section(
      [](const char* name, auto left, auto right) {
        // The graph tests fill these three.
        const std::string_view section = name;
        EXPECT_EQ(left.empty(),
                  section == "calls" || section == "elements" || section == "definitions")
            << name;
        EXPECT_TRUE(std::ranges::equal(std::as_bytes(left), std::as_bytes(right))) << name;
      },
      opened, original);
  EXPECT_EQ(opened.argument_count, 2U);
  EXPECT_EQ(opened.heap_bytes, 64U);
  EXPECT_EQ(checked->census().tasks, 2U);
}

TEST_F(Packets, DependOnNeitherTheChipNorKernelIdsNorEarlierContents) {
  for (const Arch* arch : architectures()) {
    Worker worker(*arch);
    ASSERT_TRUE(worker.register_kernel("shifts ids", CoreType::kAic, [](const KernelContext&) {}));
    const TestKernels kernels(worker.kernels());
    ASSERT_THAT(worker.run(args_, add_a_half(kernels)), Completes(2));
    Packet reused(std::vector(4096, std::byte{0xFF}));
    reused.serialize(worker.last_build()->image.view());
    EXPECT_EQ(bytes_in(reused), bytes_in(packet_));
  }
}

TEST_F(Packets, RunOnAnyWorkerThatHasTheirKernels) {
  for (const auto& [arch, options] : all_targets()) {
    Worker worker(*arch);
    EXPECT_THAT(worker.run(args_, packet_, options),
                Fails(kInvalidPacket, R"(needs kernel "add_scalar", which is not registered)"));
    ASSERT_THAT(register_builtins(worker.kernels()), Succeeds());
    y_.assign(4, 0);
    EXPECT_THAT(worker.run(args_, packet_, options), Completes(2));
    EXPECT_THAT(y_, testing::ElementsAre(1.5, 2.5, 3.5, 4.5));
  }
}

TEST_F(Packets, TakeOnlyTheArgumentsTheyWereBuiltFor) {
  Worker worker;
  ASSERT_THAT(register_builtins(worker.kernels()), Succeeds());
  const auto run = [&](const RunArgs& args) { return worker.run(args, packet_); };
  const std::vector<std::int32_t> integers(4);
  const auto mismatch = Fails(kInvalidArgument, R"("x": the packet takes 4 elements of f32, with)");
  EXPECT_THAT(run(RunArgs().in("x", integers).out("y", y_)), mismatch);
  EXPECT_THAT(run(RunArgs().in("x", std::span(x_).first(3)).out("y", y_)), mismatch);
  EXPECT_THAT(run(RunArgs().inout("x", x_).out("y", y_)), mismatch);
  EXPECT_THAT(run(RunArgs().in("x", x_)), Fails(kInvalidArgument, "takes 2 tensors, not 1"));
  EXPECT_THAT(run(args_.scalar(1)), Fails(kInvalidArgument, "a packet takes no scalars"));
}

TEST_F(Packets, AreRefusedWithAnyByteChangedOrAnyOtherLength) {
  for (std::size_t index = 0; index < packet_.bytes().size(); ++index) {
    Packet flipped = packet_;
    flipped.mutable_bytes()[index] ^= std::byte{1} << index % 8;
    ASSERT_THAT(check(flipped), Fails(kInvalidPacket, "")) << index;
    Packet cut(packet_.bytes().first(index));
    ASSERT_THAT(check(cut), Fails(kInvalidPacket, "bytes")) << index;
    cut.update_checksums();
    ASSERT_THAT(check(cut), Fails(kInvalidPacket, "")) << index;
  }
  std::vector<std::byte> longer = bytes_in(packet_);
  longer.resize(longer.size() + 8);
  EXPECT_THAT(check(Packet(longer)), Fails(kInvalidPacket, "the header states"));
}

TEST_F(Packets, FramingRules) {
  expect_framing_refused("wrong magic", [](Packet& p) { header_of(p).magic[0] = 'l'; });
  expect_framing_refused("unknown packet version 2", [](Packet& p) { header_of(p).version = 2; });
  expect_framing_refused("no room for an image",
                         [](Packet& p) { header_of(p).argument_count = ~0U; });
  expect_framing_refused("too large", [](Packet& p) { image_header_of(p).counts[3] = ~0U; });
  expect_framing_refused("reserved section",
                         [](Packet& p) { image_header_of(p).counts.back() = 1; });
  expect_framing_refused("the sections take", [](Packet& p) { ++image_header_of(p).counts[3]; });
}

// Each line is the expected message and a statement that damages `image`.
#define EXPECT_RULE(rule, damage) expect_refused(rule, [](OwnedImage& image) { damage; })

TEST_F(Packets, ImageAndKernelRules) {
  EXPECT_RULE("more run arguments than buffers", image.argument_count = 4);
  EXPECT_RULE("the heap is too large", image.heap_bytes = kMaxHeapBytes + 1);
  EXPECT_RULE("the temporaries do not fill the heap", image.heap_bytes = kMaxHeapBytes);
  EXPECT_RULE("belong to no task", image.args.push_back(image.args[0]));
  EXPECT_RULE("belong to no task", image.scalars.emplace_back());
  EXPECT_RULE("belong to no task", image.edges.push_back(0));
  EXPECT_RULE("kernel record 65535: too many kernels", image.kernels.resize(65536));
  EXPECT_RULE("kernel record 1: its name is too long or outside", image.kernels[1].offset = ~0U);
  EXPECT_RULE("kernel record 0: its name is too long",
              image.kernels[0] = image.add_text(std::string(1025, 'k')));
}

TEST_F(Packets, BufferRules) {
  EXPECT_RULE("buffer record 0: unknown dtype", image.buffers[0].dtype = DType{kDTypeCount});
  EXPECT_RULE("buffer record 1: its name is", image.buffers[1].name.length = size32(image.text));
  EXPECT_RULE("buffer record 0: reserved bits", image.buffers[0].reserved = 1);
  EXPECT_RULE("buffer record 2: reserved bits", image.buffers[2].filled = 2);
  EXPECT_RULE("a fill value without the flag", image.buffers[2].fill_bits = 1);
  EXPECT_RULE("must be in, out or inout", image.buffers[1].direction = Direction::kTemp);
  EXPECT_RULE("a run argument has heap fields", image.buffers[0].heap_offset = 64);
  EXPECT_RULE("a run argument has heap fields", image.buffers[0].filled = 1);
  EXPECT_RULE("only temporaries follow", image.buffers[2].direction = Direction::kOut);
  EXPECT_RULE("does not follow the temporary before it", image.buffers[2].heap_offset = 64);
  EXPECT_RULE("buffer record 2: it ends past the heap", image.buffers[2].elements = 17);
}

TEST_F(Packets, LayoutRules) {
  EXPECT_RULE("layout record 0: unknown dtype", image.layouts[0].layout.dtype = DType{255});
  EXPECT_RULE("its rank is not 1 to 5", image.layouts[0].layout.rank = 0);
  EXPECT_RULE("its rank is not 1 to 5", image.layouts[0].layout.rank = 6);
  EXPECT_RULE("layout record 0: reserved bits", image.layouts[0].layout.reserved = 1);
  EXPECT_RULE("a stride is zero", image.layouts[0].layout.strides[0] = 0);
  EXPECT_RULE("beyond its rank", image.layouts[0].layout.sizes[4] = 1);
  EXPECT_RULE("beyond its rank", image.layouts[0].layout.strides[1] = 1);
  EXPECT_RULE("wrong element count", image.layouts[0].elements = 5);
  EXPECT_RULE("wrong extent", image.layouts[0].extent = 3);
  EXPECT_RULE("wrong contiguity flag", image.layouts[0].contiguous = 0);
  // The next two wrap to a count of 0 and an extent of 1.
  EXPECT_RULE("wrong element count",
              image.layouts[0] = LayoutRecord::of({DType::kF32, 2, 0, {65536, 65536}, {65536, 1}}));
  EXPECT_RULE("wrong extent",
              image.layouts[0] = LayoutRecord::of({DType::kF32, 1, 0, {5}, {1U << 30}}));
  EXPECT_RULE("more elements than its extent",
              image.layouts[0] = LayoutRecord::of({DType::kF32, 2, 0, {2, 2}, {1, 1}}));
}

TEST_F(Packets, ArgumentAndScalarRules) {
  EXPECT_RULE("argument record 3: no such buffer", image.args[3].buffer = 3);
  EXPECT_RULE("no such layout", image.args[0] = ArgRecord::of(0, 0, 1, Access::kRead));
  EXPECT_RULE("unknown access", image.args[0] = ArgRecord::of(0, 0, 0, Access{0}));
  EXPECT_RULE("unknown access", image.args[0] = ArgRecord::of(0, 0, 0, Access{5}));
  EXPECT_RULE("its dtype is not its buffer's", image.buffers[0].dtype = DType::kU8);
  EXPECT_RULE("it ends past its buffer", image.args[0].offset = 1);
  EXPECT_RULE("it ends past its buffer", image.args[0].offset = ~0U);
  EXPECT_RULE("argument record 1: it writes an input", image.args[1].buffer = 0);
  EXPECT_RULE("scalar record 0: unknown kind", image.scalars[0].kind = Scalar::Kind{3});
  EXPECT_RULE("scalar record 0: reserved bits", image.scalars[0].reserved[5] = 1);
}

TEST_F(Packets, TaskRules) {
  EXPECT_RULE("too many tensors or scalars", image.tasks[0].arg_count = 33);
  EXPECT_RULE("too many tensors or scalars", image.tasks[0].scalar_count = 17);
  EXPECT_RULE("do not follow the task before", image.tasks[1].first_arg = 0);
  EXPECT_RULE("do not follow the task before", image.tasks[1].first_scalar = 0);
  EXPECT_RULE("do not follow the task before", image.tasks[1].first_edge = 1);
  EXPECT_RULE("its arguments end past their section", image.tasks[1].arg_count = 3);
  EXPECT_RULE("its scalars end past their section", image.tasks[1].scalar_count = 1);
  EXPECT_RULE("its producers end past their section", image.tasks[1].edge_count = ~0U);
  EXPECT_RULE("task record 1: a producer does not precede it", image.edges[0] = 1);
  EXPECT_RULE("task record 0: reserved bits", image.tasks[0].reserved = 1);
  EXPECT_RULE("task record 0: unknown kind", image.tasks[0].kind = TaskKind{255});
  EXPECT_RULE("a task that uses no core has kernels", image.tasks[1].kind = TaskKind::kJoin);
  EXPECT_RULE("its block count is out of range", image.tasks[0].blocks = 0);
  EXPECT_RULE("its block count is out of range", image.tasks[0].blocks = kMaxBlocks + 1);
  EXPECT_RULE("a kernel task has no kernel", image.tasks[0].kernels[1] = kNoKernel);
  EXPECT_RULE("no such kernel", image.tasks[0].kernels[1] = 2);
  EXPECT_RULE("for the other type of core", image.tasks[0].kernels[0] = 0);
  EXPECT_RULE("wrong number of tensors or scalars", image.tasks[0].kernels[1] = 1);
  EXPECT_RULE("with less access", image.args[1] = ArgRecord::of(2, 0, 0, Access::kRead));
  EXPECT_RULE("would all write the same elements", image.tasks[0].kernels[2] = 0);
}

}  // namespace
}  // namespace lockstep
