// What a worker takes from the process, counted by replacing operator new.
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <stdexcept>

#include "runtime/testing/support.h"

namespace {

struct HeapCounts {
  std::atomic<std::size_t> allocations;
  std::atomic<std::size_t> live_bytes;
};

HeapCounts& heap() {
  static constinit HeapCounts counts{};
  return counts;
}

void count_new(void* block) {
  ++heap().allocations;
  heap().live_bytes += malloc_usable_size(block);
}

void count_delete(void* block) { heap().live_bytes -= malloc_usable_size(block); }

}  // namespace

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define LOCKSTEP_UNDER_TSAN
#endif
#endif

#ifdef LOCKSTEP_UNDER_TSAN

// TSan's operator new cannot be replaced, but it calls these.
#include <sanitizer/allocator_interface.h>

void __sanitizer_malloc_hook(const volatile void* ptr, std::size_t /*size*/) {
  count_new(const_cast<void*>(ptr));
}
void __sanitizer_free_hook(const volatile void* ptr) { count_delete(const_cast<void*>(ptr)); }

#else

namespace {

void* try_allocate(std::size_t bytes, std::align_val_t alignment) noexcept {
  void* block = nullptr;
  if (posix_memalign(&block, static_cast<std::size_t>(alignment), bytes) != 0) return nullptr;
  count_new(block);
  return block;
}

void* allocate(std::size_t bytes, std::align_val_t alignment) {
  if (void* block = try_allocate(bytes, alignment)) return block;
  throw std::bad_alloc();
}

void release(void* block) noexcept {
  count_delete(block);
  std::free(block);
}

constexpr std::align_val_t kPlain{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

}  // namespace

// Every form, since a sanitizer's own do not forward to the basic ones.
#define REPLACE_ALLOCATION(new_operator, delete_operator)                                      \
  void* new_operator(std::size_t bytes) { return allocate(bytes, kPlain); }                    \
  void* new_operator(std::size_t bytes, std::align_val_t to) { return allocate(bytes, to); }   \
  void* new_operator(std::size_t bytes, const std::nothrow_t&) noexcept {                      \
    return try_allocate(bytes, kPlain);                                                        \
  }                                                                                            \
  void* new_operator(std::size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept { \
    return try_allocate(bytes, to);                                                            \
  }                                                                                            \
  void delete_operator(void* block) noexcept { release(block); }                               \
  void delete_operator(void* block, std::size_t) noexcept { release(block); }                  \
  void delete_operator(void* block, std::align_val_t) noexcept { release(block); }             \
  void delete_operator(void* block, std::size_t, std::align_val_t) noexcept { release(block); }
REPLACE_ALLOCATION(operator new, operator delete)
REPLACE_ALLOCATION(operator new[], operator delete[])

#endif

namespace lockstep {
namespace {

std::ptrdiff_t live_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

class Resources : public TargetTest {
 protected:
  // Three tasks a step, with temporaries, scopes, names, strided views, joins and `last` as a MIX
  // task.
  Result<RunReport> run_steps(std::uint32_t steps, KernelId last) {
    return run(args_, [&](Orchestration& graph) {
      const Tensor grid = graph.tensor("grid");
      for (std::uint32_t step = 0; step < steps; ++step) {
        const Scope scope = graph.scope();
        const Submitted filled =
            graph.submit(kernels_.fill,
                         TaskArgs().add_output(NewTensor{DType::kF32, {8}, "ones"}).add_scalar(1));
        graph.submit(kernels_.accumulate,
                     TaskArgs().add_inout(grid.select(1, step % 8)).add_input(filled.output()));
        graph.submit({last, last, last}, TaskArgs().add_input(grid).blocks(2).name("reader"));
      }
    });
  }

  std::vector<float> grid_ = std::vector<float>(64);
  RunArgs args_ = RunArgs().inout("grid", grid_, Shape(8, 8));
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Resources);

TEST_P(Resources, AWarmRunAllocatesNothingPerTask) {
  const auto allocations_for = [&](std::uint32_t steps) {
    const std::size_t before = heap().allocations;
    const Result<RunReport> report = run_steps(steps, kernels_.noop);
    const std::size_t made = heap().allocations - before;
    EXPECT_THAT(report, Completes(3 * steps));
    return made;
  };
  const std::size_t cold = allocations_for(3000);
  const std::size_t warm = allocations_for(3000);
  EXPECT_GT(cold, warm);
  EXPECT_EQ(warm, allocations_for(1));
  // The caller's std::function.
  EXPECT_LE(warm, 1U);
}

TEST_P(Resources, TenThousandRunsLeaveMemoryAndThreadsFlat) {
  const KernelId failing =
      kernel("failing", [](const KernelContext&) { throw std::range_error(""); });
  // Of each hundred runs, one fails on the device and one is refused.
  const auto run_hundred = [&] {
    int succeeded = run_steps(1, failing) ? 1 : 0;
    succeeded += run_steps(1, KernelId::kNone) ? 1 : 0;
    for (std::uint32_t i = 0; i < 98; ++i) succeeded += run_steps(1 + i % 2, kernels_.noop) ? 1 : 0;
    return succeeded;
  };
  ASSERT_EQ(run_hundred(), 98);
  const std::ptrdiff_t threads = live_threads();
  const std::uint64_t device_bytes = worker_.device_bytes_in_use();
  const std::size_t heap_bytes = heap().live_bytes;
  for (int hundreds = 0; hundreds < 100; ++hundreds) ASSERT_EQ(run_hundred(), 98);
  EXPECT_EQ(heap().live_bytes.load(), heap_bytes);
  EXPECT_EQ(worker_.device_bytes_in_use(), device_bytes);
  // An earlier test's threads may have been still on their way out.
  EXPECT_LE(live_threads(), threads);
  EXPECT_EQ(grid_[0], 101 * 98);
}

}  // namespace
}  // namespace lockstep
