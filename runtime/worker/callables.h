#pragma once

#include <memory>
#include <set>
#include <vector>

#include "runtime/build/orchestration.h"
#include "runtime/build/run_args.h"

namespace lockstep {

// An orchestration, and the arguments that each of its runs must have.
struct CallableSpec {
  // One for each tensor.
  std::vector<Direction> directions;
  std::uint32_t scalars = 0;
  Orchestrate orchestrate;
};

// Names one registration. It is refused once that has ended, and by every other worker.
class CallableHandle {
 private:
  friend class Callables;
  std::weak_ptr<const CallableSpec> spec_;
};

// A worker's registered callables. Use it from one thread at a time. Errors change nothing.
class Callables {
 public:
  [[nodiscard]] Result<CallableHandle> add(CallableSpec spec);
  [[nodiscard]] Status remove(const CallableHandle& handle);

  // The callable's orchestration, if the arguments fit its signature.
  [[nodiscard]] Result<std::shared_ptr<const Orchestrate>> orchestration_for(
      const CallableHandle& handle, const RunArgs& args) const;

 private:
  [[nodiscard]] Result<std::shared_ptr<const CallableSpec>> find(
      const CallableHandle& handle) const;

  std::set<std::shared_ptr<const CallableSpec>> specs_;
  std::uint64_t registrations_ = 0;
};

}  // namespace lockstep
