// The subcommands for packets: pack and inspect.
#include "conformance/cli/test_support.h"
#include "runtime/build/host_build.h"
#include "runtime/launch/context.h"
#include "runtime/packet/packet.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {
namespace {

class PacketCommands : public CommandTest {
 protected:
  [[nodiscard]] Packet vector_packet() const {
    EXPECT_EQ(lockstep("pack examples/vector.json -o vector").status, 0);
    const std::string bytes = read("vector");
    return Packet(std::as_bytes(std::span(bytes)));
  }
  void save(const Packet& packet) const {
    ASSERT_TRUE(props::write_file(path("packet"), packet.bytes()));
  }
};

// A call of "outer", which calls "inner" and then runs a kernel on the temporary that it wrote.
Packet nested_packet(Worker& worker) {
  const KernelId mine =
      worker.register_kernel("mine", CoreType::kAiv, [](const KernelContext&) {}).value();
  static constexpr auto kInner = [](GraphBody& body, KernelId id) {
    body.submit(id, TaskArgs().add_output(body.tensor(0)));
  };
  constexpr auto kOuter = [](GraphBody& body, KernelId id) {
    const Tensor temporary = body.allocate({DType::kF32, {4}, "t", 0});
    body.submit_graph(GRAPH_KEY("inner"), kInner, TaskArgs().add_inout(temporary), id);
    body.submit(id, TaskArgs().add_input(temporary));
  };
  const auto orchestrate = [&](Orchestration& graph) {
    graph.submit_graph(GRAPH_KEY("outer"), kOuter, TaskArgs().add_scalar(1), mine);
  };
  return worker.build({}, orchestrate).value().serialize();
}

TEST_F(PacketCommands, APackedProgramIsDescribed) {
  const Json packed = succeed("pack examples/vector.json -o packet");
  EXPECT_EQ(packed.at("bytes"), read("packet").size());
  EXPECT_EQ(packed.at("tasks"), 5);
  const Json seen = succeed("inspect packet --tasks 4");
  EXPECT_EQ(seen.at("version"), kPacketVersion);
  EXPECT_EQ(seen.at("binding"), nullptr);
  EXPECT_EQ(seen.at("tasks"), 5);
  EXPECT_EQ(seen.at("sections").at("tasks").at("bytes"), 5 * sizeof(TaskRecord));
  EXPECT_EQ(
      seen.at("tensors").at(2),
      Json::parse(R"({"name": "result", "direction": "out", "dtype": "f32", "elements": 6})"));
  EXPECT_EQ(seen.at("kernels").at(1), Json::parse(R"({"name": "add", "built_in": true})"));
  EXPECT_EQ(seen.at("first_tasks").size(), 4U);
  EXPECT_EQ(seen.at("first_tasks").at(3).at("producers"), Json::array({1, 2}));
  EXPECT_EQ(seen.at("slots").at("a5").at("heap_bytes"), 3 * kHeapAlignment);

  const std::string text = lockstep("inspect packet --tasks 4").out;
  for (const char* phrase : {"unbound", R"("mul", blocks 1, producers [1, 2])", "1 more"}) {
    EXPECT_THAT(text, HasSubstr(phrase));
  }
}

TEST_F(PacketCommands, EveryRunAndBothChipsPackTheSameBytes) {
  std::size_t packed = 0;
  for (const auto& file : std::filesystem::directory_iterator(path("examples"))) {
    const std::string name = file.path().filename();
    if (name.contains("expected")) continue;
    SCOPED_TRACE(name);
    const std::string pack = "pack examples/" + name + " -o ";
    const int status = lockstep(pack + "first").status;
    for (const char* flags : {"again", "again --arch a5"}) {
      write("again", "");
      ASSERT_EQ(lockstep(pack + flags).status, status);
      EXPECT_TRUE(status != 0 || read("again") == read("first"));
    }
    packed += status == 0 ? 1 : 0;
  }
  EXPECT_GE(packed, 5U);
}

TEST_F(PacketCommands, PipesWork) {
  ASSERT_EQ(lockstep("pack examples/mix-stamp.json -o a5 --arch a5").status, 0);
  EXPECT_EQ(shell("cat a5 | ./lockstep inspect /dev/stdin").out, lockstep("inspect a5").out);
}

TEST_F(PacketCommands, PackGivesTheOrchestrationItsElements) {
  EXPECT_EQ(succeed("pack examples/host-elements.json -o packet").at("tasks"), 2);
}

TEST_F(PacketCommands, AFailedPackKeepsTheOldFile) {
  write("packet", "old");
  expect_failure("pack examples/tiled-bgemm-declared-out.json -o packet", 1, "uninitialized-read");
  EXPECT_EQ(read("packet"), "old");
  expect_failure("pack examples/vector.json -o absent/packet", 2, "io-error", "absent/packet");
}

TEST_F(PacketCommands, AwkwardNamesStayText) {
  write_fill_program("p.json", kAwkwardName, 1);
  ASSERT_EQ(lockstep("pack p.json -o packet").status, 0);
  EXPECT_EQ(succeed("inspect packet").at("tensors").at(0).at("name"), kAwkwardName);
  EXPECT_THAT(lockstep("inspect packet").out, testing::Not(HasSubstr("\x1b")));
}

TEST_F(PacketCommands, ABindingIsShown) {
  Packet packet = vector_packet();
  const SlotIdentity slot{find_arch("a5")->id, DeviceId{3}, Generation{9}};
  ASSERT_TRUE(packet.bind(slot, std::vector<Region>(3)));
  save(packet);
  EXPECT_EQ(succeed("inspect packet").at("binding"),
            Json::parse(R"({"arch": "a5", "device": 3, "generation": 9})"));
  EXPECT_THAT(lockstep("inspect packet").out, HasSubstr("bound to a5, device 3, generation 9"));
}

TEST_F(PacketCommands, GraphsAndUsersKernelsAreShown) {
  Worker worker;
  const KernelId mine =
      worker.register_kernel("mine", CoreType::kAiv, [](const KernelContext&) {}).value();
  ASSERT_TRUE(worker.run({}, [mine](Orchestration& graph) {
    graph.submit_graph([](GraphBody& body, KernelId id) { body.submit(id, TaskArgs()); },
                       TaskArgs(), mine);
  }));
  Packet packet;
  packet.serialize(worker.last_build()->image.view());
  save(packet);
  const Json seen = succeed("inspect packet");
  EXPECT_EQ(seen.at("kernels"), Json::parse(R"([{"name": "mine", "built_in": false}])"));
  EXPECT_EQ(seen.at("definitions").at(0).at("nodes"), 1);
  EXPECT_EQ(seen.at("first_tasks").at(0).at("kind"), "graph");
  EXPECT_THAT(lockstep("inspect packet").out, HasSubstr("not built in"));
}

TEST_F(PacketCommands, DefinitionsAreListedWithTheirNodes) {
  Worker worker;
  save(nested_packet(worker));
  const Json definitions = succeed("inspect packet").at("definitions");
  ASSERT_EQ(definitions.size(), 2U);
  EXPECT_EQ(definitions[0].at("tensors"), 1);
  EXPECT_EQ(definitions[1].at("scalars"), 1);
  EXPECT_EQ(definitions[1].at("heap_bytes"), kHeapAlignment);
  const Json& nodes = definitions[1].at("first_nodes");
  ASSERT_EQ(nodes.size(), 2U) << nodes;
  EXPECT_EQ(nodes.at(0).at("graph"), "inner");
  EXPECT_EQ(nodes.at(1).at("kernels").front(), "mine");
  const std::string text = lockstep("inspect packet").out;
  for (const char* phrase :
       {R"(Definition 1, "outer")", R"(graph "inner")", R"("mine", blocks 1)"}) {
    EXPECT_THAT(text, HasSubstr(phrase));
  }
}

TEST_F(PacketCommands, AFaultInsideADefinitionIsLocated) {
  Worker worker;
  Packet packet = nested_packet(worker);
  const CheckedPacket checked = CheckedPacket::check(packet, worker.kernels()).value();
  const ArgRecord& last = checked.linkage().definitions()[1].image.args.back();
  const std::size_t index = checked.linkage().definitions()[1].image.args.size() - 1;
  const std::ptrdiff_t at = std::as_bytes(std::span(&last, 1)).data() - packet.bytes().data();
  records_at<ArgRecord>(&packet.mutable_bytes()[at])->offset = 1;
  packet.update_checksums();
  save(packet);
  expect_failure("inspect packet", 1, "invalid-packet",
                 "Definition 1: argument record " + std::to_string(index) + ": it ends past");
}

TEST_F(PacketCommands, EachChipsNeedsAreWhatAContextAsksFor) {
  for (const Arch* arch : architectures()) {
    Worker worker(*arch);
    const Packet packet = nested_packet(worker);
    save(packet);
    const Callable callable = Callable::from_packet(packet.bytes(), worker.kernels()).value();
    const SlotCapacity needs =
        LaunchContext(worker.device()).requirements(callable, {}).value().capacity;
    EXPECT_EQ(succeed("inspect packet").at("slots").at(std::string(arch->name)),
              (Json{{"packet_bytes", needs.packet_bytes},
                    {"heap_bytes", needs.heap_bytes},
                    {"state_bytes", needs.state_bytes},
                    {"definition_bytes", needs.definition_bytes},
                    {"fits_chip", true}}));
  }
}

TEST_F(PacketCommands, AChipThatIsTooSmallIsNamed) {
  Worker worker(*find_arch("a5"));
  const KernelId mine =
      worker.register_kernel("mine", CoreType::kAic, [](const KernelContext&) {}).value();
  const auto fill_the_chip = [mine](Orchestration& graph) {
    graph.submit(mine, TaskArgs().blocks(graph.cluster_count()).sync_start());
  };
  save(worker.build({}, fill_the_chip).value().serialize());
  const Json slots = succeed("inspect packet").at("slots");
  EXPECT_EQ(slots.at("a2a3").at("fits_chip"), false);
  EXPECT_EQ(slots.at("a5").at("fits_chip"), true);
  EXPECT_EQ(succeed("inspect packet --arch a5").at("slots"), (Json{{"a5", slots.at("a5")}}));
  EXPECT_THAT(lockstep("inspect packet").out, HasSubstr("refused there: the packet starts blocks"));
}

TEST_F(PacketCommands, AnyDamageIsAnInvalidPacket) {
  const std::size_t size = vector_packet().bytes().size();
  const std::string sound = read("vector");
  std::vector<std::string> damaged{"", sound.substr(0, 7), sound.substr(0, size - 1), sound + '\0',
                                   read("examples/vector.json")};
  for (std::size_t at = 0; at < size; at += 61) damaged.emplace_back(sound)[at] ^= 1;
  for (const std::string& bytes : damaged) {
    write("packet", bytes);
    expect_failure("inspect packet", 1, "invalid-packet");
  }
}

TEST_F(PacketCommands, RightChecksumsDoNotHideAFault) {
  Packet newer = vector_packet();
  newer.mutable_bytes()[offsetof(PacketHeader, version)] = std::byte{99};
  newer.update_checksums();
  save(newer);
  expect_failure("inspect packet", 1, "invalid-packet", "version 99");

  // Only the built-in kernel's signature tells that this is wrong.
  Packet misfit = vector_packet();
  OwnedImage image = OwnedImage::copy_of(open_packet(misfit.bytes())->image);
  std::swap(image.tasks[0].kernels[0], image.tasks[0].kernels[1]);
  misfit.serialize(image.view());
  save(misfit);
  expect_failure("inspect packet", 1, "invalid-packet", "other type of core");
}

TEST_F(PacketCommands, HugeAndUnreadableFilesAreRefused) {
  write("sparse", "");
  std::filesystem::resize_file(path("sparse"), std::uint64_t{1} << 30);
  expect_failure("inspect sparse", 1, "invalid-packet", "wrong magic");
  std::filesystem::resize_file(path("sparse"), (std::uint64_t{1} << 30) + 1);
  expect_failure("inspect sparse", 1, "invalid-packet", "limit");
  expect_failure("inspect absent", 2, "io-error", "absent");
  expect_failure("inspect .", 2, "io-error");
}

}  // namespace
}  // namespace lockstep::conformance
