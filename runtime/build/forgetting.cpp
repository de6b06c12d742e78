// How a streamed build stays in bounded memory: now and then it starts its image again, from only
// the buffers that are in scope and the tasks that have not completed.
#include <fmt/core.h>

#include <algorithm>

#include "runtime/build/recorder.h"

namespace lockstep {

void Buffers::remember_name(std::uint32_t buffer) {
  const std::uint32_t serial = serials_.serial_of(buffer);
  const std::size_t place = serial % kRememberedNames;
  if (place >= forgotten_.size()) forgotten_.resize(place + 1);
  Forgotten& entry = forgotten_[place];
  entry.build = build_;
  entry.serial = serial;
  entry.layout = whole(buffer).layout();
  const TextRecord name = image_.buffers[buffer].name;
  entry.name.assign(image_.text.data() + name.offset, name.length);
}

void Buffers::keep_only_open(std::vector<std::uint32_t>& new_indices) {
  const std::uint32_t count = size32(states_);
  new_indices.assign(count, kNoIndex);
  kept_serials_.clear();
  std::uint32_t text_end = 0;
  for (std::uint32_t buffer = 0; buffer < count; ++buffer) {
    if (!states_[buffer].in_scope) {
      remember_name(buffer);
      continue;
    }
    const std::uint32_t index = new_indices[buffer] = size32(kept_serials_);
    kept_serials_.push_back(serials_.serial_of(buffer));
    states_[index] = states_[buffer];
    states_[index].forget_recent();
    BufferRecord& record = image_.buffers[index] = image_.buffers[buffer];
    const auto name = image_.text.begin() + record.name.offset;
    std::shift_left(image_.text.begin() + text_end, name + record.name.length,
                    record.name.offset - text_end);
    record.name.offset = std::exchange(text_end, text_end + record.name.length);
    dependencies_.add_buffer(record);
  }
  serials_.restart(kept_serials_, serials_.serial_of(count));
  states_.resize(kept_serials_.size());
  image_.buffers.resize(kept_serials_.size());
  image_.text.resize(text_end);
  image_.heap_bytes = 0;
  for (std::uint32_t& buffer : scoped_buffers_) {
    if (buffer != kNoIndex) buffer = new_indices[buffer];
  }
  written_.keep_only(new_indices);
}

void Recorder::forget_all_but(std::span<KeptTask> tasks, std::span<KeptAccess> accesses,
                              std::vector<std::uint32_t>& new_buffers) {
  const std::uint32_t next_task = task_serials_.serial_of(size32(image_.tasks));
  if (std::max(next_task, buffers_.serial_of(size32(image_.buffers))) > kMostStreamed) {
    refuse({ErrorCode::kInvalidProgram,
            fmt::format("the run is too long: over {} tasks or temporaries", kMostStreamed)});
  }
  std::swap(image_.layouts, old_layouts_);
  for_each_section(
      [](std::string_view name, auto& section) {
        if (name != "buffers" && name != "text") section.clear();
      },
      image_);
  forget_tasks();
  buffers_.keep_only_open(new_buffers);

  // Any two of the kept tasks that inference orders now, it ordered when they were submitted.
  kept_serials_.clear();
  for (KeptTask& task : tasks) {
    std::array<ArgRecord, kMaxCallTensors> records;
    std::uint32_t count = 0;
    const std::span<KeptAccess> own = accesses.subspan(task.first_access, task.accesses);
    for (const KeptAccess access : own) {
      // No later task can name a buffer whose scope has closed.
      const std::uint32_t buffer = new_buffers[access.record.buffer];
      if (buffer == kNoIndex) continue;
      const std::uint32_t layout = layouts_.intern(old_layouts_[access.record.layout()].layout);
      records[count] = ArgRecord::of(buffer, access.record.offset, layout, access.record.access());
      own[count] = {records[count], access.loose};
      loose_[count++] = access.loose;
    }
    task.accesses = count;
    const std::uint32_t serial = task_serials_.serial_of(task.index);
    task.index =
        dependencies_.append({.kind = TaskKind::kDummy}, {records.data(), count}, loose_, {});
    // Joins may have come before it.
    if (!kept_serials_.empty())
      kept_serials_.resize(task.index, std::uint32_t{kept_serials_.back()});
    kept_serials_.push_back(serial);
  }
  task_serials_.restart(kept_serials_, next_task);
}

}  // namespace lockstep
