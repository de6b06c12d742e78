#include "runtime/execute/threaded.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/execute/baton.h"
#include "runtime/execute/sharing.h"
#include "runtime/execute/threaded_env.h"

namespace lockstep {
namespace {

// After a kernel, a helper gives the caller this long to find it another, and a little more after a
// long one.
constexpr std::uint64_t kWaitForCallerNs = 1000;
constexpr std::uint64_t kSpinBeforeSleepNs = 50'000;
// A helper that is out looks in at these intervals, and after so many quiet looks it sleeps.
constexpr std::chrono::microseconds kFirstWatchInterval{50};
constexpr std::chrono::microseconds kLongestWatchInterval{400};
constexpr std::uint32_t kQuietWatches = 20;
// A helper that is in, and asleep, is woken now and then, so that it can leave.
constexpr std::uint32_t kTurnsPerWaking = 256;
// Enough to empty the queues of one step's tasks, and no task waits long behind a wide one.
constexpr std::uint32_t kTurnsPerResolving = 8;
// An orchestrator runs kernels after so many tasks, while their records are still in its cache, but
// goes back to submitting after this long, in case other threads are short of work. While none
// takes part, direct dispatch runs all that is ready.
constexpr std::uint64_t kTasksPerStint = 64;
constexpr std::uint64_t kLongestStintNs = 50'000;

}  // namespace

class ThreadedExecutor::Pool final : private OrchestratorPort {
 public:
  Pool(Machine& machine, std::uint32_t threads) : machine_(machine), baton_(threads > 1) {
    helpers_.reserve(threads - 1);
    try {
      while (helpers_.size() + 1 < threads)
        helpers_.emplace_back([this, threads] { help(threads); });
    } catch (...) {
      stop();
      throw;
    }
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { stop(); }

  [[nodiscard]] std::uint32_t threads() const { return size32(helpers_) + 1; }

  void run(const Orchestrator& orchestrator) {
    if (!helpers_.empty()) stopwatch_.start();
    {
      const std::scoped_lock lock(baton_);
      // The coarse clock is several times cheaper, and good enough for a limit of seconds.
      const RunState& state = machine_.run();
      const bool precise = !state.traces.empty() || state.kernel_timeout_ns < 1'000'000'000;
      env_.clock = precise ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE;
      env_.origin_ns = read_ns(env_.clock);
      env_.resolver_awake = true;
      env_.orchestrator_awake = false;
      orchestrating_ = static_cast<bool>(orchestrator);
      epoch_.store(epoch() + 1, std::memory_order_relaxed);
      if (watcher_asleep_.load(std::memory_order_relaxed)) wake_sleepers();
    }
    if (orchestrator) {
      orchestrator(*this);
      const std::scoped_lock lock(baton_);
      orchestrating_ = false;
    }
    attend();
    if (!helpers_.empty()) stopwatch_.stop();
  }

 private:
  static constexpr std::uint64_t kPresent = ~std::uint64_t{0};

  // What a thread last saw while it held the baton.
  struct Turn {
    std::uint64_t epoch;
    // The thread must run it.
    std::optional<CoreId> core;
    std::uint64_t notices;
    // Work was left. If another thread takes that, it may have ended a kernel unseen.
    bool left_work;
  };

  std::uint64_t load(Shared<std::uint64_t>& cell) override { return AtomicAccess::load(cell); }
  void store(Shared<std::uint64_t>& cell, std::uint64_t value) override {
    AtomicAccess::store(cell, value);
  }
  [[nodiscard]] std::uint64_t now_ns() const override { return env_.now_ns(); }

  // A helper that misses this only starts later: the orchestrator's own turns never miss it.
  void announce() override {
    const std::uint64_t tasks = announced_.load(std::memory_order_relaxed) + 1;
    announced_.store(tasks, std::memory_order_release);
    if (tasks % kTasksPerStint == 0)
      run_a_stint();
    else if (helper_asleep_.load(std::memory_order_relaxed))
      take_turn(/*leaving=*/true);
  }

  bool sleep() override {
    run_a_stint();
    std::unique_lock lock(baton_);
    env_.resolver_awake = true;
    orchestrator_sleeps_ = true;
    Turn turn = step_and_notify();
    for (; orchestrator_sleeps_; turn = step_and_notify()) {
      lock.unlock();
      if (!run_cores(turn)) rest(turn, caller_asleep_);
      lock.lock();
    }
    if (turn.core) {
      env_.cores.push(*turn.core);
      if (helper_asleep_.load(std::memory_order_relaxed)) wake_sleepers();
    }
    return std::exchange(env_.orchestrator_awake, false);
  }

  // The caller's part of a run. With no kernel to run it goes on taking turns for a while, so that
  // the control actors' state stays in its cache.
  void attend() {
    constexpr std::uint32_t kTurnsPerClockReading = 32;
    std::uint32_t idle_turns = 0;
    std::uint64_t until_ns = 0;
    for (Turn turn = take_turn(); is_running(turn.epoch); turn = take_turn()) {
      caller_turns_.store(caller_turns_.load(std::memory_order_relaxed) + 1,
                          std::memory_order_relaxed);
      if (run_cores(turn)) {
        idle_turns = 0;
      } else if (++idle_turns % kTurnsPerClockReading != 0) {
        relax(idle_turns);
      } else if (idle_turns == kTurnsPerClockReading) {
        until_ns = read_ns(CLOCK_MONOTONIC) + kSpinBeforeSleepNs;
      } else if (read_ns(CLOCK_MONOTONIC) > until_ns) {
        sleep_through(turn, caller_asleep_);
        idle_turns = 0;
      }
    }
  }

  // Runs kernels while there are any, and never waits.
  void run_a_stint() {
    const std::uint64_t until_ns =
        helpers_.empty() ? 0 : read_ns(CLOCK_MONOTONIC) + kLongestStintNs;
    std::uint64_t now_ns = env_.now_ns();
    for (std::uint64_t kernels = 1;; ++kernels) {
      std::optional<CoreId> core = pop();
      if (!core) core = core_from(take_turn());
      if (!core) return;
      now_ns = run_core(*core, is_traced() ? env_.now_ns() : now_ns);
      if (!helpers_.empty() && std::has_single_bit(kernels) && read_ns(CLOCK_MONOTONIC) > until_ns)
        break;
    }
    take_turn(/*leaving=*/true);
  }

  [[nodiscard]] bool is_traced() const { return !machine_.run().traces.empty(); }
  [[nodiscard]] std::uint64_t woken() const { return env_.woken.load(std::memory_order_relaxed); }
  [[nodiscard]] Throughput throughput() const {
    return {stopwatch_.ns(), woken() + baton_.kernels()};
  }
  // Grows when there is news that is not a core with work.
  [[nodiscard]] std::uint64_t notices() const {
    return announced_.load(std::memory_order_relaxed) + roused_.load(std::memory_order_relaxed);
  }

  // Odd during a run.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_.load(std::memory_order_relaxed); }
  static bool is_running(std::uint64_t epoch) { return epoch % 2 == 1; }

  void stop() {
    {
      const std::scoped_lock lock(baton_);
      stopping_.store(true, std::memory_order_relaxed);
      wake_sleepers();
    }
    for (std::thread& helper : helpers_) helper.join();
  }

  void wake_sleepers() {
    caller_asleep_.store(false, std::memory_order_relaxed);
    helper_asleep_.store(false, std::memory_order_relaxed);
    watcher_asleep_.store(false, std::memory_order_relaxed);
    alarm_.fetch_add(1, std::memory_order_release);
    alarm_.notify_all();
  }

  // Returns false if the baton was recalled.
  [[gnu::noinline]] bool dispatch_directly() {
    // Also for whoever recalls the baton.
    env_.resolver_awake = true;
    if (!machine_.resolver().collect(env_)) return true;
    const bool counts_seconds =
        !is_traced() && machine_.run().kernel_timeout_ns >= DirectEnv::kLongTimeoutNs;
    DirectEnv env(env_, counts_seconds);
    std::uint64_t now_ns = env.now_ns();
    bool is_kept = true;
    baton_.start_keeping();
    machine_.dispatch_directly(env, [&](Core& core) __attribute__((always_inline)) {
      return is_kept = baton_.keep_during([&] __attribute__((always_inline)) {
        // The resolver may have retired any number of tasks since the last kernel.
        if (!counts_seconds) now_ns = env.now_ns();
        invariant(core.accept(env, now_ns), "an idle core takes its token");
        now_ns = core.execute(env);
      });
    });
    if (!is_kept) return false;
    baton_.stop_keeping();
    if (Scheduler& first = machine_.schedulers()[0]; first.cores().any_busy()) first.step(env_);
    return true;
  }

  // Until a core has work or they are all waiting. The copy engine goes last of all. Returns false
  // if other threads have had turns meanwhile.
  bool step_control_actors() {
    const std::uint64_t woken_before = woken();
    const std::span<Scheduler> schedulers = machine_.schedulers();
    if (const std::uint64_t tasks = announced_.load(std::memory_order_acquire); tasks != noticed_) {
      noticed_ = tasks;
      env_.resolver_awake = true;
    }
    for (Scheduler& scheduler : schedulers) {
      if (scheduler.cores().any_busy()) scheduler.step(env_);
    }
    // A thread that is alone empties the queues first, which lets it go back to direct dispatch.
    const bool is_alone = sharers_ == 0 && baton_.can_be_kept();
    if (is_alone && woken() != woken_before && ++turns_ % kTurnsPerResolving != 0) return true;
    do {
      if (is_alone && env_.resolver_awake && woken() == woken_before &&
          machine_.can_dispatch_directly() && !dispatch_directly())
        return false;
      if (std::exchange(env_.resolver_awake, false)) machine_.resolver().step(env_);
      if (std::exchange(env_.schedulers_awake, false)) {
        for (Scheduler& scheduler : schedulers) scheduler.step(env_);
      }
      if (std::exchange(env_.work_offered, false)) {
        for (Scheduler& scheduler : schedulers) {
          if (!scheduler.dispatch(env_)) break;
        }
      }
      if (woken() != woken_before) return true;
      if (std::exchange(env_.copy_engine_awake, false)) machine_.run().copy_engine.step(env_);
    } while (env_.any_awake());
    return true;
  }

  Turn take_turn(bool leaving = false) {
    const std::scoped_lock lock(baton_);
    return step_and_notify(leaving);
  }

  // With the baton.
  Turn step_and_notify(bool leaving = false) {
    // A recall of the baton ends the turn, before any core is woken.
    do {
      env_.takes_a_core = !leaving;
    } while (is_running(epoch()) && !step_control_actors());
    env_.takes_a_core = false;
    if (is_running(epoch())) {
      const bool awake = env_.any_awake();
      const bool quiet =
          !awake && std::ranges::none_of(machine_.schedulers(), [](const Scheduler& scheduler) {
            return scheduler.cores().any_running();
          });
      const bool over = quiet && !orchestrating_;
      if (over) epoch_.store(epoch() + 1, std::memory_order_relaxed);
      const bool roused = orchestrator_sleeps_ && (quiet || env_.orchestrator_awake);
      if (roused) {
        orchestrator_sleeps_ = false;
        roused_.store(roused_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      }
      const bool surplus = (caller_asleep_.load(std::memory_order_relaxed) ||
                            helper_asleep_.load(std::memory_order_relaxed)) &&
                           (awake || !env_.cores.empty());
      if ((caller_asleep_.load(std::memory_order_relaxed) &&
           (surplus || over || roused || leaving)) ||
          (helper_asleep_.load(std::memory_order_relaxed) &&
           (surplus || ++turns_ % kTurnsPerWaking == 0))) {
        wake_sleepers();
      }
    }
    const std::optional<CoreId> own_core = std::exchange(env_.own_core, std::nullopt);
    return {epoch(), own_core, noticed_ + roused_.load(std::memory_order_relaxed),
            env_.any_awake() || (!own_core && !env_.cores.empty())};
  }

  // Returns the time at which the kernel ended.
  std::uint64_t run_core(CoreId id, std::uint64_t start_ns) {
    Core& core = machine_.core(id);
    invariant(core.accept(env_, start_ns) || core.can_execute(env_),
              "a core is woken only for work");
    return core.execute(env_);
  }

  std::optional<CoreId> pop() {
    return env_.cores.pop(
        [this](CoreId core) { __builtin_prefetch(&machine_.core(core).registers, 1); });
  }
  std::optional<CoreId> core_from(const Turn& turn) { return turn.core ? turn.core : pop(); }

  bool run_cores(const Turn& turn) {
    std::optional<CoreId> core = core_from(turn);
    if (!core) return false;
    for (std::uint64_t now_ns = env_.now_ns(); core; core = pop()) {
      // The last kernel's end may be before this one's producer ended on another thread.
      if (is_traced()) now_ns = env_.now_ns();
      now_ns = run_core(*core, now_ns);
    }
    return true;
  }

  [[nodiscard]] bool has_news_since(const Turn& turn) const {
    return turn.left_work || !env_.cores.empty() || epoch() != turn.epoch ||
           notices() != turn.notices || stopping_.load(std::memory_order_relaxed);
  }

  // Returns whether it came to hold in time.
  template <class Condition>
  static bool spin_until(std::uint64_t limit_ns, const Condition& holds) {
    constexpr std::uint32_t kRoundsPerClockReading = 8;
    const std::uint64_t until_ns = read_ns(CLOCK_MONOTONIC) + limit_ns;
    for (std::uint32_t round = 1; !holds(); relax(round++)) {
      if (round % kRoundsPerClockReading == 0 && read_ns(CLOCK_MONOTONIC) > until_ns) return false;
    }
    return true;
  }

  // Both wait until something has happened since `turn`.
  void rest(const Turn& turn, std::atomic<bool>& asleep) {
    if (!spin_until(kSpinBeforeSleepNs, [&] { return has_news_since(turn); }))
      sleep_through(turn, asleep);
  }
  void sleep_through(const Turn& turn, std::atomic<bool>& asleep) {
    sleep_unless(asleep, [&] { return has_news_since(turn); });
  }
  template <class Condition>
  void sleep_unless(std::atomic<bool>& asleep, const Condition& has_news) {
    std::unique_lock lock(baton_);
    if (has_news() || stopping_.load(std::memory_order_relaxed)) return;
    asleep.store(true, std::memory_order_relaxed);
    const std::uint32_t alarm = alarm_.load(std::memory_order_relaxed);
    lock.unlock();
    alarm_.wait(alarm, std::memory_order_acquire);
  }

  void help(std::uint32_t threads) {
    SharingJudge judge(threads);
    while (watch(judge)) take_part(judge);
  }

  // Returns false when the pool stops.
  bool watch(SharingJudge& judge) {
    std::chrono::microseconds interval = kFirstWatchInterval;
    for (std::uint32_t quiet = 0; !stopping_.load(std::memory_order_relaxed);) {
      const std::uint64_t epoch_before = epoch();
      std::this_thread::sleep_for(interval);
      if (judge.should_join(throughput())) return true;
      interval = std::min(interval + kFirstWatchInterval / 2, kLongestWatchInterval);
      quiet = is_running(epoch_before) || epoch() != epoch_before ? 0 : quiet + 1;
      if (quiet < kQuietWatches) continue;
      sleep_unless(watcher_asleep_, [&] { return epoch() != epoch_before; });
      interval = kFirstWatchInterval;
    }
    return false;
  }

  void take_part(SharingJudge& judge) {
    // Another thread's counts are costly to read.
    constexpr std::uint64_t kJudgingIntervalNs = 50'000;
    {
      const std::scoped_lock lock(baton_);
      ++sharers_;
    }
    // The caller's count of turns when it last let this thread wait in vain.
    std::uint64_t absent_since = kPresent;
    for (std::uint64_t now_ns = read_ns(CLOCK_MONOTONIC), judged_ns = now_ns;
         !stopping_.load(std::memory_order_relaxed);) {
      std::optional<CoreId> core = pop();
      if (!core) {
        const Turn turn = take_turn();
        core = core_from(turn);
        if (!core) rest(turn, helper_asleep_);
      }
      const std::uint64_t start_ns = now_ns = read_ns(CLOCK_MONOTONIC);
      if (core) {
        run_core(*core, env_.now_ns());
        now_ns = read_ns(CLOCK_MONOTONIC);
        judge.note_own_kernel(now_ns - start_ns);
      }
      if (now_ns > judged_ns + kJudgingIntervalNs) {
        judged_ns = now_ns;
        if (judge.should_leave(throughput())) break;
      }
      if (core)
        leave_the_turn_to_the_caller(kWaitForCallerNs + (now_ns - start_ns) / 16, absent_since);
    }
    const std::scoped_lock lock(baton_);
    // In this order, so that no thread but the caller's ever keeps the baton.
    step_and_notify(/*leaving=*/true);
    --sharers_;
  }

  // A turn would move all the control actors' state to this thread's cache, and the next back.
  void leave_the_turn_to_the_caller(std::uint64_t limit_ns, std::uint64_t& absent_since) {
    if (absent_since != kPresent && absent_since == caller_turns_.load(std::memory_order_relaxed))
      return;
    absent_since = kPresent;
    if (!spin_until(limit_ns, [this] { return !env_.cores.empty(); }))
      absent_since = caller_turns_.load(std::memory_order_relaxed);
  }

  // Each group has cache lines of its own. Waiting threads keep reading the first, which seldom
  // changes. Only the holder of the baton writes it, but for the last two.
  Machine& machine_;
  // Counts the ends of the orchestrator's sleeps.
  std::atomic<std::uint64_t> roused_ = 0;
  std::atomic<bool> caller_asleep_ = false;
  std::atomic<bool> helper_asleep_ = false;
  std::atomic<bool> watcher_asleep_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::uint32_t> alarm_ = 0;
  std::atomic<std::uint64_t> epoch_ = 0;
  Stopwatch stopwatch_;
  // Tasks of all streamed runs.
  alignas(kCacheLine) std::atomic<std::uint64_t> announced_ = 0;

  // Guards the control actors, their wake-ups, and this group.
  alignas(kCacheLine) Baton baton_;
  // The helpers that take part, asleep or not. While there are none, the caller is alone.
  std::uint32_t sharers_ = 0;
  std::uint32_t turns_ = 0;
  bool orchestrating_ = false;
  bool orchestrator_sleeps_ = false;
  // How many of `announced_` the resolver was woken for.
  std::uint64_t noticed_ = 0;

  alignas(kCacheLine) std::atomic<std::uint64_t> caller_turns_ = 0;
  ThreadedEnv env_;
  std::vector<std::thread> helpers_;
};

ThreadedExecutor::ThreadedExecutor(Machine& machine, std::uint32_t threads)
    : pool_(std::make_unique<Pool>(machine, threads)) {}

ThreadedExecutor::~ThreadedExecutor() = default;

std::uint32_t ThreadedExecutor::threads() const { return pool_->threads(); }

void ThreadedExecutor::run(const Orchestrator& orchestrator) { pool_->run(orchestrator); }

std::uint32_t default_host_threads() {
  static const std::uint32_t kThreads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return kThreads;
}

}  // namespace lockstep
