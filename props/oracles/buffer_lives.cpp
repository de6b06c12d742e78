#include "props/oracles/buffer_lives.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "props/oracles/definitions.h"
#include "runtime/kernel/table.h"

namespace lockstep::props {
namespace {

struct Interval {
  std::uint64_t begin = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t end = 0;

  void cover(const Interval& other) {
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }
  [[nodiscard]] bool meets(const Interval& other) const {
    return begin < other.end && other.begin < end;
  }
};

struct Life {
  const Image* image;
  std::uint32_t buffer;
  Interval bytes;
  Interval time;
};

// Follows the image's tasks, and those of each call, in the trace's numbering.
class Lives {
 public:
  Lives(const Image& image, const Trace& trace, std::span<const ArgumentAddress> addresses)
      : definitions_(image), addresses_(addresses.begin(), addresses.end()) {
    for (ArgumentAddress& address : addresses_) {
      address.task = number_in_image(address.task, size32(image.tasks));
    }
    std::ranges::sort(addresses_, {}, &ArgumentAddress::task);
    times_.reserve(image.tasks.size());
    lives_.reserve(image.buffers.size());
    for (const BlockEvent& event : trace) {
      if (event.task >= times_.size()) times_.resize(event.task + 1);
      times_[event.task].cover({event.start_ns, event.end_ns});
    }
    follow(image, {});
  }

  Complaint check() && {
    std::erase_if(lives_, [](const Life& life) { return life.bytes.end == 0; });
    std::ranges::sort(lives_, {}, [](const Life& life) { return life.bytes.begin; });
    for (auto first = lives_.begin(); first != lives_.end(); ++first) {
      for (auto second = first + 1; second != lives_.end() && second->bytes.meets(first->bytes);
           ++second) {
        if (!second->time.meets(first->time)) continue;
        return fmt::format("{} and {} are in use at once, in the same bytes",
                           first->image->buffer_name(first->buffer),
                           second->image->buffer_name(second->buffer));
      }
    }
    return std::nullopt;
  }

 private:
  // `lives` has a position in `lives_` for each buffer that the caller passes.
  void follow(const Image& image, std::vector<std::size_t> lives) {
    lives.reserve(image.buffers.size());
    while (lives.size() < image.buffers.size()) {
      lives_.push_back({&image, size32(lives)});
      lives.push_back(lives_.size() - 1);
    }
    std::uint32_t number = std::exchange(numbered_, numbered_ + size32(image.tasks));
    for (const TaskRecord& task : image.tasks) {
      const std::span<const ArgRecord> args = image.args_of(task);
      for (const ArgumentAddress& address :
           std::ranges::equal_range(addresses_, number, {}, &ArgumentAddress::task)) {
        if (address.arg >= args.size() || number >= times_.size()) continue;
        Life& life = lives_[lives[args[address.arg].buffer]];
        life.bytes.cover({address.begin, address.end});
        life.time.cover(times_[number]);
      }
      ++number;
      if (const Image* callee = definitions_.callee_of(image, task)) {
        std::vector<std::size_t> passed;
        passed.reserve(callee->buffers.size());
        for (const ArgRecord& arg : args) passed.push_back(lives[arg.buffer]);
        follow(*callee, std::move(passed));
      }
    }
  }

  Definitions definitions_;
  std::vector<ArgumentAddress> addresses_;
  std::vector<Interval> times_;  // By task.
  std::vector<Life> lives_;
  std::uint32_t numbered_ = 0;
};

}  // namespace

KernelWrapper address_recorder(std::vector<ArgumentAddress>& addresses) {
  addresses.reserve(128);
  return [&addresses](std::uint32_t task, const KernelSpec& kernel, const KernelContext& context) {
    const KernelCall& call = context.call();
    for (std::uint32_t arg = 0; context.block_index() == 0 && arg < call.args.size(); ++arg) {
      const LayoutRecord& view = call.view(arg);
      if (view.elements == 0) continue;
      const auto begin =
          std::bit_cast<std::uintptr_t>(context.address(arg, call.args[arg].access()));
      addresses.push_back(
          {task, arg, begin, begin + std::size_t{view.extent} * element_bytes(view.layout.dtype)});
    }
    kernel.function(context);
  };
}

Complaint check_buffer_lives(const Image& image, const Trace& trace,
                             std::span<const ArgumentAddress> addresses) {
  return Lives(image, trace, addresses).check();
}

}  // namespace lockstep::props
