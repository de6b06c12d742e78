// What a packet claims must not decide how much host memory is spent on refusing it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "fuzz/packet/limits.h"
#include "fuzz/support/devices.h"
#include "fuzz/support/results.h"
#include "fuzz/support/seed_files.h"
#include "runtime/base/checksum.h"
#include "runtime/kernel/builtins.h"

namespace {

std::size_t& bytes_requested() {
  static std::size_t bytes = 0;
  return bytes;
}

}  // namespace

// The linker sends this program's calls of operator new here, which works under every sanitizer.
void* real_new(std::size_t bytes) asm("__real__Znwm");
void* counted_new(std::size_t bytes) asm("__wrap__Znwm");
void* counted_new(std::size_t bytes) {
  bytes_requested() += bytes;
  return real_new(bytes);
}

namespace lockstep::fuzz {
namespace {

using testing::HasSubstr;

class HugeCounts : public testing::Test {
 protected:
  HugeCounts() { certain(register_builtins(device_.kernels())); }

  // Binds the packet if it can, offers it to a slot, and returns the refusal.
  std::string offer(Packet packet) {
    packet.update_checksums();
    if (const Result<PacketView> view = open_packet(packet.bytes())) {
      certain(packet.bind(slot_.identity(), std::vector<Region>(view->bindings.size())));
    }
    bytes_requested() = 0;
    const Status loaded = slot_.load(packet);
    most_requested_ = std::max(most_requested_, bytes_requested());
    EXPECT_LE(bytes_requested(), 1024 + 16 * packet.bytes().size());
    EXPECT_FALSE(loaded);
    return outcome_text(loaded);
  }

  [[nodiscard]] std::size_t most_requested() const { return most_requested_; }

 private:
  Device device_{*architectures().front()};
  Slot slot_ = certain(Slot::seal(device_, SlotCapacity{4096, 4096, 1 << 16, 1 << 16}));
  std::size_t most_requested_ = 0;
};

// Every count is one of these words, or the low or high half of two.
TEST_F(HugeCounts, InAnyWordOfAGoldenPacket) {
  std::set<std::string> refusals;
  for (const auto& [name, bytes] : seed_files("golden")) {
    if (!name.ends_with(".packet")) continue;
    for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(std::uint32_t)) {
      for (const std::uint32_t count : {1U << 20, kMaxSectionRecords, ~0U}) {
        SCOPED_TRACE(testing::Message() << name << " with " << count << " at " << offset);
        Packet packet(std::as_bytes(std::span(bytes)));
        copy_bytes(packet.mutable_bytes().data() + offset, bytes_of(count));
        refusals.insert(offer(packet));
      }
    }
  }
  EXPECT_GT(most_requested(), 0U);
  for (const char* reason :
       {"no room for an image", "a section is too large", "the sections take",
        "the heap is too large", "its block count", "its producers end past"}) {
    EXPECT_THAT(refusals, testing::Contains(HasSubstr(reason)));
  }
}

TEST_F(HugeCounts, OfCallsThatExpandExponentially) {
  EXPECT_THAT(offer(doubling_calls(kMostDoublings)),
              HasSubstr("error[out-of-memory]: the packet needs"));
  for (const std::uint32_t levels : {kMostDoublings + 1, 32U, 64U, 200U}) {
    EXPECT_THAT(offer(doubling_calls(levels)), HasSubstr("the calls expand to too much"));
  }
}

}  // namespace
}  // namespace lockstep::fuzz
