#pragma once

#include <optional>

#include "runtime/schedule/run_state.h"

namespace lockstep {

// The error for the exception that is being handled.
[[nodiscard]] Error error_from_kernel();
[[nodiscard]] Error kernel_overran(std::uint64_t elapsed_ns, std::uint64_t limit_ns);

// The actor for an AIC or AIV core. Its state is its registers, so it costs nothing while idle and
// any host thread can run it, one at a time.
class Core {
 public:
  Core(RunState& run, CoreRegisters& registers, CoreId id)
      : run_(run), registers_(registers), id_(id) {}

  // Acknowledges a new token, if there is one. Call finish() with it before accepting another.
  template <Environment Env>
  std::optional<Token> accept(Env& env) {
    const Token token = env.load(registers_.command);
    if (token == token_of(env.load(registers_.status))) return std::nullopt;
    env.store(registers_.status, ack(token));
    env.wake_owner_of(id_);
    return token;
  }

  // Runs the kernel, unless the run has failed. Its FIN is its last touch of the run. Returns the
  // time at which it ended, which saves the caller a reading of the clock.
  template <Environment Env>
  std::uint64_t finish(Env& env, Token token, std::uint64_t start_ns) {
    const Payload payload = registers_.payload_for(token);
    std::uint64_t end_ns = start_ns;
    if (env.load(run_.header->failed) == 0) [[likely]] {
      try {
        call_kernel(payload);
      } catch (...) {
        fail(env, payload, error_from_kernel());
      }
      end_ns = env.now_ns();
      if (end_ns - start_ns > run_.kernel_timeout_ns) [[unlikely]] {
        fail(env, payload, kernel_overran(end_ns - start_ns, run_.kernel_timeout_ns));
      }
      if (!run_.traces.empty()) [[unlikely]] {
        run_.traces[static_cast<std::size_t>(id_)].push_back(
            {payload.task, payload.block, static_cast<Lane>(payload.lane), id_, start_ns, end_ns});
      }
    }
    env.store(registers_.status, fin(token));
    env.wake_owner_of(id_);
    return end_ns;
  }

 private:
  void call_kernel(const Payload& payload) const {
    const Image& image = run_.image;
    const TaskRecord& task = image.tasks[payload.task];
    const KernelCall call{
        image.args_of(task), image.scalars_of(task),          image.layouts.data(),
        task.blocks,         static_cast<Lane>(payload.lane), task.lane_mask()};
    run_.kernels[task.kernels[payload.lane]]->function(
        KernelContext(call, run_.buffers.data(), payload.block, id_));
  }

  template <Environment Env>
  void fail(Env& env, const Payload& payload, Error error) {
    if (env.replace(run_.header->failed, 0, 1)) {
      run_.failure = BlockFailure{payload, std::move(error)};
    }
  }

  RunState& run_;
  CoreRegisters& registers_;
  CoreId id_;
};

}  // namespace lockstep
