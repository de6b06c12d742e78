#include "fuzz/packet/target.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "fuzz/packet/mutator.h"
#include "fuzz/packet/repair.h"
#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

using Fate = PacketTarget::Fate;

Packet packet_from(Input bytes) { return Packet(std::as_bytes(bytes)); }

// Findings and inputs kept for coverage have such names. All other seeds are valid, and complete.
bool is_refused(const std::string& name) { return name.starts_with("refused-"); }
bool is_mutant(const std::string& name) { return is_refused(name) || name.starts_with("mutant-"); }

TEST(PacketSeeds, RunToTheirEnd) {
  PacketTarget target;
  for (const auto& [name, bytes] : seed_files("packet")) {
    EXPECT_EQ(target.examine(bytes), std::nullopt) << name;
    EXPECT_EQ(target.last_fate() == Fate::kRefused, is_refused(name)) << name;
    EXPECT_TRUE(is_mutant(name) || target.last_fate() == Fate::kCompleted) << name;
  }
}

// The mutator reaches a new kind of record quickly only if some seed has one.
TEST(PacketSeeds, UseEverySectionKernelAndKindOfTask) {
  const KernelTable builtins = builtin_kernels();
  std::map<std::string, std::size_t> records;
  std::set<std::string> kernels;
  std::set<TaskKind> kinds;
  for (const auto& [name, bytes] : seed_files("packet")) {
    if (is_mutant(name)) continue;
    const Packet packet = packet_from(bytes);
    const CheckedPacket checked = CheckedPacket::check(packet, builtins).value();
    for (const LinkedImage& linked : checked.linkage().images.values()) {
      const Image& image = linked.image;
      for_each_section([&](const char* section, auto all) { records[section] += all.size(); },
                       image);
      for (const TextRecord kernel : image.kernels) kernels.emplace(image.text_of(kernel));
      for (const TaskRecord& task : image.tasks) kinds.insert(task.kind);
    }
  }
  EXPECT_THAT(records, testing::Each(testing::Pair(testing::_, testing::Gt(0U))));
  EXPECT_EQ(kernels.size(), builtins.size());
  EXPECT_EQ(kinds.size(), std::to_underlying(TaskKind::kAllocation) + 1U);
}

TEST(PacketMutator, RepairLeavesAValidImageAsItIs) {
  for (const auto& [name, bytes] : seed_files("packet")) {
    if (is_mutant(name)) continue;
    const Packet packet = packet_from(bytes);
    OwnedImage image = OwnedImage::copy_of(open_packet(packet.bytes()).value().image);
    repair_derived_fields(image, definitions_in(image.definitions));
    Packet repaired;
    repaired.serialize(image.view());
    EXPECT_TRUE(same_bytes(repaired.bytes(), packet.bytes())) << name;
  }
}

TEST(PacketMutator, OneStepFromTheSeedsMeetsEveryFate) {
  const ByteMutator halve = [](std::uint8_t*, std::size_t size, std::size_t) { return size / 2; };
  PacketTarget target;
  std::set<Fate> fates;
  std::uint64_t seed = 0;
  for (const auto& [name, bytes] : seed_files("packet")) {
    if (is_mutant(name)) continue;
    for (int step = 0; step < 200; ++step) {
      std::vector<std::uint8_t> buffer = bytes;
      buffer.resize(bytes.size() + 64);
      buffer.resize(mutate_packet(buffer, bytes.size(), ++seed, halve));
      ASSERT_EQ(target.examine(buffer), std::nullopt) << name << " with seed " << seed;
      if (buffer != bytes) fates.insert(target.last_fate());
    }
  }
  EXPECT_THAT(fates,
              testing::ElementsAre(Fate::kRefused, Fate::kTooLarge, Fate::kNotAdmitted,
                                   Fate::kOverBudget, Fate::kFailedByItsData, Fate::kCompleted));
}

}  // namespace
}  // namespace lockstep::fuzz
