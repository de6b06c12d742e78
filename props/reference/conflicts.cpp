#include "props/reference/conflicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "arch/arch.h"
#include "props/reference/kernels.h"
#include "props/reference/stretch.h"
#include "runtime/base/memory.h"

namespace lockstep::props {
namespace {

// Uses are added in order of task, and each is compared with those before it.
class Ledger {
 public:
  enum class Waits : std::uint8_t { kForAll, kNotForReductions, kForNothing };

  explicit Ledger(std::size_t tasks) : conflicts_(tasks) {
    uses_.reserve(3 * tasks);
    words_.reserve(8 * tasks);
  }

  // The first of the elements is their least, and the last their greatest.
  void add(std::size_t task, BufferIndex buffer, std::span<const Element> elements, Access access,
           Waits waits) {
    if (elements.empty()) return;
    if (std::to_underlying(buffer) >= latest_.size())
      latest_.resize(2 * std::to_underlying(buffer) + 16, kNoIndex);
    std::uint32_t& latest = latest_[std::to_underlying(buffer)];
    const Use use{task, access, latest, store(elements)};
    BitSet& conflicts = conflicts_[task];
    for (std::uint32_t at = waits == Waits::kForNothing ? kNoIndex : latest; at != kNoIndex;
         at = uses_[at].previous) {
      const Use& earlier = uses_[at];
      const bool commute =
          earlier.access == access && (access == Access::kRead || access == Access::kReduce);
      const bool excused = waits == Waits::kNotForReductions && earlier.access == Access::kReduce;
      if (earlier.task != task && !commute && !excused && meet(earlier.elements, use.elements)) {
        conflicts.insert(earlier.task);
      }
    }
    latest = size32(uses_);
    uses_.push_back(use);
  }

  std::vector<BitSet> finish() && { return std::move(conflicts_); }

 private:
  // A bit for each element, in the words from `first` to `last` of its buffer.
  struct Bits {
    std::size_t first;
    std::size_t last;
    std::size_t stored_at;

    [[nodiscard]] std::size_t place_of(std::size_t word) const { return stored_at + word - first; }
  };

  struct Use {
    std::size_t task;
    Access access;
    std::uint32_t previous;  // Of the same buffer.
    Bits elements;
  };

  Bits store(std::span<const Element> elements) {
    constexpr std::uint64_t kAll = ~std::uint64_t{0};
    const Bits bits{elements.front() / 64, elements.back() / 64, words_.size()};
    const bool is_full = fills_its_stretch(elements);
    words_.resize(bits.place_of(bits.last) + 1, is_full ? kAll : 0);
    if (is_full) {
      words_[bits.stored_at] &= kAll << (elements.front() % 64);
      words_.back() &= kAll >> (63 - elements.back() % 64);
    } else {
      for (const Element element : elements)
        words_[bits.place_of(element / 64)] |= std::uint64_t{1} << (element % 64);
    }
    return bits;
  }

  [[nodiscard]] bool meet(const Bits& one, const Bits& other) const {
    for (std::size_t word = std::max(one.first, other.first);
         word <= std::min(one.last, other.last); ++word) {
      if ((words_[one.place_of(word)] & words_[other.place_of(word)]) != 0) return true;
    }
    return false;
  }

  std::vector<Use> uses_;
  std::vector<std::uint32_t> latest_;  // By buffer.
  std::vector<std::uint64_t> words_;
  std::vector<BitSet> conflicts_;
};

// On any chip. With a base that is known only to a run, that is the whole view.
std::vector<Element> stamped_elements(const Node& node, const KernelTask& task) {
  const std::vector<Element>& view = node.touches[0].place.view.elements;
  const auto* base = std::get_if<Scalar>(node.scalars.data());
  if (base == nullptr) return view;
  std::vector<Element> stamped;
  stamped.reserve(view.size() / 16 + 1);
  for_each_stamp({&task, block_count(task.blocks, kMaxClusters), {}, {base, 1}},
                 [&](std::uint64_t position, std::int64_t /*block*/) {
                   if (position < view.size()) stamped.push_back(view[position]);
                 });
  return stamped;
}

void add_real_uses(const Node& leaf, std::size_t task, Ledger& ledger) {
  const auto* source = std::get_if<KernelTask>(leaf.step);
  if (source == nullptr) return;
  const Kernel kernel = signature_of(*source)->kernel;
  for (const Touch& touch : leaf.touches) {
    const bool is_first = &touch == leaf.touches.data();
    const auto add = [&](std::span<const Element> elements) {
      ledger.add(task, touch.place.buffer, elements, *touch.access,
                 is_first && kernel == Kernel::kAwait ? Ledger::Waits::kNotForReductions
                                                      : Ledger::Waits::kForAll);
    };
    if (is_first && kernel == Kernel::kStamp) {
      add(stamped_elements(leaf, *source));
    } else {
      add(touch.place.view.elements);
    }
  }
}

// A `no_dep` argument still follows the task that allocated its tensor, which waits for nothing.
void add_allocators(const Node& frame, std::vector<BitSet>& direct) {
  std::map<TensorIndex, std::size_t> allocators;
  for (std::size_t task = 0; task < frame.nodes.size(); ++task) {
    const Node& node = frame.nodes[task];
    if (const auto* allocation = std::get_if<AllocationTask>(node.step)) {
      for (const TensorIndex tensor : allocation->tensors) allocators[tensor] = task;
    }
    for (const Touch& touch : node.touches) {
      if (node.manual || !touch.loose || !touch.access || !allocators.contains(touch.tensor))
        continue;
      direct[task].insert(allocators[touch.tensor]);
    }
  }
}

Conflicts conflicts_in(const Node& frame) {
  Conflicts conflicts{.direct = declared_conflicts(frame)};
  add_allocators(frame, conflicts.direct);
  conflicts.closure.reserve(frame.nodes.size());
  conflicts.inner.reserve(frame.nodes.size());
  const std::vector<std::vector<TaskIndex>> after = after_edges(*frame.body);
  for (std::size_t task = 0; task < frame.nodes.size(); ++task) {
    BitSet& direct = conflicts.direct[task];
    for (const TaskIndex earlier : after[task]) direct.insert(std::to_underlying(earlier));
    BitSet ancestors = direct;
    direct.for_each([&](std::size_t earlier) { ancestors.insert_all(conflicts.closure[earlier]); });
    conflicts.closure.push_back(std::move(ancestors));
    const Node& node = frame.nodes[task];
    conflicts.inner.push_back(node.body != nullptr ? conflicts_in(node) : Conflicts{});
  }
  return conflicts;
}

std::optional<std::string> race_in(const Node& frame, const Conflicts& order) {
  const std::string_view noun = frame.step == nullptr ? "task" : "node";
  const std::vector<BitSet> real = real_conflicts(frame);
  for (std::size_t task = 0; task < real.size(); ++task) {
    for (const std::size_t earlier : real[task].members()) {
      if (order.closure[task].contains(earlier)) continue;
      return fmt::format("{0} {1} touches what {0} {2} does, and does not wait for it", noun, task,
                         earlier);
    }
    if (frame.nodes[task].body == nullptr) continue;
    if (const auto race = race_in(frame.nodes[task], order.inner[task])) {
      return fmt::format("{} {}: {}", noun, task, *race);
    }
  }
  return std::nullopt;
}

}  // namespace

bool Conflicts::orders(const TaskPath& earlier, const TaskPath& later) const {
  const Conflicts* frame = this;
  std::size_t level = 0;
  for (; earlier[level] == later[level]; ++level) {
    frame = &frame->inner[std::to_underlying(later[level])];
  }
  return frame->closure[std::to_underlying(later[level])].contains(
      std::to_underlying(earlier[level]));
}

Conflicts find_conflicts(const Program& program) { return conflicts_in(expand(program).root); }

std::vector<BitSet> declared_conflicts(const Node& frame) {
  Ledger ledger(frame.nodes.size());
  for (std::size_t task = 0; task < frame.nodes.size(); ++task) {
    for (const Touch& touch : frame.nodes[task].touches) {
      if (!touch.access) continue;
      ledger.add(task, touch.place.buffer, touch.place.view.elements, *touch.access,
                 touch.loose ? Ledger::Waits::kForNothing : Ledger::Waits::kForAll);
    }
  }
  return std::move(ledger).finish();
}

std::vector<BitSet> real_conflicts(const Node& frame) {
  Ledger ledger(frame.nodes.size());
  for (std::size_t task = 0; task < frame.nodes.size(); ++task) {
    add_real_uses(frame.nodes[task], task, ledger);
    for_each_leaf(frame.nodes[task], [&](const Node& leaf) { add_real_uses(leaf, task, ledger); });
  }
  return std::move(ledger).finish();
}

std::optional<std::string> find_race(const Program& program) {
  const Expansion expansion = expand(program);
  return race_in(expansion.root, conflicts_in(expansion.root));
}

}  // namespace lockstep::props
