#include "runtime/infer/dependencies.h"

#include <algorithm>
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

inline void Dependencies::shorten(List& list) {
  std::uint32_t length = 0;
  for (List rest = list; rest != List::kEmpty && length <= kMostDirectEdges; ++length) {
    rest = link(rest).next;
  }
  if (length > kMostDirectEdges) [[unlikely]] {
    const Stamp joined = join(list);
    list = List::kEmpty;
    push(list, joined);
  }
}

[[gnu::always_inline]] inline void Dependencies::wait_for_list(List& list, Stamp known) {
  if (list == List::kEmpty) return;
  shorten(list);
  for (List rest = list; rest != List::kEmpty; rest = link(rest).next) {
    if (link(rest).task > known) wait_for(link(rest).task);
  }
}

[[gnu::always_inline]] inline void Dependencies::wait_for_history(History& history, Stamp known,
                                                                  Access access) {
  // Ordered readers waited for the writer.
  if ((history.readers == List::kEmpty || history.irregular) && history.writer > known) {
    wait_for(history.writer);
  }
  wait_for_list(history.readers, known);
  if (!history.irregular) return;
  wait_for_list(history.loose_writers, known);
  if (access != Access::kReduce) wait_for_list(history.reducers, known);
}

void Dependencies::introduce(ViewId view) {
  History& own = history(view);
  index_.find_overlapping(view, ViewIndex::Among::kWritten, overlapping_);
  for (const ViewId other_view : overlapping_) {
    History& other = history(other_view);
    other.alone = false;
    if (other.writer != Stamp::kNone) push(own.other_writers, other.writer);
    for (List* list : {&other.loose_writers, &other.reducers}) {
      shorten(*list);
      for (List rest = *list; rest != List::kEmpty; rest = link(rest).next) {
        push(own.other_writers, link(rest).task);
      }
    }
  }
}

inline void Dependencies::order_read(ViewId view) {
  History& own = history(view);
  wait_for(own.writer);
  wait_for_list(own.other_writers, Stamp::kNone);
}

void Dependencies::order_side_write(const Use& use) {
  History& own = history(use.view);
  index_.mark_written(use.view);
  overwritten_.push_back(use.view);
  if (!use.loose) wait_for_history(own, Stamp::kNone, use.access);
  if (own.alone || index_.is_plainly_alone(use.view)) return;
  index_.find_overlapping(use.view, ViewIndex::Among::kAll, overlapping_);
  for (const ViewId other : overlapping_) {
    if (!use.loose) wait_for_history(history(other), own.writer, use.access);
    overwritten_.push_back(other);
  }
}

inline void Dependencies::order_write(ViewId view) {
  History& own = history(view);
  wait_for_history(own, Stamp::kNone, Access::kWrite);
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
    wait_for_history(other, own.writer, Access::kWrite);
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
    if (use.is_ordered_write()) {
      own = {.writer = task, .alone = own.alone};
    } else if (own.writer != task) {
      own.irregular |= use.loose || use.access == Access::kReduce;
      push_once(use.access == Access::kRead     ? own.readers
                : use.access == Access::kReduce ? own.reducers
                                                : own.loose_writers);
    }
  }
}

inline void Dependencies::start_round() {
  ++round_;
  producers_.clear();
  overwritten_.clear();
}

[[gnu::always_inline]] inline std::optional<Dependencies::Use> Dependencies::use_of(
    const ArgRecord& access, bool loose) {
  // Nothing ever writes an input, so its readers need no record.
  if (image_.buffers[access.buffer].direction == Direction::kIn) return std::nullopt;
  if (layouts_[access.layout()].elements == 0) return std::nullopt;
  const ViewId view = index_.find_or_add(access);
  const bool is_new = static_cast<std::uint32_t>(view) == histories_.size();
  if (is_new) histories_.emplace_back();
  return Use{view, access.access(), loose, is_new};
}

std::uint32_t Dependencies::append(const TaskRecord& task, std::span<const ArgRecord> accesses,
                                   const LooseAccesses& loose,
                                   std::span<const std::uint32_t> named) {
  start_round();
  for (const std::uint32_t producer : named) wait_for(Stamp{producer + 1});

  // All views exist before any is ordered, so that a write meets the task's other views too.
  std::array<Use, kMaxCallTensors> storage;
  std::size_t count = 0;
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    if (const std::optional<Use> use = use_of(accesses[index], loose[index]))
      storage[count++] = *use;
  }
  const std::span<const Use> uses(storage.data(), count);
  // And all are introduced, so that a write no longer takes its view to be alone.
  for (const Use& use : uses) {
    if (use.is_new && !use.is_ordered_write() && !index_.is_plainly_alone(use.view))
      introduce(use.view);
  }
  // Ordered writes go last, since they may remove the views that they cover.
  for (const Use& use : uses) {
    if (use.is_ordered_write()) continue;
    if (writes(use.access)) [[unlikely]]
      order_side_write(use);
    else if (!use.loose)
      order_read(use.view);
  }
  for (const Use& use : uses) {
    if (use.is_ordered_write() && !index_.is_removed(use.view)) order_write(use.view);
  }

  TaskRecord& appended = image_.tasks.emplace_back(task);
  appended.first_edge = size32(image_.edges);
  appended.edge_count = size32(producers_);
  for (const std::uint32_t producer : producers_) image_.edges.push_back(producer);
  waited_in_.push_back(0);
  record(uses, Stamp{size32(image_.tasks)});
  return size32(image_.tasks) - 1;
}

std::span<const std::uint32_t> Dependencies::producers_for(const ArgRecord& access) {
  start_round();
  const std::optional<Use> use = use_of(access, false);
  if (!use) return {};
  if (use->is_new) introduce(use->view);
  order_read(use->view);
  if (writes(use->access)) {
    index_.find_overlapping(use->view, ViewIndex::Among::kAll, overlapping_);
    overlapping_.push_back(use->view);
    for (const ViewId view : overlapping_) wait_for_list(history(view).readers, Stamp::kNone);
  }
  return producers_;
}

}  // namespace lockstep
