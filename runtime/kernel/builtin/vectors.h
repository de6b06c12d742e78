// Compiles a loop for each vector width, so that one binary suits every host. A width may change a
// kernel's speed, and never its results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace lockstep::builtin {

// In bytes. Every host has the first.
enum class VectorWidth : std::uint8_t { k16 = 16, k32 = 32, k64 = 64 };

inline VectorWidth widest_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return VectorWidth::k64;
  if (__builtin_cpu_supports("avx2")) return VectorWidth::k32;
#endif
  return VectorWidth::k16;
}

template <class T, std::size_t kBytes>
using Vector [[gnu::vector_size(kBytes)]] = T;

#ifdef __x86_64__
template <class Loop, class... Arguments>
[[gnu::target("avx512bw")]] void run_on_64_bytes(const Arguments&... arguments) {
  Loop::template run<64>(arguments...);
}

template <class Loop, class... Arguments>
[[gnu::target("avx2")]] void run_on_32_bytes(const Arguments&... arguments) {
  Loop::template run<32>(arguments...);
}
#endif

// `to` must be aligned. Other threads see such stores only once they are finished.
inline void store_past_caches(void* to, Vector<long long, 16> value) {
#ifdef __x86_64__
  _mm_stream_si128(static_cast<__m128i*>(to), value);
#else
  std::memcpy(to, &value, sizeof(value));
#endif
}

inline void finish_stores_past_caches() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

// Calls Loop::run<bytes>(arguments...), which must be always_inline, as must whatever it calls with
// vectors. The host must have the width.
template <class Loop, class... Arguments>
void run_on_vectors([[maybe_unused]] VectorWidth width, const Arguments&... arguments) {
#ifdef __x86_64__
  if (width == VectorWidth::k64) return run_on_64_bytes<Loop>(arguments...);
  if (width == VectorWidth::k32) return run_on_32_bytes<Loop>(arguments...);
#endif
  Loop::template run<16>(arguments...);
}

}  // namespace lockstep::builtin
