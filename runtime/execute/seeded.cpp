#include "runtime/execute/seeded.h"

#include <bitset>

#include "runtime/execute/turn_order.h"

namespace lockstep {

// The Env of the seeded executor. An actor that can be interrupted takes its steps on a fiber,
// except for the orchestrator, which lets the others run by calling the loop itself.
class SeededExecutor::Loop final : public OrchestratorPort {
 public:
  explicit Loop(Machine& machine) : machine_(machine) {}

  ScheduleLog run(std::uint64_t seed, const Schedule& schedule, const Orchestrator& orchestrator) {
    interruptible_ = schedule.strategy != Strategy::kTimed;
    if (interruptible_) make_fibers();
    faults_ = schedule.faults;
    kernels_started_ = 0;
    copies_resume_ns_ = 0;
    order_ = TurnOrder(schedule, seed, machine_.arch());
    wake_resolver();
    wake_schedulers();
    if (orchestrator) {
      orchestrator_is_woken_ = false;
      running_ = kOrchestrator;
      orchestrator(*this);
    }
    run_others();
    return {order_.choices(), kernels_started_};
  }

  template <class T>
  T load(Shared<T>& cell) {
    access();
    return AtomicAccess::load(cell);
  }
  template <class T>
  void store(Shared<T>& cell, std::type_identity_t<T> value) {
    access();
    AtomicAccess::store(cell, value);
  }
  template <class T>
  bool replace(Shared<T>& cell, std::type_identity_t<T> expected, std::type_identity_t<T> desired) {
    access(/*is_swap=*/true);
    return AtomicAccess::replace(cell, expected, desired);
  }
  template <class T>
  T exchange(Shared<T>& cell, std::type_identity_t<T> value) {
    access();
    return AtomicAccess::exchange(cell, value);
  }
  std::uint32_t add(Shared<std::uint32_t>& cell, std::uint32_t amount) {
    access();
    return AtomicAccess::add(cell, amount);
  }
  std::uint32_t decrement(Shared<std::uint32_t>& cell) { return add(cell, ~0U); }
  std::uint32_t load_counter(std::uint32_t& counter) {
    access();
    return AtomicAccess::load_counter(counter);
  }

  void wake_core(CoreId core) { wake(static_cast<Actor>(core)); }
  void wake_owner_of(CoreId core) { wake(kFirstScheduler + machine_.owner_of(core)); }
  void wake_schedulers() {
    for (Actor index = 0; index < machine_.schedulers().size(); ++index)
      wake(kFirstScheduler + index);
  }
  void offer_work() { wake_schedulers(); }
  void wake_resolver() { wake(kResolver); }
  void wake_copy_engine() { wake(kCopyEngine); }
  void wake_orchestrator() {
    orchestrator_is_woken_ = true;
    if (std::exchange(orchestrator_sleeps_, false)) order_.add(kOrchestrator, Pace::kControl);
  }
  [[nodiscard]] std::uint64_t now_ns() const override { return order_.now_ns(); }

  std::uint64_t load(Shared<std::uint64_t>& cell) override { return load<std::uint64_t>(cell); }
  void store(Shared<std::uint64_t>& cell, std::uint64_t value) override {
    store<std::uint64_t>(cell, value);
  }
  void announce() override {
    wake_resolver();
    order_.add(kOrchestrator, Pace::kControl);
    run_others();
  }
  bool sleep() override {
    wake_resolver();
    if (!orchestrator_is_woken_) {
      orchestrator_sleeps_ = true;
      run_others();
      orchestrator_sleeps_ = false;
    }
    return std::exchange(orchestrator_is_woken_, false);
  }

 private:
  using Pace = TurnOrder::Pace;

  void make_fibers() {
    const auto make = [this](Actor actor) {
      if (fiber_of(actor) == nullptr)
        fiber_of(actor) = std::make_unique<Fiber>([this, actor] { step_control(actor); });
    };
    for (Actor index = 0; index < machine_.schedulers().size(); ++index)
      make(kFirstScheduler + index);
    make(kResolver);
    make(kCopyEngine);
  }
  std::unique_ptr<Fiber>& fiber_of(Actor actor) { return fibers_[actor - kFirstScheduler]; }

  void wake(Actor actor) {
    if (awake_[actor]) return;
    awake_[actor] = true;
    if (!in_step_[actor]) enqueue(actor);
  }
  void enqueue(Actor actor) {
    if (actor == kCopyEngine && copies_resume_ns_ > now_ns())
      order_.add_at(actor, copies_resume_ns_);
    else
      order_.add(actor, actor == kCopyEngine ? Pace::kLong : Pace::kControl);
  }

  // A core is not interrupted: its scheduler may see it before or after each kernel.
  void access(bool is_swap = false) {
    if (interruptible_ && running_ >= kFirstScheduler) [[unlikely]]
      interrupt_if_chosen(is_swap);
  }
  [[gnu::noinline]] void interrupt_if_chosen(bool is_swap) {
    if (!order_.interrupt(running_, is_swap)) return;
    if (running_ == kOrchestrator)
      run_others();
    else
      fiber_of(running_)->suspend();
  }

  // Until it is the orchestrator's turn, or all are quiet.
  void run_others() {
    while (!order_.empty()) {
      const Actor actor = running_ = order_.take_next();
      if (actor == kOrchestrator) return;
      if (!in_step_[actor]) awake_[actor] = false;
      if (actor < kFirstScheduler) {
        step_core(actor);
      } else if (!interruptible_) {
        step_control(actor);
      } else {
        in_step_[actor] = true;
        in_step_[actor] = !fiber_of(actor)->resume();
        if (!in_step_[actor] && awake_[actor]) enqueue(actor);
      }
    }
    running_ = kOrchestrator;
  }

  void step_control(Actor actor) {
    if (actor == kCopyEngine)
      machine_.run().copy_engine.step(*this);
    else if (actor == kResolver)
      machine_.resolver().step(*this);
    else
      machine_.schedulers()[actor - kFirstScheduler].step(*this);
  }

  // A kernel takes effect at its end, so a consumer that starts too early sees old bytes.
  void step_core(Actor actor) {
    Core& core = machine_.core(CoreId{actor});
    if (core.can_execute(*this)) core.execute(*this);
    if (!core.accept(*this, now_ns())) return;
    awake_[actor] = true;
    const std::uint32_t block = kernels_started_++;
    const auto fault = std::ranges::find(faults_, block, &KernelFault::block);
    if (fault == faults_.end() || !inject(fault->kind, actor)) order_.add(actor, Pace::kKernel);
  }

  // Returns whether it has set the time at which the kernel ends.
  bool inject(KernelFault::Kind fault, Actor actor) {
    const std::uint64_t timeout_ns = machine_.run().kernel_timeout_ns;
    const std::uint64_t much_later_ns = now_ns() + timeout_ns / 10 * 9;
    Core& core = machine_.core(CoreId{actor});
    switch (fault) {
      case KernelFault::Kind::kSlow: order_.add_at(actor, much_later_ns); return true;
      case KernelFault::Kind::kLateCompletions: copies_resume_ns_ = much_later_ns; break;
      case KernelFault::Kind::kFails:
        // Short enough to need no allocation.
        core.skip_kernel(Error{ErrorCode::kKernelFailed, "injected fault"});
        break;
      case KernelFault::Kind::kHangs:
        core.skip_kernel(std::nullopt);
        order_.add_at(actor, now_ns() + timeout_ns);
        return true;
    }
    return false;
  }

  Machine& machine_;
  TurnOrder order_{{}, 0, machine_.arch()};
  bool interruptible_ = false;
  Actor running_ = kOrchestrator;
  // Those that are to take another step, and those that are interrupted in one.
  std::bitset<kActors> awake_;
  std::bitset<kActors> in_step_;
  bool orchestrator_sleeps_ = false;
  bool orchestrator_is_woken_ = false;
  std::span<const KernelFault> faults_;
  std::uint32_t kernels_started_ = 0;
  std::uint64_t copies_resume_ns_ = 0;
  std::array<std::unique_ptr<Fiber>, kOrchestrator - kFirstScheduler> fibers_;
};

SeededExecutor::SeededExecutor(Machine& machine) : loop_(std::make_unique<Loop>(machine)) {}

SeededExecutor::~SeededExecutor() = default;

ScheduleLog SeededExecutor::run(std::uint64_t seed, const Schedule& schedule,
                                const Orchestrator& orchestrator) {
  return loop_->run(seed, schedule, orchestrator);
}

}  // namespace lockstep
