// A chip that exists only in tests. Its sizes, encodings and mix of traits are no real chip's.
#pragma once

#include <algorithm>

#include "arch/arch.h"

namespace lockstep::conformance {

// Thirteen bytes with no padding, each number's highest byte first: type, value, address.
struct TinyCompletions {
  static constexpr std::uint32_t kEntryBytes = 13;

  static void encode(const Completion& completion, std::byte* entry) {
    put({entry, 1}, static_cast<std::uint64_t>(completion.type));
    put({entry + 1, 4}, completion.expected_value);
    put({entry + 5, 8}, completion.address);
  }
  static Completion decode(const std::byte* entry) {
    return {.address = get({entry + 5, 8}),
            .expected_value = static_cast<std::uint32_t>(get({entry + 1, 4})),
            .type = static_cast<CompletionType>(get({entry, 1}))};
  }

 private:
  static void put(std::span<std::byte> field, std::uint64_t value) {
    for (std::size_t at = field.size(); at-- > 0; value >>= 8)
      field[at] = static_cast<std::byte>(value);
  }
  static std::uint64_t get(std::span<const std::byte> field) {
    std::uint64_t value = 0;
    for (const std::byte part : field) value = value << 8 | std::to_integer<std::uint64_t>(part);
    return value;
  }
};

// One slot at the end of the memory, filled backwards: the token, and then four counts.
struct TinyPmu {
  static constexpr std::uint32_t kCounters = 4;

  static void store(PmuMemory& memory, std::uint32_t token, const PmuCounts& counts) {
    memory.back() = token;
    std::copy_n(counts.begin(), kCounters, memory.rbegin() + 1);
  }
  static bool collect(const PmuMemory& memory, std::uint32_t token, PmuCounts& counts) {
    std::copy_n(memory.rbegin() + 1, kCounters, counts.begin());
    return memory.back() == token;
  }
};

// Its two schedulers share the clusters unevenly, and a tick is no whole number of nanoseconds.
inline constexpr Arch kTiny{
    .name = "tiny",
    .id = ArchId{1000},
    .clusters = 3,
    .aicpu_threads = 3,
    .counter_hz = 19'200'000,
    .aicpu_sees_dma = false,
    .watermark_batch = 5,
    .completions = {.entry_bytes = TinyCompletions::kEntryBytes,
                    .encode = TinyCompletions::encode,
                    .decode = TinyCompletions::decode},
    .pmu = {.counters = TinyPmu::kCounters,
            .outlasts_next_kernel = false,
            .store = TinyPmu::store,
            .collect = TinyPmu::collect},
};

}  // namespace lockstep::conformance
