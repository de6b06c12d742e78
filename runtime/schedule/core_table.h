#pragma once

#include <array>
#include <bit>
#include <span>

#include "runtime/schedule/core.h"
#include "runtime/schedule/phase_log.h"

namespace lockstep {

// A scheduler's side of the handshake with its own cores: what each is doing, and what it finished.
// Cores are named by their bit in a CoreSet.
class CoreTable {
 public:
  // Takes every `schedulers`th cluster from `index` on. Their cores must be idle.
  void assign(std::uint32_t index, std::uint32_t schedulers, std::span<Core> cores);
  void begin(RunState& run, std::uint32_t scheduler);

  // The scheduler's. Each kernel that is found ended counts, and each core that is started.
  [[nodiscard]] PhaseLog& phases() { return phases_; }
  [[nodiscard]] std::uint32_t foreign_clusters() const { return foreign_clusters_; }
  [[nodiscard]] CoreSet idle() const { return owned_ - busy_; }
  // Idle, or with a free pending slot.
  [[nodiscard]] CoreSet available() const { return idle() | (can_queue_ - never_queue_); }
  [[nodiscard]] bool any_busy() const { return !busy_.empty(); }
  // Busy, and not waiting at a barrier.
  [[nodiscard]] bool any_running() const { return busy_ != parked_; }

  // Reads each busy core's status, and hands the resolver each task that thereby completes. Returns
  // whether any kernel ended.
  template <Environment Env>
  bool poll(Env& env) {
    bool any_ended = false;
    (busy_ - parked_).for_each([&](std::uint32_t bit) { any_ended |= poll_core(env, bit); });
    if (!parked_.empty()) [[unlikely]]
      release_barriers(env);
    return any_ended;
  }

  // A dispatch has two steps, so that a sync_start group can hold cores before any starts.
  // This is the first, for a place that CoreSet::places_for() gave. Returns the cores that it
  // takes.
  CoreSet fill_block(std::uint32_t place, const ReadyEntry& entry, std::uint32_t block) {
    const auto fill = [&](std::uint32_t bit, std::uint32_t lanes) {
      const Seat& seat = seats_[bit];
      seat.core->registers.payload_for(next_token(seat.running)) = {
          entry.task, block, static_cast<std::uint16_t>(std::countr_zero(lanes)), 0};
    };
    if (std::has_single_bit(entry.lane_mask)) {
      fill(place, entry.lane_mask);
      return CoreSet::of(place);
    }
    for (std::uint32_t lanes = entry.lane_mask; lanes != 0; lanes &= lanes - 1)
      fill(place + std::countr_zero(lanes), lanes);
    return CoreSet::of(place).with_lanes(entry.lane_mask);
  }
  // Sends each of these cores the token for its filled payload.
  template <Environment Env>
  void start(Env& env, CoreSet cores) {
    if (phases_.is_on()) [[unlikely]]
      phases_.count(env, cores.size());
    (cores - busy_).for_each([&](std::uint32_t bit) { start_idle(env, seats_[bit]); });
    (cores - idle()).for_each([&](std::uint32_t bit) {
      Seat& seat = seats_[bit];
      seat.has_pending = true;
      run_->reach(Probe::kPendingSlotUsed);
      env.store(seat.core->registers.command, next_token(seat.running));
    });
    busy_ |= cores;
    can_queue_ -= cores;
  }

  // For direct dispatch, while all are idle. Sends a task of one block to the first core of its
  // type, calls run_core(core), and takes the core back. Returns false, with the rest left to
  // poll(), if that does, or if the task has not completed.
  template <Environment Env, class RunCore>
  [[gnu::always_inline]] bool run_single(Env& env, TaskState& task, const RunCore& run_core) {
    const std::uint32_t lane = task.record->first_lane();
    const std::uint32_t bit = std::min(lane, 1U);
    Seat& seat = seats_[bit];
    Core& core = *seat.core;
    Payload& payload = core.registers.payload_for(next_token(seat.running));
    payload = {&task, 0, static_cast<std::uint16_t>(lane), 0};
    start_idle(env, seat);
    busy_ = CoreSet::of(bit);
    if (!run_core(core) || env.load(core.registers.status) != fin(seat.running) ||
        payload.conditions != 0 || run_->has_failed(env)) [[unlikely]] {
      return false;
    }
    busy_ = CoreSet();
    return true;
  }

 private:
  struct Seat {
    Core* core = nullptr;
    Token running{};
    // While parked at a task's barrier: the arrivals that release it.
    std::uint32_t release_at = 0;
    Barrier parked_at = Barrier::kNone;
    bool has_pending = false;

    [[nodiscard]] const Payload& payload() const { return core->registers.payload_for(running); }
  };

  template <Environment Env>
  [[gnu::always_inline]] static void start_idle(Env& env, Seat& seat) {
    seat.running = next_token(seat.running);
    env.store(seat.core->registers.command, seat.running);
    env.wake_core(seat.core->id());
  }

  template <Environment Env>
  bool poll_core(Env& env, std::uint32_t bit) {
    Seat& seat = seats_[bit];
    const CoreStatus status = env.load(seat.core->registers.status);
    const bool overtaken = seat.has_pending && token_of(status) == next_token(seat.running);
    if (overtaken) {
      run_->reach(Probe::kPendingOvertook);
      if (!retire_running(env, seat)) return false;
    }
    if (token_of(status) != seat.running) return false;
    if (!is_fin(status)) {
      if (!seat.has_pending) can_queue_ |= CoreSet::of(bit);
      seat.parked_at = env.load(seat.core->registers.barrier);
      // The barrier may be that of the pending kernel, if the core has moved on since.
      if (seat.parked_at != Barrier::kNone && env.load(seat.core->registers.status) == status) {
        park(env, bit);
      }
      return overtaken;
    }
    const bool promoted = seat.has_pending;
    const CoreSet core = CoreSet::of(bit);
    can_queue_ -= core;
    if (!retire_running(env, seat)) return overtaken;
    if (promoted)
      env.wake_core(seat.core->id());
    else
      busy_ -= core;
    return true;
  }

  // The pending dispatch, if any, becomes the running one. Does nothing, and returns false, while
  // the mailbox has no room for the kernel's conditions; the resolver wakes us when it has.
  template <Environment Env>
  [[gnu::always_inline]] bool retire_running(Env& env, Seat& seat) {
    const Payload& payload = seat.payload();
    if (payload.conditions != 0 && !forward_conditions(env, seat)) [[unlikely]]
      return false;
    if (phases_.is_on()) [[unlikely]]
      record_end(env, seat);
    if (signal(env, *payload.task)) run_->header->finished.push(env, *payload.task);
    if (seat.has_pending) seat.running = next_token(seat.running);
    seat.has_pending = false;
    return true;
  }

  template <Environment Env>
  [[gnu::noinline]] void record_end(Env& env, const Seat& seat) {
    phases_.count(env);
    if (pmu_records_ == nullptr) return;
    const Payload& payload = seat.payload();
    PmuRecord record{payload.task->number, payload.block, static_cast<Lane>(payload.lane),
                     seat.core->id()};
    if (run_->arch.pmu.collect(seat.core->pmu_memory(), std::to_underlying(seat.running),
                               record.counts)) {
      run_->log(*pmu_records_, record);
    } else {
      // Short enough to need no allocation.
      run_->fail(env, {payload.task, payload.block, {ErrorCode::kDeviceFault, "stale PMU slot"}});
    }
  }

  template <Environment Env>
  [[gnu::noinline]] bool forward_conditions(Env& env, const Seat& seat) {
    const Payload& payload = seat.payload();
    const std::optional<std::uint64_t> ticket = run_->mailbox.reserve(env, payload.conditions);
    if (!ticket) {
      run_->reach(Probe::kMailboxFull);
      return false;
    }
    env.add(payload.task->signals_left, payload.conditions);
    const std::size_t bytes = run_->arch.completions.entry_bytes;
    for (std::uint32_t index = 0; index < payload.conditions; ++index) {
      run_->mailbox.post(env, *ticket + index, std::bit_cast<std::uint64_t>(payload.task),
                         seat.core->conditions_of(seat.running).subspan(index * bytes, bytes));
    }
    return true;
  }

  template <Environment Env>
  [[gnu::noinline]] void park(Env& env, std::uint32_t bit) {
    Seat& seat = seats_[bit];
    parked_ |= CoreSet::of(bit);
    if (seat.parked_at != Barrier::kTask) return;
    TaskState& task = *seat.payload().task;
    const std::uint32_t parties = task.record->blocks * lane_count(task.record->lane_mask());
    const std::uint32_t arrivals = env.add(task.arrivals, 1);
    seat.release_at = (arrivals + parties - 1) / parties * parties;
    if (arrivals == seat.release_at) env.wake_schedulers();
  }

  template <Environment Env>
  [[gnu::noinline]] void release_barriers(Env& env) {
    const bool failed = run_->has_failed(env);
    CoreSet released;
    for (CoreSet left = parked_; !left.empty();) {
      const std::uint32_t bit = left.take_lowest();
      const Seat& seat = seats_[bit];
      const bool met = seat.parked_at == Barrier::kTask
                           ? env.load(seat.payload().task->arrivals) >= seat.release_at
                           : all_lanes_have_met(bit);
      if (failed && !met) run_->reach(Probe::kBarrierReleasedByFailure);
      if (met || failed) released |= CoreSet::of(bit);
    }
    parked_ -= released;
    while (!released.empty()) {
      Core& core = *seats_[released.take_lowest()].core;
      env.store(core.registers.barrier, Barrier::kNone);
      env.wake_core(core.id());
    }
  }

  [[nodiscard]] bool all_lanes_have_met(std::uint32_t bit) const;

  RunState* run_ = nullptr;
  std::uint32_t foreign_clusters_ = 0;
  CoreSet owned_;
  CoreSet busy_;
  // Busy cores that have acknowledged their token and have none pending.
  CoreSet can_queue_;
  // All, while a queued kernel could overwrite counts that are wanted.
  CoreSet never_queue_;
  // Busy cores whose kernel waits at a barrier.
  CoreSet parked_;
  PhaseLog phases_;
  std::vector<PmuRecord>* pmu_records_ = nullptr;
  std::array<Seat, kMaxCores> seats_;
};

}  // namespace lockstep
