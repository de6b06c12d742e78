#include "runtime/ring/task_record.h"

#include <algorithm>

namespace lockstep {

std::uint64_t TaskCopy::bytes() const {
  const TaskRecord& record = image.tasks.back();
  constexpr std::size_t kPerArg = sizeof(std::byte*) + sizeof(LayoutRecord) + sizeof(ArgRecord);
  return align_up(sizeof(StreamedTask) +
                      (callee != nullptr ? Frame::bytes_for(callee->root().census) : 0) +
                      producers.size_bytes() + record.scalar_count * sizeof(ScalarRecord) +
                      record.arg_count * kPerArg + task.label.name.size(),
                  alignof(StreamedTask));
}

StreamedTask& TaskCopy::write(std::byte* storage, std::span<std::byte* const> addresses) const {
  const TaskRecord& source = image.tasks.back();
  // The parts lie in falling order of alignment.
  StreamedTask& copy = *take_records<StreamedTask>(storage, 1);
  copy.callee = callee != nullptr
                    ? &Frame::carve(storage, *callee, callee_heap, first_node_number, &copy)
                    : nullptr;
  auto* records = take_records<StreamedId>(storage, producers.size());
  auto* scalars = take_records<ScalarRecord>(storage, source.scalar_count);
  auto* buffers = take_records<std::byte*>(storage, source.arg_count);
  auto* layouts = take_records<LayoutRecord>(storage, source.arg_count);
  auto* args = take_records<ArgRecord>(storage, source.arg_count);
  auto* name = take_records<char>(storage, task.label.name.size());

  std::ranges::copy(producers, records);
  std::copy_n(image.scalars.begin() + source.first_scalar, source.scalar_count, scalars);
  for (std::uint32_t index = 0; index < source.arg_count; ++index) {
    const ArgRecord& arg = image.args[source.first_arg + index];
    buffers[index] = addresses[arg.buffer];
    layouts[index] = image.layouts[arg.layout()];
    args[index] = ArgRecord::of(index, arg.offset, index, arg.access());
  }
  std::ranges::copy(task.label.name, name);

  TaskRecord& record = copy.own_record = source;
  record.first_arg = record.first_scalar = record.first_edge = 0;
  record.edge_count = size32(producers);
  for (std::uint16_t lane = 0; lane < kLanes; ++lane) {
    const bool is_used = source.kernels[lane] != kNoKernel;
    copy.kernels[lane] = is_used ? kernels[source.kernels[lane]] : nullptr;
    if (is_used) record.kernels[lane] = lane;
  }
  copy.own_frame = {args, scalars, layouts, copy.kernels.data(), {.buffers = buffers}};
  copy.start(record, copy.own_frame, number);
  copy.producers = records;
  copy.completed.initialize(0);
  copy.label = {{name, task.label.name.size()}, task.label.site};
  copy.submission = task.submission;
  copy.allows_early_dispatch = task.allows_early_dispatch;
  copy.released = false;
  copy.berth = StreamedTask::kNoBerth;
  return copy;
}

}  // namespace lockstep
