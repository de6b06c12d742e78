#include "conformance/check/shadow.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "runtime/base/memory.h"

namespace lockstep::conformance {
namespace {

constexpr std::int64_t kGuardBytes = 64;
// Only address space: pages that nothing touches cost nothing.
constexpr std::int64_t kLeastMapping = std::int64_t{1} << 22;

bool has_bit(std::uint64_t bits, std::size_t window) { return (bits >> window & 1) != 0; }

}  // namespace

void Window::surround(const Runs& held) {
  const std::int64_t guard = kGuardBytes / real.width;
  all.clear();
  for (const Run& run : held) append(all, {run.begin - guard, run.end + guard});
  // An empty view lies at the start of its buffer.
  if (held.empty()) all.push_back({-guard, guard});
  subtract(all, held, guards);
  subtract(held, undefined, copied);
  subtract(copied, writable, copied_read_only);
  subtract(undefined, writable, blank_read_only);
}

std::uint64_t Window::mark() const {
  // Arithmetic makes a signalling NaN quiet, so even `x *= 2` changes it. Integers stay small,
  // since a kernel may index by one.
  switch (dtype) {
    case DType::kF32: return 0x7FA5'A511 + arg;
    case DType::kF16: return 0x7D40 + arg;
    case DType::kBf16: return 0x7FA0 + arg;
    case DType::kBool: return 1;
    default: return 0x53 + arg;
  }
}

Shadow::~Shadow() {
  for (const Mapping& mapping : mappings_) {
    if (mapping.start != nullptr) munmap(mapping.start, mapping.bytes);
  }
}

void Shadow::reserve(std::size_t window, std::int64_t bytes) {
  Mapping& mapping = mappings_[window];
  if (mapping.bytes >= bytes) return;
  if (mapping.start != nullptr) {
    dropped_leftovers_ |= !take_leftovers(window).empty();
    munmap(mapping.start, mapping.bytes);
    mapping = {};
  }
  const std::size_t rounded = std::bit_ceil(static_cast<std::size_t>(bytes));
  void* start = mmap(nullptr, rounded, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, rounded, MADV_NOHUGEPAGE);
  mapping = {static_cast<std::byte*>(start), static_cast<std::int64_t>(rounded)};
}

void Shadow::load(std::span<const Window> windows, Poison poison, bool only_writable) {
  if (mappings_.size() < windows.size()) {
    mappings_.resize(windows.size());
    arrays_.resize(windows.size());
  }
  const bool is_placed = windows_.data() == windows.data();
  for (std::size_t index = 0; index < windows.size(); ++index) {
    const Window& window = windows[index];
    const auto bind = [&](std::byte* origin) {
      for (const std::uint32_t buffer : window.buffers) {
        if (buffers_.size() <= buffer) buffers_.resize(buffer + 1);
        buffers_[buffer] = origin;
      }
    };
    if (window.borrowed) {
      bind(window.real.origin);
      continue;
    }
    ElementArray& array = arrays_[index];
    if (!is_placed) {
      reserve(index, kLeastMapping / 2 + std::max(kLeastMapping / 2, 4 * window.reach));
      // Every task's window starts at the same warm pages, aligned as the real one is.
      const std::int64_t first = window.all.front().begin * window.real.width;
      const auto misalignment = static_cast<std::int64_t>(
          (std::bit_cast<std::uintptr_t>(window.real.origin) + first) % kCacheLine);
      const auto stagger = static_cast<std::int64_t>(index * 5 * kCacheLine);
      array = {mappings_[index].start + mappings_[index].bytes / 2 + stagger + misalignment - first,
               window.real.width};
      bind(array.origin);
    }
    if (only_writable && window.writable.empty()) continue;
    mappings_[index].is_loaded = true;
    array.copy_from(window.real, window.copied);
    if (is_placed || has_bit(poison.undefined, index))
      array.fill(window.undefined, has_bit(poison.undefined, index) ? window.mark() : 0);
    if (is_placed || has_bit(poison.guards, index))
      array.fill(window.guards, has_bit(poison.guards, index) ? window.mark() : 0);
  }
  windows_ = windows;
  poison_ = poison;
}

void Shadow::clear() {
  for (std::size_t index = 0; index < windows_.size(); ++index) {
    if (std::exchange(mappings_[index].is_loaded, false))
      arrays_[index].fill(windows_[index].all, 0);
  }
  windows_ = {};
}

Runs Shadow::trespasses(std::size_t window) const {
  const Window& own = windows_[window];
  if (own.borrowed) return {};
  const ElementArray& array = arrays_[window];
  Runs changed = array.differing(own.copied_read_only, own.real);
  add_all(changed, array.differing(own.guards, has_bit(poison_.guards, window) ? own.mark() : 0));
  add_all(changed, array.differing(own.blank_read_only,
                                   has_bit(poison_.undefined, window) ? own.mark() : 0));
  normalise(changed);
  return changed;
}

Runs Shadow::take_leftovers(std::size_t window) {
  if (window >= mappings_.size() || mappings_[window].start == nullptr) return {};
  const Mapping& mapping = mappings_[window];
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  std::vector<unsigned char> resident(mapping.bytes / page, 1);
  mincore(mapping.start, mapping.bytes, resident.data());
  const ElementArray& array = arrays_[window];
  const std::int64_t first = (mapping.start - array.origin) / array.width;
  const std::int64_t length = page / array.width;
  Runs touched;
  for (std::int64_t at = 0; at < std::ssize(resident); ++at) {
    if ((resident[at] & 1) != 0) append(touched, {first + at * length, first + (at + 1) * length});
  }
  Runs leftovers = array.differing(touched, 0);
  array.fill(leftovers, 0);
  return leftovers;
}

bool Shadow::has_leftovers() {
  for (std::size_t window = 0; window < mappings_.size(); ++window)
    dropped_leftovers_ |= !take_leftovers(window).empty();
  return dropped_leftovers_;
}

}  // namespace lockstep::conformance
