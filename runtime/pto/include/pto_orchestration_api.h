// For orchestrations: submitting tasks, scopes, element access and graph calls.
//
// After the first failure, submissions give empty results, reads give 0 and the rest does nothing.
#pragma once

// Existing sources rely on getting some of these from here.
#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <utility>

#include "lockstep_pto/graph_calls.h"
#include "lockstep_pto/guard.h"
#include "lockstep_pto/task_args.h"

struct PTO2OrchestrationConfig {
  int expected_arg_count;
};

inline TaskOutputTensors rt_submit_task(const MixedKernels& kernels, const CoreTaskArgs& args,
                                        lockstep_pto::Site site = lockstep_pto::Site::here()) {
  return {lockstep_pto::Work::kKernels, kernels, args, site};
}

inline TaskOutputTensors rt_submit_aic_task(int32_t kernel, const CoreTaskArgs& args,
                                            lockstep_pto::Site site = lockstep_pto::Site::here()) {
  return rt_submit_task({kernel, INVALID_KERNEL_ID, INVALID_KERNEL_ID}, args, site);
}

inline TaskOutputTensors rt_submit_aiv_task(int32_t kernel, const CoreTaskArgs& args,
                                            lockstep_pto::Site site = lockstep_pto::Site::here()) {
  return rt_submit_task({INVALID_KERNEL_ID, kernel, INVALID_KERNEL_ID}, args, site);
}

inline TaskOutputTensors rt_submit_dummy_task(
    const CoreTaskArgs& args, lockstep_pto::Site site = lockstep_pto::Site::here()) {
  return {lockstep_pto::Work::kDummy, {}, args, site};
}

inline TaskOutputTensors alloc_tensors(const CoreTaskArgs& args,
                                       lockstep_pto::Site site = lockstep_pto::Site::here()) {
  return {lockstep_pto::Work::kAllocation, {}, args, site};
}

inline TaskOutputTensors alloc_tensors(const TensorCreateInfo* requests, uint32_t count,
                                       lockstep_pto::Site site = lockstep_pto::Site::here()) {
  CoreTaskArgs args;
  for (uint32_t index = 0; index < count; ++index) args.add_output(requests[index]);
  return alloc_tensors(args, site);
}

template <class... More>
TaskOutputTensors alloc_tensors(lockstep_pto::Located<TensorCreateInfo> first,
                                const More&... more) {
  CoreTaskArgs args;
  args.add_output(first.value, static_cast<const TensorCreateInfo&>(more)...);
  return alloc_tensors(args, first.site);
}

template <class T = uint64_t>
T get_tensor_data(const ChipTensor& tensor, uint32_t rank, const uint32_t* index,
                  lockstep_pto::Site site = lockstep_pto::Site::here()) {
  const lockstep_pto::Table& table = lockstep_pto::table();
  uint64_t bits = 0;
  if (!table.get(table.run, &tensor, rank, index, site, &bits)) throw lockstep_pto::Abandoned();
  return from_u64<T>(bits);
}

template <class T = uint64_t>
void set_tensor_data(const ChipTensor& tensor, uint32_t rank, const uint32_t* index, T value,
                     lockstep_pto::Site site = lockstep_pto::Site::here()) {
  const lockstep_pto::Table& table = lockstep_pto::table();
  table.set(table.run, &tensor, rank, index, site, to_u64(value));
}

inline int32_t rt_available_cluster_count() {
  return lockstep_pto::table().clusters(lockstep_pto::table().run);
}
inline int32_t rt_available_aiv_count() { return 2 * rt_available_cluster_count(); }

inline bool rt_is_fatal() { return lockstep_pto::table().is_fatal(lockstep_pto::table().run); }

// Returning from the entry says the same.
inline void rt_orchestration_done() {}

enum class PTO2ScopeMode : uint8_t { AUTO, MANUAL };

inline void rt_scope_begin(PTO2ScopeMode mode = PTO2ScopeMode::AUTO,
                           lockstep_pto::Site site = lockstep_pto::Site::here()) {
  lockstep_pto::table().begin_scope(lockstep_pto::table().run, mode == PTO2ScopeMode::MANUAL, site);
}
inline void rt_scope_end() { lockstep_pto::table().end_scope(lockstep_pto::table().run); }

class PTO2ScopeGuard {
 public:
  explicit PTO2ScopeGuard(PTO2ScopeMode mode = PTO2ScopeMode::AUTO,
                          lockstep_pto::Site site = lockstep_pto::Site::here()) {
    rt_scope_begin(mode, site);
  }
  PTO2ScopeGuard(const PTO2ScopeGuard&) = delete;
  PTO2ScopeGuard& operator=(const PTO2ScopeGuard&) = delete;
  ~PTO2ScopeGuard() { rt_scope_end(); }
};

#define LOCKSTEP_PTO_PASTE(left, right) left##right
#define LOCKSTEP_PTO_GUARD_NAME(number) LOCKSTEP_PTO_PASTE(lockstep_pto_scope_, number)
#define PTO2_SCOPE_GUARD(...) \
  const PTO2ScopeGuard LOCKSTEP_PTO_GUARD_NAME(__COUNTER__) { __VA_ARGS__ }
// Not a loop, so `break` and `continue` reach the enclosing one.
#define PTO2_SCOPE(...) if (PTO2_SCOPE_GUARD(__VA_ARGS__); true)

LOCKSTEP_PTO_EXPORT bool lockstep_pto_orchestrate_v1(void* entry, void* config,
                                                     const lockstep_pto::Table* table,
                                                     lockstep_pto::Thrown* thrown) {
  const lockstep_pto::Table* outer = std::exchange(lockstep_pto::current_table, table);
  const bool returned = lockstep_pto::guarded(thrown, [&] {
    const ChipTaskArgs args(*table);
    if (config != nullptr) {
      const auto ask = reinterpret_cast<PTO2OrchestrationConfig (*)(const ChipTaskArgs&)>(config);
      table->expect_arguments(table->run, ask(args).expected_arg_count);
    }
    if (!rt_is_fatal()) reinterpret_cast<void (*)(const ChipTaskArgs&)>(entry)(args);
  });
  lockstep_pto::current_table = outer;
  return returned;
}
