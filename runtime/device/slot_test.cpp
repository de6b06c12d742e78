#include "runtime/device/slot.h"

#include "runtime/base/checksum.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

class Slots : public testing::TestWithParam<Target> {
 protected:
  // Stores `value` in the one-element tensor "y", by way of a temporary.
  Packet packet_storing(std::int32_t value) {
    const auto args = RunArgs().add(declared("y", Direction::kOut, {1}, DType::kI32));
    const auto build = builder_.build(args, [&](Orchestration& graph) {
      const Tensor source = graph.allocate({DType::kI32, {1}, "source", value});
      graph.submit(kernels_.copy, TaskArgs().add_input(source).add_output(graph.tensor("y")));
    });
    Packet packet;
    packet.serialize(build.value()->image.view());
    return packet;
  }
  static Packet bound(Packet packet, const SlotIdentity& identity, Region y) {
    EXPECT_THAT(packet.bind(identity, std::span(&y, 1)), Succeeds());
    return packet;
  }
  Status load_into(Slot& slot, std::int32_t value) {
    return slot.load(bound(packet_storing(value), slot.identity(), y_region()));
  }
  [[nodiscard]] Region y_region() const { return {y_.region().base, 4}; }
  [[nodiscard]] std::int32_t& y() const { return *records_at<std::int32_t>(y_.bytes().data()); }

  // Offers `packet` to a slot that holds another, which must then still run.
  Status offer(const Packet& packet) {
    EXPECT_THAT(load_into(slot_, 1), Succeeds());
    const auto held = device_.memory().read_on_aicpu(slot_.identity().packet).value();
    const std::uint64_t before = checksum(held);
    y() = -1;
    Status status = slot_.load(packet);
    EXPECT_EQ(checksum(held), before);
    EXPECT_EQ(y(), -1);
    EXPECT_THAT(slot_.execute(options_), Completes(1));
    EXPECT_EQ(y(), 1);
    return status;
  }

  const RunOptions& options_ = GetParam().options;
  Device device_{*GetParam().arch, {.id = DeviceId{3}, .memory_bytes = 1 << 20}};
  TestKernels kernels_{device_.kernels()};
  Builder builder_{device_.arch(), device_.kernels()};
  Allocation y_ = device_.memory().allocate(8, MemoryUse::kTensor).value();
  Packet packet_ = packet_storing(2);
  SlotCapacity exact_ = SlotCapacity::needed_by(
      CheckedPacket::check(packet_, device_.kernels()).value(), device_.arch());
  Slot slot_ = Slot::seal(device_, exact_).value();
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Slots);

TEST_P(Slots, RestoreRunAndRetireByAttemptNumber) {
  ASSERT_THAT(load_into(slot_, 1), Succeeds());
  Slot other = Slot::seal(device_, exact_).value();
  ASSERT_THAT(load_into(other, 2), Succeeds());
  const Attempt first = slot_.restore().value();
  EXPECT_THAT(slot_.restore(), Fails(kInvalidState, "attempt 1 has not been retired"));
  EXPECT_THAT(load_into(slot_, 3), Fails(kInvalidState, "busy"));
  EXPECT_THAT(other.restore(), Fails(kInvalidState, "another slot's attempt"));
  EXPECT_THAT(slot_.retire(first, Retirement::kCompleted),
              Fails(kInvalidState, "only an attempt that succeeded"));
  EXPECT_THAT(slot_.retire(first, Retirement::kControlledFailure), Succeeds());
  EXPECT_THAT(slot_.run(first, options_), Fails(kInvalidState, "not the slot's current one"));

  const Attempt second = slot_.restore().value();
  EXPECT_THAT(slot_.run(first, options_), Fails(kInvalidState, "not the slot's current one"));
  EXPECT_THAT(slot_.run(second, options_), Completes(1));
  EXPECT_THAT(slot_.run(second, options_), Fails(kInvalidState, "only once"));
  EXPECT_THAT(slot_.retire(first, Retirement::kCompleted),
              Fails(kInvalidState, "not the slot's current one"));
  EXPECT_THAT(slot_.retire(second, Retirement::kCompleted), Succeeds());
  EXPECT_THAT(slot_.retire(second, Retirement::kCompleted),
              Fails(kInvalidState, "not the slot's current one"));
  EXPECT_EQ(y(), 1);

  EXPECT_THAT(slot_.retire(slot_.restore().value(), Retirement::kFatalFailure), Succeeds());
  EXPECT_THAT(slot_.execute(options_), Fails(kInvalidState, "poisoned"));
  EXPECT_THAT(other.execute(options_), Completes(1));
}

TEST_P(Slots, GiveTheDeviceBackWhenPoisonedInAnAttempt) {
  ASSERT_THAT(load_into(slot_, 1), Succeeds());
  Slot other = Slot::seal(device_, exact_).value();
  ASSERT_THAT(load_into(other, 2), Succeeds());
  const Attempt attempt = slot_.restore().value();
  slot_.poison();
  EXPECT_THAT(slot_.retire(attempt, Retirement::kFatalFailure), Fails(kInvalidState, "poisoned"));
  EXPECT_THAT(other.execute(options_), Completes(1));
}

TEST_P(Slots, AdmitNothingOnADamagedRegistry) {
  ASSERT_THAT(load_into(slot_, 1), Succeeds());
  const Region region = slot_.registry_region();
  const Registry sound = *records_at<const Registry>(device_.memory().fetch(region).value().data());
  const auto execute_with = [&](const std::function<void(Registry&)>& damage) {
    Registry registry = sound;
    damage(registry);
    EXPECT_THAT(device_.memory().copy_in(region.base, bytes_of(registry)), Succeeds());
    device_.memory().invalidate_aicpu_cache(region);
    return slot_.execute(options_);
  };
  y() = -1;
  EXPECT_THAT(execute_with([](Registry& registry) { ++registry.seal.slot.heap.bytes; }),
              Fails(kInvalidState, "seal is damaged"));
  EXPECT_THAT(execute_with([](Registry& registry) {
                ++registry.seal.slot.heap.bytes;
                registry.seal.checksum = registry.seal.expected_checksum();
              }),
              Fails(kInvalidState, "holds another seal"));
  EXPECT_THAT(execute_with([](Registry& registry) { registry.state = {}; }),
              Fails(kInvalidState, "registry is damaged"));
  EXPECT_THAT(
      execute_with([](Registry& registry) { registry.attempt = Attempt{~std::uint64_t{0}}; }),
      Fails(kInvalidState, "used up its attempts"));
  EXPECT_EQ(y(), -1);
  EXPECT_THAT(execute_with([](Registry&) {}), Completes(1));
}

TEST_P(Slots, RunTheLatestPacketAnyNumberOfTimes) {
  EXPECT_THAT(slot_.execute(options_), Fails(kInvalidState, "holds no packet"));
  for (const std::int32_t value : {5, 6}) {
    ASSERT_THAT(load_into(slot_, value), Succeeds());
    for (int repeat = 0; repeat < 2; ++repeat) {
      y() = 0;
      EXPECT_THAT(slot_.execute(options_), Completes(1));
      EXPECT_EQ(y(), value);
    }
  }
}

TEST_P(Slots, RefuseAPacketBoundElsewhere) {
  const auto offer_with = [&](const std::function<void(SlotIdentity&)>& change) {
    SlotIdentity claimed = slot_.identity();
    change(claimed);
    return offer(bound(packet_, claimed, y_region()));
  };
  EXPECT_THAT(offer(packet_), Fails(kInvalidPacket, "not bound to a slot"));
  EXPECT_THAT(offer_with([](SlotIdentity& claimed) { claimed.arch = ArchId{99}; }),
              Fails(kInvalidPacket, "another architecture"));
  EXPECT_THAT(offer_with([](SlotIdentity& claimed) { claimed.device = DeviceId{4}; }),
              Fails(kInvalidPacket, "another device"));
  const Slot sibling = Slot::seal(device_, exact_).value();
  EXPECT_THAT(offer_with([&](SlotIdentity& claimed) { claimed = sibling.identity(); }),
              Fails(kInvalidPacket, "another generation"));
  for (const auto region : {&SlotIdentity::packet, &SlotIdentity::heap, &SlotIdentity::state}) {
    const auto unsealed = Fails(kInvalidPacket, "regions are not the sealed ones");
    EXPECT_THAT(offer_with([&](SlotIdentity& claimed) { ++(claimed.*region).bytes; }), unsealed);
    EXPECT_THAT(
        offer_with([&](SlotIdentity& claimed) { (claimed.*region).base = y_region().base; }),
        unsealed);
  }
}

TEST_P(Slots, RefuseADamagedPacket) {
  Packet damaged = bound(packet_, slot_.identity(), y_region());
  damaged.mutable_bytes().back() ^= std::byte{1};
  EXPECT_THAT(offer(damaged), Fails(kInvalidPacket, "checksum does not match"));
}

TEST_P(Slots, RefuseBindingsOutsideTensorMemory) {
  const DeviceAddress base = y_region().base;
  for (const auto& [region, phrase] : std::vector<std::pair<Region, const char*>>{
           {{base, 8}, R"("y" takes 4 bytes, and the 8 bound to it)"},
           {{base + 2, 4}, "misaligned"},
           {{base + 8, 4}, "not inside one live allocation"},
           {{DeviceAddress{}, 4}, "not inside one live allocation"},
           {{DeviceAddress{~std::uint64_t{3}}, 4}, "not inside one live allocation"},
           {{slot_.identity().state.base, 4}, "not inside one live allocation"},
       }) {
    EXPECT_THAT(offer(bound(packet_, slot_.identity(), region)), Fails(kInvalidArgument, phrase));
  }
  EXPECT_THAT(slot_.load(bound(packet_, slot_.identity(), {base + 4, 4})), Succeeds());
}

TEST_P(Slots, NeedRoomInEachRegion) {
  for (const auto bytes :
       {&SlotCapacity::packet_bytes, &SlotCapacity::heap_bytes, &SlotCapacity::state_bytes}) {
    SlotCapacity capacity{1 << 16, 1 << 16, 1 << 16};
    capacity.*bytes = exact_.*bytes - 1;
    Slot tight = Slot::seal(device_, capacity).value();
    EXPECT_THAT(load_into(tight, 1), Fails(kOutOfMemory, "the packet needs"));
    EXPECT_THAT(tight.execute(options_), Fails(kInvalidState, "holds no packet"));
  }
}

TEST_P(Slots, LeaveNothingAllocatedWhenSealingFailsOrTheyEnd) {
  const std::uint64_t before = device_.memory().bytes_in_use();
  const std::uint64_t left = (1 << 20) - before - sizeof(Registry);
  EXPECT_THAT(Slot::seal(device_, {64, 64, left - 127}), Fails(kOutOfMemory, "bytes free"));
  EXPECT_THAT(Slot::seal(device_, {64, 64, left - 128}), Succeeds());
  EXPECT_EQ(device_.memory().bytes_in_use(), before);
}

TEST_P(Slots, NoticeATensorFreedSinceTheLoad) {
  ASSERT_THAT(load_into(slot_, 1), Succeeds());
  y_ = Allocation();
  y_ = device_.memory().allocate(8, MemoryUse::kTensor).value();
  EXPECT_THAT(slot_.execute(options_), Fails(kInvalidArgument, "not inside one live allocation"));
}

TEST_P(Slots, FaultOnAStaleCacheOnlyWhereAicpusDoNotSeeDma) {
  const Packet packet = bound(packet_, slot_.identity(), y_region());
  const Region region = slot_.identity().packet;
  ASSERT_THAT(slot_.load(packet), Succeeds());
  ASSERT_THAT(device_.memory().copy_in(region.base, packet.bytes()), Succeeds());
  if (!device_.arch().aicpu_sees_dma) {
    EXPECT_THAT(slot_.execute(options_), Fails(kDeviceFault, "without invalidating its cache"));
    device_.memory().invalidate_aicpu_cache(region);
  }
  EXPECT_THAT(slot_.execute(options_), Completes(1));
}

}  // namespace
}  // namespace lockstep
