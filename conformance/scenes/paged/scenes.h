// The two ways to compute a Problem, which must outlive the call.
#pragma once

#include "conformance/scenes/paged/problem.h"

namespace lockstep::conformance::paged {

enum class Edges : std::uint8_t { kInferred, kManual };

// Four tasks for each page of each sequence, shaped by the lengths and the page table, which the
// orchestration reads.
Result<SceneResult> by_sequence(SceneRun& run, const Problem& problem, Edges edges);

// Four tasks for each page of each 16 sequences, in rings of 64 slots, 256 dependency records and
// this much heap. The sequences must come in sixteens, of one length, in whole pages.
Result<SceneResult> by_chunk(SceneRun& run, const Problem& problem, std::uint64_t heap_bytes);

// With 4 MiB of heap, by_chunk() fits only twelve of its 64 steps at once.
[[nodiscard]] Problem ring_wrap_problem();
inline constexpr std::uint64_t kRingWrapHeapBytes = std::uint64_t{4} << 20;

}  // namespace lockstep::conformance::paged
