#include "conformance/diagnose/argument_dump.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "runtime/kernel/table.h"

namespace lockstep::conformance {
namespace {

// Atomic, since other tasks may be adding to a reduction or a counter.
template <class Bits>
void load_as(const std::byte* element, std::byte* destination) {
  const Bits bits = std::atomic_ref(*const_cast<Bits*>(records_at<const Bits>(element)))
                        .load(std::memory_order_relaxed);
  std::memcpy(destination, &bits, sizeof(bits));
}

void load_element(const std::byte* first, const Layout& layout, std::uint64_t position,
                  ElementBytes& contents) {
  const std::size_t width = element_bytes(layout.dtype);
  const auto load = width == 1   ? load_as<std::uint8_t>
                    : width == 2 ? load_as<std::uint16_t>
                    : width == 4 ? load_as<std::uint32_t>
                                 : load_as<std::uint64_t>;
  load(first + layout.offset_of(position) * width, &contents[position * width]);
}

}  // namespace

class ArgumentRecorder::CopyWatcher final : public CoreServices {
 public:
  explicit CopyWatcher(CoreServices& core) : core_(core) {}

  void wait_at(Barrier barrier) override { core_.wait_at(barrier); }
  void defer_until_counter(std::uint32_t* counter, std::uint32_t expected) override {
    core_.defer_until_counter(counter, expected);
  }
  void defer_until_copied(const ElementCopy& copy) override {
    core_.defer_until_copied(copy);
    copies_.push_back(copy);
  }
  [[nodiscard]] std::span<const ElementCopy> copies() const { return copies_; }

 private:
  CoreServices& core_;
  std::vector<ElementCopy> copies_;
};

KernelWrapper ArgumentRecorder::wrapper(KernelWrapper inner) {
  return [this, inner = std::move(inner)](std::uint32_t task, const KernelSpec& kernel,
                                          const KernelContext& context) {
    enter(task, kernel, context);
    CopyWatcher watcher(context.services());
    try {
      const KernelContext watched(context.call(), context.buffers(), context.block_index(),
                                  context.core(), watcher);
      if (inner)
        inner(task, kernel, watched);
      else
        kernel.function(watched);
    } catch (...) {
      leave(task, context, watcher.copies(), true);
      throw;
    }
    leave(task, context, watcher.copies(), false);
  };
}

// The task's other blocks wait for the lock, so none changes an inout before it is saved.
void ArgumentRecorder::enter(std::uint32_t task, const KernelSpec& kernel,
                             const KernelContext& context) {
  const KernelCall& call = context.call();
  const bool is_wanted = options_.kernels.empty() ||
                         std::ranges::find(options_.kernels, kernel.name) != options_.kernels.end();
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_first] = tasks_.try_emplace(task);
  Running& running = entry->second;
  running.is_wanted |= is_wanted;
  if (!is_first) return;
  running.kernels_left = std::uint64_t{call.blocks} * std::popcount(call.lane_mask);
  // Another lane's kernel may yet be a wanted one.
  if (!is_wanted && std::has_single_bit(call.lane_mask)) return;
  running.contents.args.resize(call.args.size());
  for (std::size_t arg = 0; arg < call.args.size(); ++arg) {
    if (reads(call.args[arg].access())) {
      running.contents.args[arg].before = snapshot(context, arg, {});
    }
  }
}

void ArgumentRecorder::leave(std::uint32_t task, const KernelContext& context,
                             std::span<const ElementCopy> copies, bool threw) {
  const std::scoped_lock lock(mutex_);
  Running& running = tasks_.at(task);
  running.copies.insert(running.copies.end(), copies.begin(), copies.end());
  const bool is_last = --running.kernels_left == 0;
  if (running.contents.interrupted || !(is_last || threw)) return;
  running.contents.interrupted = threw;
  if (!running.is_wanted) {
    for (const ArgumentContents& arg : running.contents.args) {
      bytes_ -= arg.before ? arg.before->size() : 0;
    }
    running.contents.args.clear();
  }
  for (std::size_t arg = 0; arg < running.contents.args.size(); ++arg) {
    if (writes(context.call().args[arg].access())) {
      running.contents.args[arg].after = snapshot(context, arg, running.copies);
    }
  }
  running.copies = {};
}

std::optional<ElementBytes> ArgumentRecorder::snapshot(const KernelContext& context,
                                                       std::size_t arg,
                                                       std::span<const ElementCopy> copies) {
  const LayoutRecord& view = context.call().view(arg);
  const std::uint64_t bytes = std::uint64_t{view.elements} * element_bytes(view.layout.dtype);
  if (bytes > options_.most_bytes - bytes_) {
    ++omitted_;
    return std::nullopt;
  }
  bytes_ += bytes;
  ElementBytes contents(bytes);
  const std::byte* first = context.address(arg, context.call().args[arg].access());
  // A copy's source cannot change until the task completes, so it is what the view will hold.
  std::vector<bool> copied(view.elements);
  for (const ElementCopy& copy : copies) {
    if (copy.to != first || *copy.to_layout != view.layout) continue;
    for (std::uint64_t position = copy.begin; position < copy.end; ++position) {
      load_element(copy.from, *copy.from_layout, position, contents);
      copied[position] = true;
    }
  }
  for (std::uint32_t position = 0; position < view.elements; ++position) {
    if (!copied[position]) load_element(first, view.layout, position, contents);
  }
  return contents;
}

ArgumentDump ArgumentRecorder::take(std::uint32_t records) {
  const std::scoped_lock lock(mutex_);
  ArgumentDump dump{.omitted = std::exchange(omitted_, 0)};
  for (auto& [task, running] : std::exchange(tasks_, {})) {
    if (running.is_wanted) dump.tasks[number_in_image(task, records)] = std::move(running.contents);
  }
  bytes_ = 0;
  return dump;
}

}  // namespace lockstep::conformance
