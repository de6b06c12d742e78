#pragma once

#include <bit>
#include <span>

#include "runtime/schedule/core_table.h"
#include "runtime/schedule/early_dispatch.h"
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
    reserved_ = CoreSet();
    cores_.begin(run, index_);
    graphs_.begin(run, index_);
    early_.begin(run, index_);
  }

  [[nodiscard]] const CoreTable& cores() const { return cores_; }

  // With no core busy or set aside.
  [[nodiscard]] bool is_free() const {
    return !cores_.any_busy() && reserved_.empty() && early_.held().empty();
  }
  // As CoreTable's, while it is free.
  template <Environment Env, class RunCore>
  [[gnu::always_inline]] bool run_single(Env& env, TaskState& task, const RunCore& run_core) {
    return cores_.run_single(env, task, run_core);
  }

  template <Environment Env>
  void step(Env& env) {
    // Even a kernel that does not complete its task may have raised a counter.
    bool any_news = cores_.poll(env);
    cores_.phases().end(env, Phase::kComplete);
    if ((env.load(run_->header->queues_in_use) & kGraphsInUse) != 0 && !run_->has_failed(env))
      any_news |= graphs_.step(env, cores_.phases());
    if (any_news) env.wake_resolver();
    dispatch(env);
  }

  // The last part of a step. Returns whether any ordinary work is left waiting.
  template <Environment Env>
  bool dispatch(Env& env) {
    // After a failure the cores only drain, which leaves the device clean.
    if (run_->has_failed(env)) return false;
    const std::uint32_t in_use = env.load(run_->header->queues_in_use);
    if ((in_use & kBerthsInUse) != 0) [[unlikely]]
      return dispatch_around_berths(env, in_use);
    return dispatch_ready(env, in_use);
  }

 private:
  static constexpr std::uint32_t kSyncStartBit = 1U << kSyncStartQueue;

  // Cores are held early only while no task is ready.
  template <Environment Env>
  [[gnu::noinline]] bool dispatch_around_berths(Env& env, std::uint32_t in_use) {
    const bool any_ready = is_any_ready(env);
    early_.settle(env, cores_, any_ready);
    cores_.phases().end(env, Phase::kEarlyDispatch);
    // Reserved cores must start even when their group has left the queue.
    if ((any_ready || !reserved_.empty()) && dispatch_ready(env, in_use)) return true;
    if (reserved_.empty() && !is_any_ready(env)) early_.hold(env, cores_);
    cores_.phases().end(env, Phase::kEarlyDispatch);
    return false;
  }

  template <Environment Env>
  bool is_any_ready(Env& env) {
    for (ReadyQueue& queue : run_->ready) {
      if (entries_between(env.load(queue.head), env.load(queue.tail)) > 0) return true;
    }
    return false;
  }

  // Work that is left waiting holds back lower priorities on its lanes, since they could otherwise
  // keep some core that it needs busy for as long as they last.
  template <Environment Env>
  [[gnu::always_inline]] bool dispatch_ready(Env& env, std::uint32_t in_use) {
    const CoreSet held_for_group = (in_use & kSyncStartBit) != 0 ? gather_groups(env) : CoreSet();
    cores_.phases().end(env, Phase::kDrain);
    CoreSet held = held_for_group;
    bool any_left = false;
    for (std::uint32_t left = in_use & (kSyncStartBit - 1); left != 0; left &= left - 1) {
      const auto shape = static_cast<TaskShape>(std::countr_zero(left));
      if (!dispatch_shape(env, shape, is_mix(shape) ? held_for_group : held)) continue;
      any_left = true;
      if (!is_mix(shape)) continue;
      held |= CoreSet::all_lanes(lanes_of(shape));
      run_->reach(Probe::kWorkHeldBack);
    }
    cores_.phases().end(env, Phase::kDispatch);
    return any_left;
  }

  // sync_start groups are served strictly in turn. Each scheduler claims blocks of the first for
  // cores as they fall idle and holds them; when the last block is claimed the queue's head moves
  // on, and that starts them all. Nothing is ever given back, so groups can neither deadlock nor
  // starve. Returns the lanes to keep free.
  template <Environment Env>
  [[gnu::noinline]] CoreSet gather_groups(Env& env) {
    ReadyQueue& groups = run_->ready[kSyncStartQueue];
    for (;;) {
      const std::uint32_t tail = env.load(groups.tail);
      const QueueHead from = env.load(groups.head);
      if (!reserved_.empty() && from.entry != reserved_for_) {
        cores_.start(env, std::exchange(reserved_, CoreSet()));
        // The head may have moved again while they started.
        continue;
      }
      if (entries_between(from, tail) <= 0) return {};
      const TaskShape shape = shape_of(groups.at(from.entry).lane_mask);
      const CoreSet places = (cores_.idle() - reserved_).places_for(shape);
      if (places.empty()) {
        run_->reach(Probe::kGroupWaitedForCores);
        return CoreSet::all_lanes(lanes_of(shape));
      }
      const Claim claim = fill_payloads(groups, from, from.entry + 1, places, 0);
      if (!env.replace(groups.head, from, claim.to)) continue;
      if (from.block != 0 && reserved_.empty()) run_->reach(Probe::kGroupSpannedSchedulers);
      cores_.phases().count(env, claim.cores.size());
      reserved_ |= claim.cores;
      reserved_for_ = from.entry;
      if (claim.to.entry != from.entry) env.wake_schedulers();
    }
  }

  // Fills idle cores, then pending slots. Returns whether work of this shape is left waiting.
  template <Environment Env>
  bool dispatch_shape(Env& env, TaskShape shape, CoreSet held) {
    ReadyQueue& queue = run_->ready[static_cast<std::size_t>(shape)];
    const std::uint32_t tail = env.load(queue.tail);
    if (entries_between(env.load(queue.head), tail) <= 0) return false;
    if (!claim(env, queue, (cores_.idle() - held).places_for(shape), tail, 0)) return false;
    // Leave the other schedulers enough for all their cores: an idle one beats a pending slot.
    return claim(env, queue, (cores_.available() - held).places_for(shape), tail,
                 cores_.foreign_clusters() * blocks_per_cluster(shape));
  }

  // Sends blocks to `places` in one claim, leaving at least `spare` in the queue. Returns whether
  // any are left.
  template <Environment Env>
  bool claim(Env& env, ReadyQueue& queue, CoreSet places, std::uint32_t tail, std::uint32_t spare) {
    if (places.empty()) return true;
    for (;;) {
      const QueueHead from = env.load(queue.head);
      const Claim claim = fill_payloads(queue, from, tail, places, spare);
      if (claim.to == from || env.replace(queue.head, from, claim.to)) {
        cores_.start(env, claim.cores);
        return entries_between(claim.to, tail) > 0;
      }
      run_->reach(Probe::kClaimLostRace);
    }
  }

  struct Claim {
    QueueHead to;
    CoreSet cores;
  };

  // Puts blocks from `head` on at the lowest of `places`, short of the last `spare` before `tail`.
  // The payloads mean nothing until the claim has succeeded and their tokens are sent.
  Claim fill_payloads(ReadyQueue& queue, QueueHead head, std::uint32_t tail, CoreSet places,
                      std::uint32_t spare) {
    CoreSet cores;
    while (!places.empty() && entries_between(head, tail) > 0) {
      const ReadyEntry entry = queue.at(head.entry);
      // Each later entry has at least one block.
      if (entry.blocks - head.block + (tail - head.entry - 1) <= spare) break;
      cores |= cores_.fill_block(places.take_lowest(), entry, head.block);
      if (++head.block == entry.blocks) head = {head.entry + 1, 0};
    }
    return {head, cores};
  }

  RunState* run_ = nullptr;
  std::uint32_t index_ = 0;
  // Idle cores that hold blocks of that entry of the sync_start queue.
  CoreSet reserved_;
  std::uint32_t reserved_for_ = 0;
  GraphExpander graphs_;
  EarlyCores early_;
  CoreTable cores_;
};

}  // namespace lockstep
