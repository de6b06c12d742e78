// What a kernel must be told that the runtime's records of a task do not hold.
//
// The runtime knows a tensor as a view of a whole buffer, in that buffer's dtype. A kernel must see
// the descriptor that the orchestration passed, which may have another base or dtype. The
// difference is a note. Notes are shared between tasks that need the same, so that their number
// does not grow with the length of a run, and a task's last scalar says which is its own.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <source_location>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/kernel/context.h"
#include "runtime/pto/abi.h"

namespace lockstep::pto {

struct TensorNote {
  std::uint64_t buffer_bytes = 0;
  // These four are zero where the runtime's view says the same.
  std::uint64_t start_offset = 0;
  std::array<std::uint32_t, kMaxRank> shapes{};
  std::array<std::uint32_t, kMaxRank> strides{};
  std::uint32_t rank = 0;
  std::int32_t version = 0;
  // The IN argument that it lies in, if the task is tagged to write it; otherwise kNoIndex.
  std::uint32_t guarded_input = kNoIndex;
  // From the first byte of the runtime's view to that of the descriptor's.
  std::uint8_t skew = 0;
  DataType dtype{};
  bool manual_dep = false;
  bool contiguous = false;
};

inline constexpr std::uint16_t kNoLaneKernel = 0xFFFF;

struct TaskTraits {
  // The last of the task's scalars, where the layer's own leave no room for them.
  std::array<std::uint64_t, 2> spilled{};
  std::source_location site;
  // By lane, positions among the program's kernels.
  std::array<std::uint16_t, kLanes> kernels{};
  // A bit for each scalar that was an address, and is now a distance from the start of a buffer.
  // Empty views of those buffers follow the task's own tensors.
  std::uint16_t addresses = 0;
  std::uint32_t scalar_count = 0;
  std::uint16_t is_node = 0;
  // Whether it is given the buffer that Poisoning::watched names.
  std::uint16_t is_watched = 0;
};

struct TaskNote {
  TaskTraits traits;
  std::vector<TensorNote> tensors;
  // "main.cpp:31".
  std::string site;
};

// A task's last scalar. A node's is preceded by the number of its call.
constexpr std::uint64_t note_scalar(std::uint32_t number, std::uint32_t note) {
  return std::uint64_t{number} << 32 | note;
}
constexpr std::uint32_t layer_scalars(bool is_node) { return is_node ? 2 : 1; }

[[nodiscard]] std::string site_text(std::source_location site);

// One thread may add while others look up. Nothing is ever moved or forgotten, since Definitions
// that outlive a run refer to notes and sites.
class Notes {
 public:
  [[nodiscard]] std::uint32_t intern(const TaskTraits& traits, std::span<const TensorNote> tensors);
  [[nodiscard]] std::source_location intern(abi::Site site);

  // Throws KernelError for a task that the layer did not submit.
  [[nodiscard]] const TaskNote& of(const KernelCall& call) const;

 private:
  // What a std::source_location points to, as GCC and Clang fix it.
  struct SiteRecord {
    const char* file;
    const char* function;
    std::uint32_t line;
    std::uint32_t column;
  };

  std::map<std::pair<const char*, std::uint32_t>, SiteRecord> sites_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::string key_;
  mutable std::mutex notes_mutex_;
  std::deque<TaskNote> notes_;
};

}  // namespace lockstep::pto
