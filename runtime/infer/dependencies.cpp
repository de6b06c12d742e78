#include "runtime/infer/dependencies.h"

#include <array>

namespace lockstep {

void Dependencies::clear() {
  index_.clear();
  histories_.resize(1);
  links_.resize(1);
  waited_in_.clear();
  round_ = 0;
}

inline void Dependencies::wait_for(Stamp task) {
  if (task == Stamp::kNone) return;
  const std::uint32_t index = static_cast<std::uint32_t>(task) - 1;
  if (waited_in_[index] == round_) return;
  waited_in_[index] = round_;
  producers_.push_back(index);
}

Dependencies::Stamp Dependencies::join(List list) {
  // The new task's arguments are already in the image, and a join's empty ranges go before them.
  const TaskRecord& last = image_.tasks.back();
  TaskRecord record{.first_arg = last.first_arg + last.arg_count,
                    .first_scalar = last.first_scalar + last.scalar_count,
                    .first_edge = size32(image_.edges),
                    .kernels = {kNoKernel, kNoKernel, kNoKernel},
                    .kind = TaskKind::kJoin};
  for (; list != List::kEmpty; list = link(list).next) {
    image_.edges.push_back(static_cast<std::uint32_t>(link(list).task) - 1);
  }
  record.edge_count = size32(image_.edges) - record.first_edge;
  image_.tasks.push_back(record);
  waited_in_.push_back(0);
  return Stamp{size32(image_.tasks)};
}

inline void Dependencies::wait_for_list(List& list, Stamp known) {
  if (list == List::kEmpty) return;
  std::uint32_t length = 0;
  for (List rest = list; rest != List::kEmpty && length <= kMostDirectEdges; ++length) {
    rest = link(rest).next;
  }
  if (length > kMostDirectEdges) [[unlikely]] {
    const Stamp joined = join(list);
    list = List::kEmpty;
    push(list, joined);
  }
  for (List rest = list; rest != List::kEmpty; rest = link(rest).next) {
    if (link(rest).task > known) wait_for(link(rest).task);
  }
}

inline void Dependencies::order_read(const Use& use) {
  History& own = history(use.view);
  if (use.is_new && !index_.is_plainly_alone(use.view)) {
    index_.find_overlapping(use.view, ViewIndex::Among::kWritten, overlapping_);
    for (const ViewId view : overlapping_) {
      History& other = history(view);
      other.alone = false;
      if (other.writer != Stamp::kNone) push(own.other_writers, other.writer);
    }
  }
  // Later overlapping writers waited for the view's own.
  if (own.other_writers == List::kEmpty) wait_for(own.writer);
  wait_for_list(own.other_writers, Stamp::kNone);
}

inline void Dependencies::order_write(ViewId view) {
  History& own = history(view);
  // Readers waited for the writer.
  if (own.readers == List::kEmpty) wait_for(own.writer);
  wait_for_list(own.readers, Stamp::kNone);
  index_.mark_written(view);
  if (!own.alone && !index_.is_plainly_alone(view)) order_write_after_others(view);
}

void Dependencies::order_write_after_others(ViewId view) {
  History& own = history(view);
  own.alone = true;
  index_.find_overlapping(view, ViewIndex::Among::kAll, overlapping_);
  for (const ViewId other_view : overlapping_) {
    History& other = history(other_view);
    // The view's last writer already waited for whatever came before it.
    if (other.readers == List::kEmpty && other.writer > own.writer) wait_for(other.writer);
    wait_for_list(other.readers, own.writer);
    // Whoever meets a covered view later also meets this one, and waits for this task.
    if (index_.remove_if_covered(other_view, view)) continue;
    own.alone = false;
    other.alone = false;
    overwritten_.push_back(other_view);
  }
}

inline void Dependencies::record(std::span<const Use> uses, Stamp task) {
  const auto push_once = [&](List& list) {
    if (list == List::kEmpty || link(list).task != task) push(list, task);
  };
  for (const ViewId view : overwritten_) push_once(history(view).other_writers);
  for (const Use& use : uses) {
    History& own = history(use.view);
    if (use.writes) {
      own.writer = task;
      own.readers = List::kEmpty;
      own.other_writers = List::kEmpty;
    } else if (own.writer != task) {
      push_once(own.readers);
    }
  }
}

std::uint32_t Dependencies::append(TaskRecord task, std::span<const std::uint32_t> named) {
  ++round_;
  producers_.clear();
  overwritten_.clear();
  for (const std::uint32_t producer : named) wait_for(Stamp{producer + 1});

  // All views exist before any is ordered, so that a write meets the task's other views too.
  std::array<Use, kMaxTaskTensors> uses;
  std::size_t count = 0;
  for (const ArgRecord& arg : std::span(image_.args).subspan(task.first_arg)) {
    // Nothing ever writes an input, so its readers need no record.
    if (image_.buffers[arg.buffer].direction == Direction::kIn) continue;
    if (layouts_[arg.layout()].elements == 0) continue;
    const ViewId view = index_.find_or_add(arg);
    const bool is_new = static_cast<std::uint32_t>(view) == histories_.size();
    if (is_new) histories_.emplace_back();
    uses[count++] = {view, writes(arg.access()), is_new};
  }
  const std::span<const Use> used(uses.data(), count);
  // Reads go first: a write may remove the views that it covers.
  for (const Use& use : used) {
    if (!use.writes) order_read(use);
  }
  for (const Use& use : used) {
    if (use.writes && !index_.is_removed(use.view)) order_write(use.view);
  }

  task.first_edge = size32(image_.edges);
  task.edge_count = size32(producers_);
  for (const std::uint32_t producer : producers_) image_.edges.push_back(producer);
  image_.tasks.push_back(task);
  waited_in_.push_back(0);
  record(used, Stamp{size32(image_.tasks)});
  return size32(image_.tasks) - 1;
}

}  // namespace lockstep
