// Copies of a task's tensors, on which its kernels can do no harm.
#pragma once

#include <span>
#include <vector>

#include "conformance/check/runs.h"
#include "runtime/base/memory.h"

namespace lockstep::conformance {

// The part of one buffer that a task declares, and its neighbourhood. Elements are numbered from
// the start of the buffer as the task knows it, which for a graph's node may be inside a tensor.
struct Window {
  // The task's numbers for it. A streamed task has one for each argument.
  std::vector<std::uint32_t> buffers;
  // The first argument in it.
  std::uint32_t arg;
  DType dtype;
  ElementArray real;
  // Its tensor and where the buffer starts in that, if the graph is known.
  std::uint32_t tensor = kNoIndex;
  std::int64_t shift = 0;
  // How far from the window a kernel that is merely wrong might reach, in bytes.
  std::int64_t reach = 0;
  // Large and never written, so kernels read the real memory.
  bool borrowed = false;

  Runs declared;
  Runs readable;
  Runs writable;
  Runs reduced;
  // Together these three are all that a shadow holds: what is taken from the real memory, what has
  // no contents yet, and the elements around both.
  Runs copied;
  Runs undefined;
  Runs guards;
  Runs all;
  // What of `copied`, and of the other two, the task must leave alone.
  Runs copied_read_only;
  Runs blank_read_only;

  // Works out the rest from the declared runs, `undefined` and the elements that `held` lists.
  void surround(const Runs& held);
  // A signalling NaN or a small number, which differs from window to window.
  [[nodiscard]] std::uint64_t mark() const;
};

// A bit for each window: whether its undefined elements, and its guards, hold its mark or zero.
struct Poison {
  std::uint64_t undefined = 0;
  std::uint64_t guards = 0;

  [[nodiscard]] static Poison everywhere() { return {~std::uint64_t{0}, ~std::uint64_t{0}}; }
};

// Holds one copy of each window of one task at a time, each far from anything else. Between tasks
// all its memory is zero, so even a distant stray write can be found later. Throws std::bad_alloc.
class Shadow {
 public:
  Shadow() = default;
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  // The windows must stay as they are until clear().
  void load(std::span<const Window> windows, Poison poison) { load(windows, poison, false); }
  // For a copy that is only compared with, and never run on.
  void load_writable(std::span<const Window> windows, Poison poison) {
    load(windows, poison, true);
  }
  void clear();

  [[nodiscard]] std::span<const Window> windows() const { return windows_; }
  [[nodiscard]] const ElementArray& operator[](std::size_t window) const { return arrays_[window]; }
  // For a KernelContext.
  [[nodiscard]] std::byte* const* buffers() const { return buffers_.data(); }

  // The elements outside the window's writable ones that have changed since load().
  [[nodiscard]] Runs trespasses(std::size_t window) const;
  // After clear(): the elements that are not zero, as the last task's window numbered them, which
  // become zero again. It looks at every page that was ever touched.
  [[nodiscard]] Runs take_leftovers(std::size_t window);
  [[nodiscard]] bool has_leftovers();

 private:
  struct Mapping {
    std::byte* start = nullptr;
    std::int64_t bytes = 0;
    bool is_loaded = false;
  };

  void load(std::span<const Window> windows, Poison poison, bool only_writable);
  void reserve(std::size_t window, std::int64_t bytes);

  std::span<const Window> windows_;
  Poison poison_;
  std::vector<Mapping> mappings_;
  std::vector<ElementArray> arrays_;
  std::vector<std::byte*> buffers_;
  bool dropped_leftovers_ = false;
};

}  // namespace lockstep::conformance
