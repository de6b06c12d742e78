#include "runtime/testing/counted_heap.h"

#include <malloc.h>

#include <cstdlib>
#include <new>

#include "runtime/base/sanitizers.h"

lockstep::HeapCounts& lockstep::heap() {
  static constinit HeapCounts counts{};
  return counts;
}

namespace {

using lockstep::heap;

void count_new(void* block) {
  ++heap().allocations;
  heap().live_bytes += malloc_usable_size(block);
}

void count_delete(void* block) { heap().live_bytes -= malloc_usable_size(block); }

}  // namespace

#if LOCKSTEP_TSAN

// TSan's operator new cannot be replaced, but it calls these.
#include <sanitizer/allocator_interface.h>

bool lockstep::heap_can_fail() { return false; }

void __sanitizer_malloc_hook(const volatile void* ptr, std::size_t /*size*/) {
  count_new(const_cast<void*>(ptr));
}
void __sanitizer_free_hook(const volatile void* ptr) { count_delete(const_cast<void*>(ptr)); }

#else

bool lockstep::heap_can_fail() { return true; }

namespace {

void* try_allocate(std::size_t bytes, std::align_val_t alignment) noexcept {
  if (heap().fail_in > 0 && --heap().fail_in == 0) return nullptr;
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
