#include "runtime/infer/dependencies.h"

#include <algorithm>
#include <array>

namespace lockstep {

void Dependencies::clear() {
  index_.clear();
  // That of an empty view, which always counts as new.
  histories_.assign(1, {});
  links_.resize(1);
  waited_in_.assign(1, 0);
  round_ = 0;
}

inline void Dependencies::wait_for(Stamp task) {
  if (std::exchange(waited_in_[std::to_underlying(task)], round_) != round_)
    append_record(producers_, std::to_underlying(task) - 1);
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

inline bool Dependencies::is_long(List list) const {
  std::uint32_t length = 0;
  for (; list != List::kEmpty && length <= kMostDirectEdges; ++length) list = link(list).next;
  return length > kMostDirectEdges;
}

inline void Dependencies::shorten(List& list) {
  if (is_long(list)) [[unlikely]] {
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
  for (const ViewId view : overwritten_) push_once(history(view).other_writers, task);
  for (const Use& use : uses) {
    History& own = history(use.view);
    if (use.is_ordered_write()) {
      own = {.writer = task, .alone = own.alone, .is_new = false};
    } else if (own.writer != task) {
      own.irregular |= use.loose || use.access == Access::kReduce;
      push_once(use.access == Access::kRead     ? own.readers
                : use.access == Access::kReduce ? own.reducers
                                                : own.loose_writers,
                task);
    }
  }
}

inline void Dependencies::start_round() { waited_in_[std::to_underlying(Stamp::kNone)] = ++round_; }

[[gnu::always_inline]] inline ViewId Dependencies::find_or_add(const ArgRecord& access) {
  const ViewId view = index_.find_or_add(access);
  if (std::to_underlying(view) != histories_.size()) return view;
  // A view that meets no other has nothing to learn.
  const bool is_alone = index_.is_plainly_alone(view);
  const bool writes_alone = is_alone && writes(access.access());
  if (writes_alone) index_.mark_written(view);
  append_record(histories_, {.alone = writes_alone, .is_new = !is_alone});
  return view;
}

[[gnu::always_inline]] inline std::optional<Dependencies::Use> Dependencies::use_of(
    const ArgRecord& access, bool loose) {
  if (index_.is_of_input(access)) return std::nullopt;
  ViewId view = index_.find_quickly(access);
  if (view == ViewId::kNone) view = find_or_add(access);
  if (view == ViewId::kNone) return std::nullopt;
  return Use{view, access.access(), loose, std::exchange(history(view).is_new, false)};
}

// For a write. Marks the view as alone if that is known without a search.
[[gnu::noinline]] bool Dependencies::finds_alone(ViewId view) {
  if (!index_.is_plainly_alone(view)) return false;
  index_.mark_written(view);
  return history(view).alone = true;
}

[[gnu::noinline]] std::uint32_t Dependencies::order_again(std::uint32_t first_edge,
                                                          std::span<const ArgRecord> accesses) {
  image_.edges.resize(first_edge);
  return order_with_searches(accesses, {}, {});
}

// Most tasks wait only for what the histories of their own views hold. A write ends its list of
// readers, so a join would save nothing. If any access needs more, the task starts again.
std::uint32_t Dependencies::order(std::span<const ArgRecord> accesses) {
  start_round();
  std::vector<std::uint32_t>& edges = image_.edges;
  const std::uint32_t first_edge = size32(edges);
  const std::uint32_t round = round_;
  std::uint32_t* const waited_in = waited_in_.data();
  const auto wait_for_one = [&](Stamp task) __attribute__((always_inline)) {
    if (std::exchange(waited_in[std::to_underlying(task)], round) != round)
      append_record(edges, std::to_underlying(task) - 1);
  };
  const auto wait_for_all = [&](List list) __attribute__((always_inline)) {
    for (; list != List::kEmpty; list = link(list).next) wait_for_one(link(list).task);
  };

  // Reads from the front, and writes from the back.
  std::array<ViewId, kMaxTaskTensors> views;
  ViewId* reads_end = views.data();
  ViewId* writes_begin = views.data() + views.size();
  for (const ArgRecord& access : accesses) {
    if (index_.is_of_input(access)) continue;
    ViewId view = index_.find_quickly(access);
    if (view == ViewId::kNone) {
      view = find_or_add(access);
      if (history(view).is_new) [[unlikely]]
        return order_again(first_edge, accesses);
    }
    const History& own = history(view);
    if (access.access() == Access::kRead) {
      wait_for_one(own.writer);
      if (own.other_writers != List::kEmpty) [[unlikely]] {
        if (is_long(own.other_writers)) return order_again(first_edge, accesses);
        wait_for_all(own.other_writers);
      }
      *reads_end++ = view;
    } else {
      if (access.access() == Access::kReduce || own.irregular || (!own.alone && !finds_alone(view)))
          [[unlikely]]
        return order_again(first_edge, accesses);
      // Readers waited for the writer.
      if (own.readers == List::kEmpty) wait_for_one(own.writer);
      wait_for_all(own.readers);
      *--writes_begin = view;
    }
  }

  const Stamp task{append_record(waited_in_, 0)};
  for (const ViewId view : std::span(views.data(), reads_end))
    push_once(history(view).readers, task);
  for (const ViewId view : std::span(writes_begin, views.data() + views.size()))
    history(view) = {.writer = task, .alone = true, .is_new = false};
  return first_edge;
}

std::uint32_t Dependencies::append(const TaskRecord& task, std::span<const ArgRecord> accesses,
                                   const LooseAccesses& loose,
                                   std::span<const std::uint32_t> named) {
  if (loose.none() && named.empty() && accesses.size() <= kMaxTaskTensors)
    return append(task, accesses);
  return append_with_edges_from(order_with_searches(accesses, loose, named), task);
}

[[gnu::noinline]] std::uint32_t Dependencies::order_with_searches(
    std::span<const ArgRecord> accesses, const LooseAccesses& loose,
    std::span<const std::uint32_t> named) {
  start_round();
  producers_.clear();
  overwritten_.clear();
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
    if (use.is_new && !use.is_ordered_write()) introduce(use.view);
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

  // Only now, after any joins and their edges.
  const std::uint32_t first_edge = size32(image_.edges);
  for (const std::uint32_t producer : producers_) image_.edges.push_back(producer);
  record(uses, Stamp{append_record(waited_in_, 0)});
  return first_edge;
}

std::span<const std::uint32_t> Dependencies::producers_for(const ArgRecord& access) {
  start_round();
  producers_.clear();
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
