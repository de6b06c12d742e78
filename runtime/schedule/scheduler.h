#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/schedule/core_table.h"
#include "runtime/schedule/graph_expander.h"

namespace lockstep {

// The actor for a scheduler thread (S). It owns whole clusters: it polls their cores, passes
// finished tasks to the resolver, expands graph calls, and fills the cores from the ready queues.
class Scheduler {
 public:
  // Takes every `schedulers`th cluster from `index` on. Their cores must be idle.
  void assign(std::uint32_t index, std::uint32_t schedulers, std::span<Core> cores) {
    index_ = index;
    cores_.assign(index, schedulers, cores);
  }
  void begin(RunState& run) {
    run_ = &run;
    finished_ = 0;
    reserved_ = CoreSet();
    cores_.begin(run);
    graphs_.begin(run, index_);
  }

  [[nodiscard]] const CoreTable& cores() const { return cores_; }

  template <Environment Env>
  void step(Env& env) {
    const std::uint32_t reported = finished_;
    const auto report = [this](std::uint32_t entry) {
      run_->finished[index_][finished_++] = entry;
    };
    // Even a kernel that does not complete its task may have raised a counter.
    const bool any_ended = cores_.poll(env, report);
    if (run_->frames.size() > 1 && !run_->has_failed(env)) {
      graphs_.step(env, [&](std::uint32_t frame) { report(kActivatedFrame | frame); });
    }
    if (any_ended || finished_ != reported) {
      env.store(run_->header->finished_tails[index_], finished_);
      env.wake_resolver();
    }
    dispatch(env);
  }

  // The last part of a step. Returns whether any ordinary work is left waiting.
  //
  // Work that is left waiting holds back lower priorities on its lanes, since they could otherwise
  // keep some core that it needs busy for as long as they last.
  template <Environment Env>
  bool dispatch(Env& env) {
    // After a failure the cores only drain, which leaves the device clean.
    if (run_->has_failed(env)) return false;
    constexpr std::uint32_t kSyncStartBit = 1U << kSyncStartQueue;
    const CoreSet held_for_group =
        (run_->queues_in_use & kSyncStartBit) != 0 ? gather_groups(env) : CoreSet();
    CoreSet held = held_for_group;
    bool any_left = false;
    for (std::uint32_t left = run_->queues_in_use & ~kSyncStartBit; left != 0; left &= left - 1) {
      const auto shape = static_cast<TaskShape>(std::countr_zero(left));
      if (!dispatch_shape(env, shape, is_mix(shape) ? held_for_group : held)) continue;
      any_left = true;
      if (is_mix(shape)) held |= CoreSet::all_lanes(lanes_of(shape));
    }
    return any_left;
  }

 private:
  // sync_start groups are served strictly in turn. Each scheduler claims blocks of the first for
  // cores as they fall idle and holds them; when the last block is claimed the queue's head moves
  // on, and that starts them all. Nothing is ever given back, so groups can neither deadlock nor
  // starve. Returns the lanes to keep free.
  template <Environment Env>
  [[gnu::noinline]] CoreSet gather_groups(Env& env) {
    const std::span<const ReadyEntry> groups = run_->ready[kSyncStartQueue];
    Shared<QueueHead>& head = run_->header->ready_heads[kSyncStartQueue];
    for (;;) {
      const QueueHead from = env.load(head);
      if (from.entry != reserved_for_) {
        cores_.start(env, std::exchange(reserved_, CoreSet()));
      }
      if (from.entry >= env.load(run_->header->ready_tails[kSyncStartQueue])) return {};
      const ReadyEntry& group = groups[from.entry];
      const TaskShape shape = shape_of(group.lane_mask);
      CoreSet places = (cores_.idle() - reserved_).places_for(shape);
      if (places.empty()) return CoreSet::all_lanes(lanes_of(shape));
      const QueueHead to = advance(from, groups, places, from.entry + 1, 0);
      if (!env.replace(head, from, to)) continue;
      reserved_ |= fill_payloads(groups, from, to, shape, places);
      reserved_for_ = from.entry;
      if (to.entry != from.entry) env.wake_schedulers();
    }
  }

  // Fills idle cores, then pending slots. Returns whether work of this shape is left waiting.
  template <Environment Env>
  bool dispatch_shape(Env& env, TaskShape shape, CoreSet held) {
    const auto queue = static_cast<std::size_t>(shape);
    const std::uint32_t tail = env.load(run_->header->ready_tails[queue]);
    if (env.load(run_->header->ready_heads[queue]).entry >= tail) return false;
    if (!claim(env, shape, (cores_.idle() - held).places_for(shape), tail, 0)) return false;
    // Leave the other schedulers enough for all their cores: an idle one beats a pending slot.
    return claim(env, shape, (cores_.available() - held).places_for(shape), tail,
                 cores_.foreign_clusters() * blocks_per_cluster(shape));
  }

  // Sends blocks to `places` in one claim, leaving at least `spare` in the queue. Returns whether
  // any are left.
  template <Environment Env>
  bool claim(Env& env, TaskShape shape, CoreSet places, std::uint32_t tail, std::uint32_t spare) {
    if (places.empty()) return true;
    const std::span<const ReadyEntry> entries = run_->ready[static_cast<std::size_t>(shape)];
    Shared<QueueHead>& head = run_->header->ready_heads[static_cast<std::size_t>(shape)];
    QueueHead from{};
    QueueHead to{};
    do {
      from = env.load(head);
      to = advance(from, entries, places, tail, spare);
      if (to == from) return from.entry < tail;
    } while (!env.replace(head, from, to));
    cores_.start(env, fill_payloads(entries, from, to, shape, places));
    return to.entry < tail;
  }

  // The head after a block for each of `places`, short of the last `spare` blocks before `tail`.
  static QueueHead advance(QueueHead head, std::span<const ReadyEntry> entries, CoreSet places,
                           std::uint32_t tail, std::uint32_t spare) {
    for (std::uint32_t room = places.size(); room > 0 && head.entry < tail;) {
      const std::uint32_t blocks = entries[head.entry].blocks - head.block;
      // Each later entry has at least one block.
      const std::uint32_t waiting = blocks + (tail - head.entry - 1);
      if (waiting <= spare) break;
      const std::uint32_t taken = std::min({blocks, room, waiting - spare});
      if (taken < blocks) return {head.entry, head.block + taken};
      head = {head.entry + 1, 0};
      room -= taken;
    }
    return head;
  }

  static QueueHead following(QueueHead head, std::span<const ReadyEntry> entries) {
    return head.block + 1 == entries[head.entry].blocks ? QueueHead{head.entry + 1, 0}
                                                        : QueueHead{head.entry, head.block + 1};
  }

  // Puts the blocks [from, to) at the lowest of `places`, and returns the cores that they take.
  CoreSet fill_payloads(std::span<const ReadyEntry> entries, QueueHead from, QueueHead to,
                        TaskShape shape, CoreSet places) {
    CoreSet left = places;
    for (; from != to; from = following(from, entries)) {
      const ReadyEntry& entry = entries[from.entry];
      const std::uint32_t place = left.take_lowest();
      std::uint32_t lanes = entry.lane_mask;
      do {
        const auto lane = static_cast<std::uint32_t>(std::countr_zero(lanes));
        cores_.fill_payload(is_mix(shape) ? place + lane : place,
                            {entry.task, from.block, lane, 0});
        lanes &= lanes - 1;
      } while (lanes != 0);
    }
    return is_mix(shape) ? (places - left).with_lanes(lanes_of(shape)) : places - left;
  }

  RunState* run_ = nullptr;
  std::uint32_t index_ = 0;
  std::uint32_t finished_ = 0;
  // Idle cores that hold blocks of that entry of the sync_start queue.
  CoreSet reserved_;
  std::uint32_t reserved_for_ = 0;
  GraphExpander graphs_;
  CoreTable cores_;
};

}  // namespace lockstep
