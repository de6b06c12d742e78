// The contract that every chip meets. The runtime reads a chip's traits and never its name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lockstep {

// Identifies a chip in seals and bound packets. Never zero, never reused.
enum class ArchId : std::uint32_t {};

// No chip may exceed these: they size the scheduler's bitsets and tables.
inline constexpr std::uint32_t kMaxClusters = 42;
inline constexpr std::uint32_t kMaxAicpuThreads = 8;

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
};

// Every supported chip, the default first.
[[nodiscard]] std::span<const Arch* const> architectures();

// Null when no chip has that name.
[[nodiscard]] const Arch* find_arch(std::string_view name);

}  // namespace lockstep
