// What the runtime tells the sanitizers, and, as 0 or 1, whether this build has them.
#pragma once

#include <cstddef>
#include <span>

#if defined(__has_feature)
#define LOCKSTEP_ASAN __has_feature(address_sanitizer)
#define LOCKSTEP_TSAN __has_feature(thread_sanitizer)
#else
#ifdef __SANITIZE_ADDRESS__
#define LOCKSTEP_ASAN 1
#else
#define LOCKSTEP_ASAN 0
#endif
#ifdef __SANITIZE_THREAD__
#define LOCKSTEP_TSAN 1
#else
#define LOCKSTEP_TSAN 0
#endif
#endif

#if LOCKSTEP_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace lockstep {

// Within an arena: whether ASan is to report any touch of these bytes.
inline void mark_dead([[maybe_unused]] std::span<const std::byte> bytes) {
#if LOCKSTEP_ASAN
  __asan_poison_memory_region(bytes.data(), bytes.size());
#endif
}
inline void mark_live([[maybe_unused]] std::span<const std::byte> bytes) {
#if LOCKSTEP_ASAN
  __asan_unpoison_memory_region(bytes.data(), bytes.size());
#endif
}

}  // namespace lockstep
