#include "runtime/ring/ledger.h"

#include <algorithm>

namespace lockstep {

void Ledger::begin(Recorder& recorder, std::optional<std::uint64_t> interval) {
  recorder_ = &recorder;
  interval_ = interval;
  ticks_left_ = interval.value_or(0);
  addresses_.clear();
  homes_.clear();
  tasks_.clear();
  accesses_.clear();
  searches_ = 0;
}

void Ledger::add_block(std::byte* address, std::uint32_t ring, std::uint64_t block) {
  addresses_.push_back(address);
  homes_.push_back({ring, block});
}

void Ledger::add_unmanaged(std::byte* address) { add_block(address, kNoIndex, 0); }

void Ledger::note_uses(std::span<const ArgRecord> args, StreamedId task) {
  for (const ArgRecord& arg : args) {
    const Home& home = homes_[arg.buffer];
    if (home.ring == kNoIndex) continue;
    rings_[home.ring].block(home.block).used_until[task.ring()] = task.position() + 1;
  }
}

bool Ledger::is_over(Entry& task) {
  if (task.state == Entry::State::kLaunched && rings_.has_completed(task.id))
    task.state = Entry::State::kOver;
  return task.state == Entry::State::kOver;
}

inline bool Ledger::search(std::uint32_t record, std::vector<StreamedId>& found) {
  Entry& entry = tasks_[record];
  if (is_over(entry)) return false;
  if (std::exchange(entry.search, searches_) == searches_) return true;
  if (entry.state == Entry::State::kLaunched)
    found.push_back(entry.id);
  else
    joins_.push_back(record);
  return true;
}

void Ledger::find_unfinished(std::span<const std::uint32_t> records,
                             std::vector<StreamedId>& found) {
  const OwnedImage& image = recorder_->image();
  while (tasks_.size() < image.tasks.size()) append_record(tasks_, {});
  found.clear();
  ++searches_;
  for (const std::uint32_t record : records) search(record, found);
  // A join takes no slot, so a task waits for what is behind it.
  while (!joins_.empty()) {
    const std::uint32_t join = joins_.back();
    joins_.pop_back();
    run_.reach(Probe::kJoinFlattened);
    const TaskRecord& record = image.tasks[join];
    bool any = false;
    for (std::uint32_t edge = 0; edge < record.edge_count; ++edge)
      any |= search(image.edges[record.first_edge + edge], found);
    if (!any) tasks_[join].state = Entry::State::kOver;
  }
}

void Ledger::add_task(StreamedId id, const TaskSink::Task& task) {
  tasks_.back() = {Entry::State::kLaunched, 0, id, size32(accesses_), size32(task.accesses)};
  if (!interval_) return;
  for (std::size_t index = 0; index < task.accesses.size(); ++index)
    append_record(accesses_, {task.accesses[index], task.loose[index]});
}

void Ledger::forget() {
  run_.reach(Probe::kHistoryForgotten);
  kept_.clear();
  kept_ids_.clear();
  for (std::uint32_t index = 0; index < tasks_.size(); ++index) {
    Entry& task = tasks_[index];
    if (task.state == Entry::State::kJoin || is_over(task)) continue;
    run_.reach(Probe::kUnfinishedTaskKept);
    kept_.push_back({index, task.first_access, task.accesses});
    kept_ids_.push_back(task.id);
  }
  recorder_->forget_all_but(kept_, accesses_, new_buffers_);

  tasks_.assign(recorder_->image().tasks.size(), {});
  searches_ = 0;
  std::uint32_t end = 0;
  for (std::size_t at = 0; at < kept_.size(); ++at) {
    const Recorder::KeptTask& task = kept_[at];
    std::shift_left(accesses_.begin() + end, accesses_.begin() + task.first_access + task.accesses,
                    task.first_access - end);
    tasks_[task.index] = {Entry::State::kLaunched, 0, kept_ids_[at], end, task.accesses};
    end += task.accesses;
  }
  accesses_.resize(end);

  for (std::size_t old = 0; old < new_buffers_.size(); ++old) {
    if (new_buffers_[old] == kNoIndex) continue;
    addresses_[new_buffers_[old]] = addresses_[old];
    homes_[new_buffers_[old]] = homes_[old];
  }
  addresses_.resize(recorder_->image().buffers.size());
  homes_.resize(addresses_.size());
  // What was kept is paid for by as many new calls.
  ticks_left_ = interval_.value_or(0) + kept_.size() + addresses_.size();
}

}  // namespace lockstep
