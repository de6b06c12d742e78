#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/schedule/fiber.h"
#include "runtime/schedule/run_state.h"

namespace lockstep {

// The actor for an AIC or AIV core. It costs nothing while idle, and any host thread can run it,
// one at a time. A kernel runs on that thread's stack unless it waits for peers.
class Core final : private CoreServices {
 public:
  CoreRegisters registers{};

  Core() = default;
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() = default;

  void power_on(RunState& run, CoreId id, Token latest);

  [[nodiscard]] CoreId id() const { return id_; }
  // The conditions that the kernel of a finished token left, in the chip's encoding.
  [[nodiscard]] std::span<const std::byte> conditions_of(Token token) const {
    return conditions_[parity(token)];
  }

  [[nodiscard]] const PmuMemory& pmu_memory() const { return pmu_memory_; }

  // Acknowledges a new token, if the core is free and there is one.
  template <Environment Env>
  [[gnu::always_inline]] bool accept(Env& env, std::uint64_t now_ns) {
    const CoreStatus status = env.load(registers.status);
    const Token token = env.load(registers.command);
    if (!is_fin(status) || token == token_of(status)) return false;
    token_ = token;
    start_ns_ = now_ns;
    env.store(registers.status, ack(token));
    env.wake_owner_of(id_);
    return true;
  }

  // For fault injection: the accepted kernel ends without having run, with this error or none.
  void skip_kernel(std::optional<Error> error) {
    skips_kernel_ = true;
    error_ = std::move(error);
  }

  // Whether it has a kernel to start, or one that may go on from a barrier.
  template <Environment Env>
  bool can_execute(Env& env) {
    return !is_fin(env.load(registers.status)) && env.load(registers.barrier) == Barrier::kNone;
  }

  // Runs the kernel to its end or its next barrier; after a failure, only unwinds it. The signal
  // that it then writes is its last touch of the core and the run. Returns the time at which it
  // stopped, which saves the caller a reading of the clock.
  template <Environment Env>
  [[gnu::always_inline]] std::uint64_t execute(Env& env) {
    const Payload& payload = registers.payload_for(token_);
    const TaskState& task = *payload.task;
    cancelled_ = run_->has_failed(env);
    std::uint64_t since_ns = start_ns_;
    if (const KernelSpec& kernel = kernel_of(task, payload);
        !kernel.waits_for_peers && !cancelled_ && !skips_kernel_) [[likely]] {
      call_kernel(kernel, task, payload);
    } else {
      // Time spent waiting for peers is not the kernel's own.
      if (on_fiber_) since_ns = env.now_ns();
      skip_or_run_on_fiber();
    }
    const std::uint64_t now_ns = env.now_ns();
    const CoreId id = id_;
    if (now_ns - since_ns > run_->kernel_timeout_ns) [[unlikely]]
      note_overrun(now_ns - since_ns);
    if (waiting_at_ != Barrier::kNone) [[unlikely]] {
      env.store(registers.barrier, waiting_at_);
    } else {
      if (!run_->traces.empty()) [[unlikely]]
        record_event(now_ns);
      if (error_) [[unlikely]]
        report_error(env, payload);
      env.store(registers.status, fin(token_));
    }
    env.wake_owner_of(id);
    return now_ns;
  }

 private:
  static const KernelSpec& kernel_of(const TaskState& task, const Payload& payload) {
    return *task.frame->kernels[task.record->kernels[payload.lane]];
  }

  [[gnu::always_inline]] void call_kernel(const KernelSpec& kernel, const TaskState& task,
                                          const Payload& payload) noexcept {
    const Frame& frame = *task.frame;
    const KernelCall call = KernelCall::of(frame.args, frame.scalars, frame.layouts, *task.record,
                                           static_cast<Lane>(payload.lane));
    const KernelContext context(call, frame.place.buffers, payload.block, id_, *this);
    try {
      if ((call.scalars.empty() || frame.call == nullptr) && run_->kernel_wrapper == nullptr)
          [[likely]]
        kernel.function(context);
      else
        call_indirectly(kernel, task, context);
    } catch (...) {
      note_exception();
    }
  }
  // With a graph's scalars filled in, or through the run's wrapper.
  void call_indirectly(const KernelSpec& kernel, const TaskState& task,
                       const KernelContext& context);
  void note_exception() noexcept;
  void skip_or_run_on_fiber();
  template <Environment Env>
  [[gnu::noinline]] void report_error(Env& env, const Payload& payload) {
    run_->fail(env, {payload.task, payload.block, *std::exchange(error_, std::nullopt)});
  }
  void note_overrun(std::uint64_t elapsed_ns);
  void record_event(std::uint64_t now_ns);
  void count(PmuCounter counter, std::uint64_t amount = 1);
  void store_counts(std::uint64_t now_ns);
  void add_condition(const Completion& condition);

  void wait_at(Barrier barrier) override;
  void defer_until_counter(std::uint32_t* counter, std::uint32_t expected) override;
  void defer_until_copied(const ElementCopy& copy) override;

  RunState* run_ = nullptr;
  CoreId id_{};
  Token token_{};
  std::uint64_t start_ns_ = 0;
  Barrier waiting_at_ = Barrier::kNone;
  bool cancelled_ = false;
  bool on_fiber_ = false;
  bool skips_kernel_ = false;
  std::optional<Error> error_;
  // Made when a kernel first needs it.
  std::unique_ptr<Fiber> fiber_;
  std::array<std::vector<std::byte>, 2> conditions_;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  std::size_t next_transfer_ = 0;
  std::uint64_t transfers_run_ = 0;
  // Of the running kernel.
  PmuCounts counts_{};
  PmuMemory pmu_memory_{};
};

}  // namespace lockstep
