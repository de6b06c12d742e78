// For kernels: deferred completion. The task completes only when the conditions that its kernels
// registered hold.
#pragma once

#include "intrinsic.h"

#if __has_include(<pto/comm/comm_types.hpp>)
#include <pto/comm/comm_types.hpp>
#else
namespace pto::comm {
// Found only where nothing else declares pto::comm::NotifyOp.
namespace without_pto_isa {
enum class NotifyOp : uint8_t { AtomicAdd, Set };
}  // namespace without_pto_isa
using namespace without_pto_isa;
}  // namespace pto::comm
#endif

constexpr uint32_t COMPLETION_ENGINE_SDMA = 0;
constexpr int32_t COMPLETION_TYPE_COUNTER = 0;

struct AsyncCtx {
  lockstep_pto::Conditions* conditions = nullptr;
};

struct CompletionToken {
  uint64_t addr;
  uint32_t expected_value;
  uint32_t engine;
  int32_t completion_type;
  uint64_t backend_cookie;
};

inline AsyncCtx get_async_ctx(int64_t* args) { return {lockstep_pto::context_of(args).conditions}; }

inline bool async_ctx_is_deferred(const AsyncCtx& context) { return context.conditions != nullptr; }

// One condition too many, or one that is not a counter, also fails the run.
inline bool register_completion_condition(AsyncCtx& context, const CompletionToken& token) {
  using Fault = lockstep_pto::Conditions::Fault;
  if (context.conditions == nullptr) return false;
  lockstep_pto::Conditions& conditions = *context.conditions;
  if (conditions.count == lockstep_pto::kMostConditions) {
    conditions.fault = Fault::kTooMany;
    return false;
  }
  if (token.completion_type != COMPLETION_TYPE_COUNTER || token.addr == 0 ||
      token.addr % sizeof(uint32_t) != 0) {
    conditions.fault = Fault::kNotACounter;
  }
  conditions.entries[conditions.count++] = {token.addr, token.expected_value};
  return true;
}

inline void save_expected_notification_counter(AsyncCtx& context, volatile void* counter,
                                               uint32_t expected) {
  register_completion_condition(context, {reinterpret_cast<uintptr_t>(counter), expected,
                                          COMPLETION_ENGINE_SDMA, COMPLETION_TYPE_COUNTER, 0});
}

template <class NotifyOp>
void send_notification(volatile void* counter, int32_t value, NotifyOp operation) {
  auto* target = static_cast<volatile int32_t*>(counter);
  if (operation == NotifyOp::AtomicAdd) {
    __atomic_fetch_add(target, value, __ATOMIC_ACQ_REL);
  } else {
    __atomic_store_n(target, value, __ATOMIC_RELEASE);
  }
}
