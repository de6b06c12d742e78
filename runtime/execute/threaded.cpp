#include "runtime/execute/threaded.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/execute/baton.h"
#include "runtime/execute/threaded_env.h"

namespace lockstep {
namespace {

// A helper pays for itself when kernels take at least this long.
constexpr std::uint64_t kWorthSharingNs = 400;
constexpr std::uint64_t kSpinBeforeSleepNs = 50'000;
// A helper that is not needed looks in at this interval, and after so many quiet looks it sleeps.
constexpr std::chrono::microseconds kWatchInterval{100};
constexpr std::uint32_t kQuietWatches = 50;
// A helper gains patience for the time that it spends in kernels, and loses one for each kernel and
// each look that finds none. At zero it withdraws.
constexpr std::uint64_t kPatience = 128;
// The cost of scheduling is in a run's time, so it takes this much per kernel to call a helper
// back.
constexpr std::uint64_t kWorthReturningNs = 2 * kWorthSharingNs;
// A sleeping helper is woken now and then with nothing to do, so that it can withdraw.
constexpr std::uint32_t kTurnsPerWaking = 128;
// Enough to empty the queues of one step's tasks, and no task waits long behind a wide one.
constexpr std::uint32_t kTurnsPerResolving = 8;
// An orchestrator runs kernels after so many tasks, while their records are still in its cache, but
// goes back to submitting after this long, in case other threads are short of work.
constexpr std::uint64_t kTasksPerStint = 64;
constexpr std::uint64_t kLongestStintNs = 50'000;

}  // namespace

class ThreadedExecutor::Pool final : private OrchestratorPort {
 public:
  Pool(Machine& machine, std::uint32_t threads) : machine_(machine), baton_(threads > 1) {
    helpers_.reserve(threads - 1);
    try {
      while (helpers_.size() + 1 < threads) helpers_.emplace_back([this] { help(); });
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
    const std::uint64_t start_ns = helpers_.empty() ? 0 : read_ns(CLOCK_MONOTONIC);
    const std::uint64_t kernels_before = kernels_run();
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
    }
    if (orchestrator) {
      orchestrator(*this);
      const std::scoped_lock lock(baton_);
      orchestrating_ = false;
    }
    for (Turn turn = take_turn(); is_running(turn.epoch); turn = take_turn()) {
      if (!run_cores()) rest(turn, caller_asleep_);
    }
    if (helpers_.empty()) return;
    // A watching helper would not notice runs that are shorter than its interval.
    const std::uint64_t kernels = kernels_run() - kernels_before;
    const bool slow =
        kernels > 1 && read_ns(CLOCK_MONOTONIC) - start_ns > (kernels + 4) * kWorthReturningNs;
    last_run_was_slow_.store(slow, std::memory_order_relaxed);
  }

 private:
  // What a thread last saw while it held the baton.
  struct Turn {
    std::uint64_t epoch;
    std::uint64_t pushed;
    std::uint64_t notices;
    bool control_awake;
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
    for (Turn turn = step_and_notify(); orchestrator_sleeps_; turn = step_and_notify()) {
      lock.unlock();
      if (!run_cores()) rest(turn, caller_asleep_);
      lock.lock();
    }
    return std::exchange(env_.orchestrator_awake, false);
  }

  // Runs kernels while there are any, and never waits.
  void run_a_stint() {
    const std::uint64_t until_ns =
        helpers_.empty() ? 0 : read_ns(CLOCK_MONOTONIC) + kLongestStintNs;
    std::uint64_t now_ns = env_.now_ns();
    for (std::uint64_t kernels = 1;; ++kernels) {
      std::optional<CoreId> core = env_.cores.pop();
      if (!core) {
        take_turn();
        core = env_.cores.pop();
        if (!core) return;
      }
      now_ns = run_core(*core, is_traced() ? env_.now_ns() : now_ns);
      if (!helpers_.empty() && std::has_single_bit(kernels) && read_ns(CLOCK_MONOTONIC) > until_ns)
        break;
    }
    take_turn(/*leaving=*/true);
  }

  [[nodiscard]] bool is_traced() const { return !machine_.run().traces.empty(); }
  [[nodiscard]] std::uint64_t kernels_run() const { return env_.cores.popped() + baton_.kernels(); }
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
    alarm_.fetch_add(1, std::memory_order_release);
    alarm_.notify_all();
  }

  // Returns false if the baton was recalled.
  [[gnu::noinline]] bool dispatch_directly() {
    // Also for whoever recalls the baton.
    env_.resolver_awake = true;
    if (!machine_.resolver().collect(env_)) return true;
    DirectEnv env(env_,
                  !is_traced() && machine_.run().kernel_timeout_ns >= DirectEnv::kLongTimeoutNs);
    std::uint64_t now_ns = env.now_ns();
    bool is_kept = true;
    baton_.start_keeping();
    machine_.dispatch_directly(env, [&](Core& core) __attribute__((always_inline)) {
      return is_kept = baton_.keep_during([&] __attribute__((always_inline)) {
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
    const std::uint64_t pushed = env_.cores.pushed();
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
    if (is_alone && env_.cores.pushed() != pushed && ++turns_ % kTurnsPerResolving != 0)
      return true;
    do {
      if (is_alone && env_.resolver_awake && machine_.can_dispatch_directly() &&
          !dispatch_directly())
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
      if (env_.cores.pushed() != pushed) return true;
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
    while (is_running(epoch()) && !step_control_actors()) {
    }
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
      // This thread takes one core itself, unless it is leaving.
      const bool surplus = env_.cores.pushed() - env_.cores.popped() > (leaving ? 0 : 1) || awake;
      if ((caller_asleep_.load(std::memory_order_relaxed) &&
           (surplus || over || roused || leaving)) ||
          (helper_asleep_.load(std::memory_order_relaxed) &&
           (surplus || ++turns_ % kTurnsPerWaking == 0))) {
        wake_sleepers();
      }
    }
    return {epoch(), env_.cores.pushed(), noticed_ + roused_.load(std::memory_order_relaxed),
            env_.any_awake()};
  }

  // Returns the time at which the kernel ended.
  std::uint64_t run_core(CoreId id, std::uint64_t start_ns) {
    Core& core = machine_.core(id);
    invariant(core.accept(env_, start_ns) || core.can_execute(env_),
              "a core is woken only for work");
    return core.execute(env_);
  }

  bool run_cores() {
    std::optional<CoreId> core = env_.cores.pop();
    if (!core) return false;
    for (std::uint64_t now_ns = env_.now_ns(); core; core = env_.cores.pop()) {
      // The last kernel's end may be before this one's producer ended on another thread.
      if (is_traced()) now_ns = env_.now_ns();
      now_ns = run_core(*core, now_ns);
    }
    return true;
  }

  // Waits until something has happened since `turn`.
  void rest(const Turn& turn, std::atomic<bool>& asleep) {
    if (turn.control_awake) return;
    const auto unchanged = [&] {
      return env_.cores.pushed() == turn.pushed && epoch() == turn.epoch &&
             notices() == turn.notices && !stopping_.load(std::memory_order_relaxed);
    };
    const std::uint64_t until_ns = read_ns(CLOCK_MONOTONIC) + kSpinBeforeSleepNs;
    for (std::uint32_t round = 0; read_ns(CLOCK_MONOTONIC) < until_ns; ++round) {
      if (!unchanged()) return;
      // Each look takes a cache line from the thread that is working.
      for (std::uint32_t pause = 0; pause < 4; ++pause) relax(round * 4 + pause);
    }
    std::unique_lock lock(baton_);
    if (!unchanged()) return;
    asleep.store(true, std::memory_order_relaxed);
    const std::uint32_t alarm = alarm_.load(std::memory_order_relaxed);
    lock.unlock();
    alarm_.wait(alarm, std::memory_order_acquire);
  }

  void help() {
    while (!stopping_.load(std::memory_order_relaxed)) {
      work_while_useful();
      watch();
    }
  }

  void work_while_useful() {
    {
      const std::scoped_lock lock(baton_);
      ++sharers_;
    }
    std::uint64_t patience = kPatience;
    while (patience > 0 && !stopping_.load(std::memory_order_relaxed)) {
      const Turn turn = take_turn();
      std::optional<CoreId> core = env_.cores.pop();
      if (!core) {
        --patience;
        rest(turn, helper_asleep_);
      }
      for (; core; core = patience > 0 ? env_.cores.pop() : std::nullopt) {
        const std::uint64_t start_ns = read_ns(CLOCK_MONOTONIC);
        run_core(*core, env_.now_ns());
        patience = std::min(patience - 1 + (read_ns(CLOCK_MONOTONIC) - start_ns) / kWorthSharingNs,
                            kPatience);
      }
    }
    const std::scoped_lock lock(baton_);
    step_and_notify(/*leaving=*/true);
    --sharers_;
  }

  // Returns when runs are slow, or there have been none for a while.
  void watch() {
    for (std::uint32_t quiet = 0;
         quiet < kQuietWatches && !stopping_.load(std::memory_order_relaxed);) {
      const std::uint64_t epoch_before = epoch();
      const std::uint64_t kernels_before = kernels_run();
      const std::uint64_t start_ns = read_ns(CLOCK_MONOTONIC);
      std::this_thread::sleep_for(kWatchInterval);
      if (epoch() != epoch_before) {
        if (last_run_was_slow_.load(std::memory_order_relaxed)) return;
        quiet = 0;
      } else if (!is_running(epoch_before)) {
        ++quiet;
      } else if ((kernels_run() - kernels_before) * kWorthSharingNs <
                 read_ns(CLOCK_MONOTONIC) - start_ns) {
        return;
      }
    }
  }

  Machine& machine_;
  // Guards the control actors, their wake-ups, and writes to all down to `epoch_`.
  Baton baton_;
  // The helpers that take part, asleep or not. While there are none, the caller is alone.
  std::uint32_t sharers_ = 0;
  std::uint32_t turns_ = 0;
  bool orchestrating_ = false;
  bool orchestrator_sleeps_ = false;
  // How many of `announced_` the resolver was woken for.
  std::uint64_t noticed_ = 0;
  // Counts the ends of the orchestrator's sleeps.
  std::atomic<std::uint64_t> roused_ = 0;
  std::atomic<bool> caller_asleep_ = false;
  std::atomic<bool> helper_asleep_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::uint32_t> alarm_ = 0;
  std::atomic<std::uint64_t> epoch_ = 0;
  std::atomic<bool> last_run_was_slow_ = false;
  // Tasks of all streamed runs.
  std::atomic<std::uint64_t> announced_ = 0;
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
