// Uses Boost.Context's bare switch: its fiber class cannot tell the sanitizers about a switch
// unless Boost itself was built for them.
#include "runtime/schedule/fiber.h"

#include <sys/mman.h>

#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <cfenv>
#include <cstddef>
#include <new>
#include <optional>
#include <utility>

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
// Enough for every actor of two devices. To TSan each is a thread, which a fork must not find.
constexpr std::size_t kMostSpareStacks = LOCKSTEP_TSAN ? 0 : 256;

}  // namespace

// Runs one job after another. It lies in its own mapping, after the guard and the stack.
class Fiber::Stack {
 public:
  static Stack* take(const std::function<void()>& job) {
    Stack* stack = nullptr;
    with_spares([&](Spares& spares) {
      if (spares.count == 0) return;
      stack = std::exchange(spares.first, spares.first->next_spare_);
      --spares.count;
    });
    if (stack == nullptr) stack = map();
    stack->job_ = &job;
    std::fegetenv(&stack->makers_modes_.emplace());
    return stack;
  }

  void give_back() {
    bool is_kept = false;
    with_spares([&](Spares& spares) {
      if (!has_returned_ || spares.count == kMostSpareStacks) return;
      next_spare_ = std::exchange(spares.first, this);
      ++spares.count;
      is_kept = true;
    });
    if (!is_kept) unmap();
  }

  bool resume() {
    has_returned_ = false;
#if LOCKSTEP_TSAN
    outside_.tsan_fiber = __tsan_get_current_fiber();
#endif
    switch_between(outside_, inside_);
    return has_returned_;
  }

  void suspend() { switch_between(inside_, outside_); }

 private:
  // One side of a switch, with what the sanitizers must be told about it.
  struct Side {
    void* context = nullptr;
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
    void* fake_stack = nullptr;
    void* tsan_fiber = nullptr;
  };

  struct Spares {
    std::atomic_flag is_in_use;
    Stack* first = nullptr;
    std::size_t count = 0;
  };

  // Does nothing while another thread has them: in the child of a fork, that could be for ever.
  template <class Use>
  static void with_spares(const Use& use) {
    Spares& spares = process_spares();
    if (spares.is_in_use.test_and_set(std::memory_order_acquire)) return;
    use(spares);
    spares.is_in_use.clear(std::memory_order_release);
  }
  static Spares& process_spares() {
    static Spares spares;
    return spares;
  }

  static constexpr std::size_t mapped_bytes() { return kGuardBytes + kStackBytes + sizeof(Stack); }

  static Stack* map() {
    void* mapping = mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    mprotect(mapping, kGuardBytes, PROT_NONE);
    std::byte* top = static_cast<std::byte*>(mapping) + kGuardBytes + kStackBytes;
    return new (top) Stack(top);
  }

  explicit Stack(std::byte* top)
      : mapping_(top - kStackBytes - kGuardBytes),
        inside_{context::make_fcontext(top, kStackBytes, run_jobs), top - kStackBytes,
                kStackBytes} {
#if LOCKSTEP_TSAN
    inside_.tsan_fiber = __tsan_create_fiber(0);
#endif
  }

  void unmap() {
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
    munmap(mapping_, mapped_bytes());
  }

  static void run_jobs(context::transfer_t from) {
    Stack& stack = *static_cast<Stack*>(from.data);
    arrive(stack.inside_, stack.outside_, from.fctx);
    for (;;) {
      if (stack.makers_modes_) std::fesetenv(&*stack.makers_modes_);
      stack.makers_modes_.reset();
      (*stack.job_)();
      stack.has_returned_ = true;
      stack.suspend();
    }
  }

  void switch_between(Side& from, Side& to) {
    void* target = to.context;
#if LOCKSTEP_ASAN
    __sanitizer_start_switch_fiber(&from.fake_stack, to.stack, to.stack_bytes);
#endif
#if LOCKSTEP_TSAN
    __tsan_switch_to_fiber(to.tsan_fiber, 0);
#endif
    arrive(from, to, context::jump_fcontext(target, this).fctx);
  }

  static void arrive([[maybe_unused]] Side& at, Side& from, void* context) {
#if LOCKSTEP_ASAN
    __sanitizer_finish_switch_fiber(at.fake_stack, &from.stack, &from.stack_bytes);
#endif
    from.context = context;
  }

  void* mapping_;
  Side inside_;
  Side outside_;
  const std::function<void()>* job_ = nullptr;
  // Until its first job. A spare stack would otherwise round as its last owner did.
  std::optional<std::fenv_t> makers_modes_;
  bool has_returned_ = true;
  Stack* next_spare_ = nullptr;
};

Fiber::Fiber(std::function<void()> job) : job_(std::move(job)), stack_(Stack::take(job_)) {}

Fiber::~Fiber() { stack_->give_back(); }

bool Fiber::resume() { return stack_->resume(); }

void Fiber::suspend() { stack_->suspend(); }

}  // namespace lockstep
