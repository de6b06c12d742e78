#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/infer/view_index.h"
#include "runtime/packet/image.h"

namespace lockstep {

// A bit per access of a task: a loose one waits for nothing, though later tasks wait for it.
using LooseAccesses = std::bitset<kMaxCallTensors>;

// Orders each task after the earlier ones that it conflicts with: the two share an element, and do
// not both read it or both reduce into it. Every edge, seen through joins, is such a conflict, and
// every conflict is implied by edges. Use it from one thread.
class Dependencies {
 public:
  // Both must outlive it. It appends to the image's edges, and joins to its tasks.
  Dependencies(OwnedImage& image, const ViewTable& layouts) : image_(image), index_(layouts) {}

  void clear();
  void add_buffer(const BufferRecord& buffer) { index_.add_buffer(buffer); }

  // Appends `task`, whose arguments and scalars are the last in the image, with edges from the
  // conflicts of `accesses` and from `named`. Returns its index; joins may come before it.
  std::uint32_t append(const TaskRecord& task, std::span<const ArgRecord> accesses,
                       const LooseAccesses& loose, std::span<const std::uint32_t> named);
  // The same with nothing loose or named, for up to kMaxTaskTensors accesses.
  [[gnu::always_inline]] std::uint32_t append(const TaskRecord& task,
                                              std::span<const ArgRecord> accesses) {
    return append_with_edges_from(order(accesses), task);
  }

  // Entries of its lists, which 32 bits index.
  [[nodiscard]] std::size_t links() const { return links_.size(); }

  // What a task now making this access would wait for, valid until the next call. It records no
  // access, but may append joins.
  [[nodiscard]] std::span<const std::uint32_t> producers_for(const ArgRecord& access);

 private:
  // A longer list that many may wait for becomes one join, which keeps many-to-many patterns
  // linear.
  static constexpr std::uint32_t kMostDirectEdges = 4;
  // Task indices are stored plus one, so that 0 is both "none" and older than any task.
  enum class Stamp : std::uint32_t { kNone };
  enum class List : std::uint32_t { kEmpty };

  struct Link {
    Stamp task;
    List next;
  };
  // Only an ordered write waits for all that came before it, so only that clears a history.
  struct History {
    // The last ordered write of exactly this view.
    Stamp writer = Stamp::kNone;
    // The tasks that have used exactly this view since.
    List readers = List::kEmpty;
    List loose_writers = List::kEmpty;
    List reducers = List::kEmpty;
    // The tasks that have changed any of its elements since. With it, a read needs no search.
    List other_writers = List::kEmpty;
    // Set by a write that finds no other view on its elements; cleared when one appears.
    bool alone = false;
    // Some of the lists' tasks did not wait for `writer`.
    bool irregular = false;
    // It has not yet learnt who wrote its elements through other views.
    bool is_new = true;
  };
  struct Use {
    ViewId view;
    Access access;
    bool loose;
    bool is_new;

    [[nodiscard]] bool is_ordered_write() const {
      return !loose && writes(access) && access != Access::kReduce;
    }
  };

  History& history(ViewId view) { return histories_[static_cast<std::uint32_t>(view)]; }
  [[nodiscard]] const Link& link(List list) const {
    return links_[static_cast<std::uint32_t>(list)];
  }
  [[gnu::always_inline]] void push(List& list, Stamp task) {
    list = List{append_record(links_, {task, list})};
  }

  [[gnu::always_inline]] void push_once(List& list, Stamp task) {
    if (list == List::kEmpty || link(list).task != task) push(list, task);
  }

  [[gnu::always_inline]] std::uint32_t append_with_edges_from(std::uint32_t first_edge,
                                                              TaskRecord task) {
    task.first_edge = first_edge;
    task.edge_count = size32(image_.edges) - first_edge;
    return append_record(image_.tasks, task);
  }
  // These append the edges of the image's next task, and return the first.
  std::uint32_t order(std::span<const ArgRecord> accesses);
  std::uint32_t order_again(std::uint32_t first_edge, std::span<const ArgRecord> accesses);
  std::uint32_t order_with_searches(std::span<const ArgRecord> accesses, const LooseAccesses& loose,
                                    std::span<const std::uint32_t> named);
  ViewId find_or_add(const ArgRecord& access);
  bool finds_alone(ViewId view);

  void start_round();
  // Empty for an access that can never conflict.
  std::optional<Use> use_of(const ArgRecord& access, bool loose);
  [[nodiscard]] bool is_long(List list) const;
  void introduce(ViewId view);
  void order_read(ViewId view);
  void order_side_write(const Use& use);
  void order_write(ViewId view);
  void order_write_after_others(ViewId view);
  // Both leave out tasks that are no newer than `known`.
  void wait_for_history(History& history, Stamp known, Access access);
  void wait_for_list(List& list, Stamp known);
  void shorten(List& list);
  void wait_for(Stamp task);
  Stamp join(List list);
  void record(std::span<const Use> uses, Stamp task);

  OwnedImage& image_;
  ViewIndex index_;
  std::vector<History> histories_;
  std::vector<Link> links_;

  // Scratch for the task being appended.
  std::vector<std::uint32_t> producers_;
  std::vector<ViewId> overlapping_;
  std::vector<ViewId> overwritten_;
  // By stamp, the last `round_` in which the task became a producer, or was ruled out as one.
  std::vector<std::uint32_t> waited_in_;
  std::uint32_t round_ = 0;
};

}  // namespace lockstep
