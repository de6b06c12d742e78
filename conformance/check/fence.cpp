#include "conformance/check/fence.h"

#if LOCKSTEP_ASAN
#include <fmt/core.h>
#include <sanitizer/asan_interface.h>

#include "conformance/check/finding.h"
#endif

namespace lockstep::conformance {

Fence::Fence(const Shadow& shadow, const Launch& launch) : shadow_(shadow), launch_(launch) {
  set(true);
}

Fence::~Fence() { set(false); }

#if LOCKSTEP_ASAN
namespace {

// ASan's callback takes no argument of ours.
const Fence*& closed_fence() {
  thread_local const Fence* fence = nullptr;
  return fence;
}

std::span<std::byte> surroundings(const Shadow& shadow, std::size_t window) {
  const Runs& all = shadow.windows()[window].all;
  return {shadow[window].at(all.front().begin) - kFenceBytes,
          shadow[window].at(all.back().end) + kFenceBytes};
}

}  // namespace

void Fence::set(bool closed) const {
  closed_fence() = closed ? this : nullptr;
  __asan_set_error_report_callback(explain);
  for (std::size_t window = 0; window < shadow_.windows().size(); ++window) {
    if (shadow_.windows()[window].borrowed) continue;
    const std::span<std::byte> near = surroundings(shadow_, window);
    if (!closed) {
      __asan_unpoison_memory_region(near.data(), near.size());
      continue;
    }
    __asan_poison_memory_region(near.data(), near.size());
    const ElementArray& array = shadow_[window];
    for (const Run& run : shadow_.windows()[window].declared)
      __asan_unpoison_memory_region(array.at(run.begin), (run.end - run.begin) * array.width);
  }
}

void Fence::explain(const char* /*report*/) {
  const Fence* fence = closed_fence();
  if (fence == nullptr) return;
  const auto* address = static_cast<const std::byte*>(__asan_get_report_address());
  const Launch& launch = fence->launch_;
  for (std::size_t window = 0; window < fence->shadow_.windows().size(); ++window) {
    if (fence->shadow_.windows()[window].borrowed) continue;
    const std::span<std::byte> near = surroundings(fence->shadow_, window);
    if (address < near.data() || address >= near.data() + near.size()) continue;
    fmt::print(stderr, "error[{}]: kernel {} reads outside the view of its argument {}\n",
               codes::kStrayRead,
               in_quotes(launch.kernels[std::to_underlying(launch.lane_of(0))]->name),
               fence->shadow_.windows()[window].arg);
  }
}
#else
void Fence::set(bool /*closed*/) const {}
#endif

}  // namespace lockstep::conformance
