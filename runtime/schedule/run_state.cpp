#include "runtime/schedule/run_state.h"

#include <memory>

namespace lockstep {

StateLayout::StateLayout(const Census& census, const Arch& arch)
    : buffers(), tasks(), ready(), finished(), bytes(sizeof(SharedHeader)) {
  const auto place = [this](std::uint64_t count, std::uint64_t record_bytes) {
    return std::exchange(bytes, bytes + align_up(count * record_bytes, kCacheLine));
  };
  buffers = place(census.buffers, sizeof(std::byte*));
  tasks = place(census.tasks, sizeof(TaskState));
  for (std::uint32_t shape = 0; shape < kTaskShapes; ++shape) {
    ready[shape] = place(census.tasks_by_shape[shape], sizeof(ReadyEntry));
  }
  for (std::uint32_t scheduler = 0; scheduler + 1 < arch.aicpu_threads; ++scheduler) {
    finished[scheduler] = place(census.tasks, sizeof(std::uint32_t));
  }
}

void RunState::restore(std::byte* region, const Census& census, const Arch& arch) {
  const StateLayout layout(census, arch);
  header = std::construct_at(records_at<SharedHeader>(region));
  buffers = {records_at<std::byte*>(region + layout.buffers), census.buffers};
  tasks = {records_at<TaskState>(region + layout.tasks), census.tasks};
  shapes_in_use = 0;
  for (std::uint32_t shape = 0; shape < kTaskShapes; ++shape) {
    ready[shape] = {records_at<ReadyEntry>(region + layout.ready[shape]),
                    census.tasks_by_shape[shape]};
    if (!ready[shape].empty()) shapes_in_use |= 1U << shape;
  }
  for (std::uint32_t scheduler = 0; scheduler + 1 < arch.aicpu_threads; ++scheduler) {
    finished[scheduler] = {records_at<std::uint32_t>(region + layout.finished[scheduler]),
                           census.tasks};
  }
  failure.reset();
}

}  // namespace lockstep
