// The contract that every chip meets. The runtime reads a chip's traits and never its name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "arch/pmu.h"

namespace lockstep {

// Identifies a chip in seals and bound packets. Never zero, never reused.
enum class ArchId : std::uint32_t {};

// No chip may exceed these: they size the scheduler's bitsets and tables.
inline constexpr std::uint32_t kMaxClusters = 42;
inline constexpr std::uint32_t kMaxAicpuThreads = 8;

enum class CompletionType : std::int32_t { kCounter = 0, kCopyEvent = 1 };

// A condition that a task's completion waits for. Each chip has its own bytes for it.
struct Completion {
  std::uint64_t address;
  std::uint32_t expected_value;
  CompletionType type;

  friend bool operator==(const Completion&, const Completion&) = default;
};

inline constexpr std::uint32_t kMaxCompletionEntryBytes = 32;

struct CompletionCodec {
  std::uint32_t entry_bytes;
  void (*encode)(const Completion& completion, std::byte* entry);
  Completion (*decode)(const std::byte* entry);

  // For a chip's entry struct, which has at least the members of Completion.
  template <class Entry>
  static constexpr CompletionCodec of() {
    static_assert(sizeof(Entry) <= kMaxCompletionEntryBytes);
    return {sizeof(Entry),
            [](const Completion& completion, std::byte* bytes) {
              const Entry entry{.address = completion.address,
                                .expected_value = completion.expected_value,
                                .type = completion.type};
              std::memcpy(bytes, &entry, sizeof(entry));
            },
            [](const std::byte* bytes) {
              Entry entry;
              std::memcpy(&entry, bytes, sizeof(entry));
              return Completion{entry.address, entry.expected_value, entry.type};
            }};
  }
};

// A chip's traits. Each instance is a constant that lives as long as the process.
struct Arch {
  std::string_view name;
  ArchId id;
  // A cluster is one matrix core and two vector cores.
  std::uint32_t clusters;
  // Both the default and the maximum for a run.
  std::uint32_t aicpu_threads;
  // The rate of the system counter, in which simulated time is kept.
  std::uint64_t counter_hz;
  // False when an AICPU must invalidate its cache before it reads what DMA wrote.
  bool aicpu_sees_dma;
  // A ring's watermark is published when it has moved this far, when the ring is empty, or when the
  // orchestrator is waiting.
  std::uint32_t watermark_batch;
  // How deferred completions are written in the mailbox.
  CompletionCodec completions;
  PmuPath pmu;
};

// Every supported chip, the default first.
[[nodiscard]] std::span<const Arch* const> architectures();

// Null when no chip has that name.
[[nodiscard]] const Arch* find_arch(std::string_view name);

}  // namespace lockstep
