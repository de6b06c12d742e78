#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/build/recorder.h"
#include "runtime/ring/ring_set.h"

namespace lockstep {

// Where each task and buffer of the recorder's image is on the device. It makes the recorder forget
// what no later task can depend on, often enough that both stay in proportion to the rings.
class Ledger {
 public:
  // The rings must outlive it.
  Ledger(RingSet& rings, RunState& run) : rings_(rings), run_(run) {}

  // Without an interval, nothing is ever forgotten.
  void begin(Recorder& recorder, std::optional<std::uint64_t> interval);

  // By buffer.
  [[nodiscard]] std::span<std::byte* const> addresses() const { return addresses_; }
  // Each is for the next buffer of the image.
  void add_unmanaged(std::byte* address);
  void add_block(std::byte* address, std::uint32_t ring, std::uint64_t block);
  // Keeps the blocks of these arguments until that task has completed.
  void note_uses(std::span<const ArgRecord> args, StreamedId task);

  // Replaces `found` with the unfinished tasks that these records of the image stand for.
  void find_unfinished(std::span<const std::uint32_t> records, std::vector<StreamedId>& found);
  // For the last task of the image, after its producers have been looked for.
  void add_task(StreamedId id, const TaskSink::Task& task);

  // At the end of each of the orchestration's calls.
  void tick() {
    if (ticks_left_ > 1) [[likely]]
      --ticks_left_;
    else if (interval_ && !recorder_->is_in_call())
      forget();
  }
  // Until it is forgotten, a temporary may cost a bit for each element, so a large one counts as
  // many calls.
  void note_temporary(std::uint32_t elements) {
    constexpr std::uint32_t kElementsPerCall = 1U << 15;
    ticks_left_ -= std::min<std::uint64_t>(ticks_left_, elements / kElementsPerCall);
  }
  // The run has failed, so nothing waits for any task.
  void abandon_tasks() { tasks_.clear(); }

 private:
  struct Home {
    // kNoIndex for a buffer that is in no ring.
    std::uint32_t ring;
    std::uint64_t block;
  };
  // A record of the image.
  struct Entry {
    enum class State : std::uint8_t { kJoin, kLaunched, kOver };

    State state = State::kJoin;
    // The last search that met it.
    std::uint32_t search = 0;
    StreamedId id{};
    std::uint32_t first_access = 0;
    std::uint32_t accesses = 0;
  };

  bool is_over(Entry& task);
  // Returns whether it found anything behind the record, now or earlier in this search.
  bool search(std::uint32_t record, std::vector<StreamedId>& found);
  void forget();

  RingSet& rings_;
  RunState& run_;
  Recorder* recorder_ = nullptr;
  std::optional<std::uint64_t> interval_;
  std::uint64_t ticks_left_ = 0;
  std::vector<std::byte*> addresses_;
  std::vector<Home> homes_;
  std::vector<Entry> tasks_;
  std::vector<Recorder::KeptAccess> accesses_;
  std::uint32_t searches_ = 0;

  // Scratch.
  std::vector<std::uint32_t> joins_;
  std::vector<Recorder::KeptTask> kept_;
  std::vector<StreamedId> kept_ids_;
  std::vector<std::uint32_t> new_buffers_;
};

}  // namespace lockstep
