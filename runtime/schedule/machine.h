#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "runtime/schedule/core.h"
#include "runtime/schedule/resolver.h"
#include "runtime/schedule/scheduler.h"

namespace lockstep {

// Describes a task, by its index in the image, for a message.
using TaskDescriber = std::function<std::string(std::uint32_t task)>;

// The actors of one device. Cores stay powered between runs. An executor steps the actors until
// none has anything to do, which leaves every core idle however the run ended.
class Machine {
 public:
  Machine(const Arch& arch, Token latest_token);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() = default;

  // Readies the actors for run(), which the caller has restored. The resolver goes first.
  void begin(std::uint32_t schedulers, bool trace);
  // Once the actors are quiet: the host-visible completion count, or why the run failed.
  [[nodiscard]] Result<std::uint32_t> outcome(const TaskDescriber& describe) const;
  [[nodiscard]] Trace collect_trace() const;

  [[nodiscard]] const Arch& arch() const { return arch_; }
  [[nodiscard]] RunState& run() { return run_; }
  [[nodiscard]] Resolver& resolver() { return resolver_; }
  [[nodiscard]] std::span<Scheduler> schedulers() { return {schedulers_.data(), scheduler_count_}; }
  [[nodiscard]] std::uint32_t core_count() const { return size32(registers_); }
  [[nodiscard]] Core core(CoreId id) {
    return {run_, registers_[static_cast<std::size_t>(id)], id};
  }
  [[nodiscard]] std::uint32_t owner_of(CoreId core) const {
    return static_cast<std::uint32_t>(core) / kLanes % scheduler_count_;
  }

 private:
  [[nodiscard]] std::string describe_stall(const TaskDescriber& describe) const;

  const Arch& arch_;
  RunState run_;
  Resolver resolver_;
  std::uint32_t scheduler_count_ = 0;
  std::vector<Scheduler> schedulers_;
  std::vector<CoreRegisters> registers_;
  std::vector<Trace> traces_;
};

}  // namespace lockstep
