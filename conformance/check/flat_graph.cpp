#include "conformance/check/flat_graph.h"

#include "runtime/schedule/trace.h"

namespace lockstep::conformance {

std::span<const ElementWait> take_waits_before(std::uint32_t record,
                                               std::span<const ElementWait>& waits) {
  std::size_t count = 0;
  while (count < waits.size() && waits[count].records <= record) ++count;
  return std::exchange(waits, waits.subspan(count)).first(count);
}

FlatGraph::FlatGraph(const HostBuild& build) : build_(build), top_(build.image.view()) {
  expand(nullptr, kNoIndex);
  for_each_kernel_task([this](std::uint32_t task) {
    for (std::uint32_t arg = 0; arg < tasks_[task].record->arg_count; ++arg) {
      const FlatUse used = use(task, arg);
      tensors_[used.tensor].written |= writes(used.access);
      tensors_[used.tensor].declared_elements += used.view->elements;
    }
  });
}

void FlatGraph::expand(const Definition* definition, std::uint32_t call) {
  const Image& image = definition != nullptr ? definition->view.image : top_;
  const std::uint32_t frame = size32(frames_);
  const std::uint32_t first = size32(tasks_);
  frames_.push_back({&image, definition != nullptr ? &definition->labels : &build_.labels,
                     definition, call, first, size32(places_)});
  for (std::uint32_t buffer = 0; buffer < image.buffers.size(); ++buffer) {
    if (call != kNoIndex && buffer < image.argument_count) {
      const FlatUse stretch = use(call, buffer);
      places_.push_back({stretch.tensor, static_cast<std::uint32_t>(stretch.offset)});
    } else {
      places_.push_back({size32(tensors_), 0});
      tensors_.push_back({&image.buffers[buffer], frame, buffer});
    }
  }
  std::uint32_t submitted = 0;
  for (const TaskRecord& record : image.tasks) {
    tasks_.push_back({&record, frame, submitted});
    if (record.kind != TaskKind::kJoin) ++submitted;
  }
  std::span<const ElementWait> waits = frames_[frame].labels->element_waits;
  for (std::uint32_t task = first; task < first + image.tasks.size(); ++task) {
    if (!take_waits_before(task - first, waits).empty()) sequence_.push_back(kNoIndex);
    tasks_[task].start = size32(sequence_);
    sequence_.push_back(task);
    if (const TaskRecord& record = *tasks_[task].record; record.kind == TaskKind::kGraph) {
      tasks_[task].callee = size32(frames_);
      expand(build_.definitions.at(image.calls[record.call()].definition).get(), task);
      sequence_.push_back(task);
    }
    tasks_[task].end = size32(sequence_) - 1;
  }
}

FlatUse FlatGraph::use(std::uint32_t task, std::uint32_t arg) const {
  const FlatFrame& frame = frame_of(task);
  const ArgRecord& record = frame.image->args[tasks_[task].record->first_arg + arg];
  const Place& place = places_[frame.first_place + record.buffer];
  return {place.tensor, place.shift, std::int64_t{place.shift} + record.offset,
          &frame.image->layouts[record.layout()], record.access()};
}

std::string_view FlatGraph::kernel_name(std::uint32_t task, std::uint32_t lane) const {
  const Image& image = *frame_of(task).image;
  const std::uint16_t kernel = tasks_[task].record->kernels[lane];
  return kernel == kNoKernel ? std::string_view() : image.text_of(image.kernels[kernel]);
}

std::uint32_t FlatGraph::task_numbered(std::uint32_t in_run) const {
  return number_in_image(in_run, size32(top_.tasks));
}

}  // namespace lockstep::conformance
