// Uses Boost.Context's bare switch: its fiber class cannot tell the sanitizers about a switch
// unless Boost itself was built for them.
#include "runtime/schedule/fiber.h"

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <new>

#include "runtime/base/sanitizers.h"

#if LOCKSTEP_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace lockstep {
namespace {

namespace context = boost::context::detail;

constexpr std::size_t kStackBytes = std::size_t{1} << 20;
// At least a page on every host.
constexpr std::size_t kGuardBytes = std::size_t{1} << 16;

}  // namespace

Fiber::Fiber(std::function<void()> job) : job_(std::move(job)) {
  mapping_ = mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  mprotect(mapping_, kGuardBytes, PROT_NONE);
  std::byte* stack = static_cast<std::byte*>(mapping_) + kGuardBytes;
  inside_.stack = stack;
  inside_.stack_bytes = kStackBytes;
  inside_.context =
      context::make_fcontext(stack + kStackBytes, kStackBytes, [](context::transfer_t from) {
        Fiber& fiber = *static_cast<Fiber*>(from.data);
        fiber.arrive(fiber.inside_, fiber.outside_, from.fctx);
        for (;;) {
          fiber.job_();
          fiber.returned_ = true;
          fiber.suspend();
        }
      });
#if LOCKSTEP_TSAN
  inside_.tsan_fiber = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
#if LOCKSTEP_TSAN
  __tsan_destroy_fiber(inside_.tsan_fiber);
#endif
#if LOCKSTEP_ASAN
  // ASan frees a fiber's fake stack only when told that the fiber is left for good. This tells it
  // of a last visit, without making one.
  Side here;
  __sanitizer_start_switch_fiber(&here.fake_stack, inside_.stack, inside_.stack_bytes);
  __sanitizer_finish_switch_fiber(inside_.fake_stack, &here.stack, &here.stack_bytes);
  __sanitizer_start_switch_fiber(nullptr, here.stack, here.stack_bytes);
  __sanitizer_finish_switch_fiber(here.fake_stack, nullptr, nullptr);
  __asan_unpoison_memory_region(inside_.stack, inside_.stack_bytes);
#endif
  munmap(mapping_, kGuardBytes + kStackBytes);
}

bool Fiber::resume() {
  returned_ = false;
#if LOCKSTEP_TSAN
  outside_.tsan_fiber = __tsan_get_current_fiber();
#endif
  switch_between(outside_, inside_);
  return returned_;
}

void Fiber::suspend() { switch_between(inside_, outside_); }

void Fiber::switch_between(Side& from, Side& to) {
  void* target = to.context;
#if LOCKSTEP_ASAN
  __sanitizer_start_switch_fiber(&from.fake_stack, to.stack, to.stack_bytes);
#endif
#if LOCKSTEP_TSAN
  __tsan_switch_to_fiber(to.tsan_fiber, 0);
#endif
  arrive(from, to, context::jump_fcontext(target, this).fctx);
}

void Fiber::arrive([[maybe_unused]] Side& at, Side& from, void* context) {
#if LOCKSTEP_ASAN
  __sanitizer_finish_switch_fiber(at.fake_stack, &from.stack, &from.stack_bytes);
#endif
  from.context = context;
}

}  // namespace lockstep
