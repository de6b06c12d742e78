#include "props/reference/ring_model.h"

#include <algorithm>
#include <map>

#include "props/program/limits.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

constexpr std::uint64_t kGrain = 64;
constexpr std::size_t kLastRing = 3;

struct Bounds {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

std::uint64_t rounded_bytes(const Tensor& tensor) {
  return (byte_count(tensor) + kGrain - 1) / kGrain * kGrain;
}

// One resource of one ring, as a tape that is never wound back.
struct Tape {
  Bounds end;
  // Where the oldest entry of a scope that is still open starts, and that scope's depth. No scope
  // takes anything while one inside it is open, so that is the outermost scope with an entry.
  std::optional<std::size_t> pinned_by;
  Bounds pinned_at;
  Bounds peak;

  void take(std::size_t depth, Bounds amount) {
    if (!pinned_by) {
      pinned_by = depth;
      pinned_at = end;
    }
    end = {end.low + amount.low, end.high + amount.high};
    peak = {std::max(peak.low, end.low - pinned_at.low),
            std::max(peak.high, end.high - pinned_at.high)};
  }

  void close(std::size_t depth) {
    if (pinned_by == depth) pinned_by.reset();
  }
};

}  // namespace

class RingModel::Walk {
 public:
  Walk(RingModel& model, const Program& program, std::vector<bool> deferred)
      : model_(model), program_(program), deferred_(std::move(deferred)) {
    deferred_.resize(program.tensors.size());
  }

  void walk(const Scope& scope, std::size_t depth) {
    for (const TensorIndex tensor : scope.tensors) {
      if (!deferred_[std::to_underlying(tensor)]) allocate(tensor, depth);
    }
    for (const Step& step : scope.steps) {
      if (const auto* inner = std::get_if<Scope>(&step)) {
        walk(*inner, depth + 1);
      } else {
        take(step, depth);
      }
    }
    ring_at(depth).slots.close(depth);
    ring_at(depth).heap.close(depth);
  }

  [[nodiscard]] RingSizes sizes(Bounds Tape::* amount, std::uint64_t Bounds::* bound) const {
    RingSizes all{};
    for (std::size_t ring = 0; ring <= kLastRing; ++ring) {
      all[ring] = {rings_[ring].slots.*amount.*bound, rings_[ring].heap.*amount.*bound};
    }
    return all;
  }

 private:
  struct Ring {
    Tape slots;
    Tape heap;
  };

  Ring& ring_at(std::size_t depth) { return rings_[std::min(depth, kLastRing)]; }

  void allocate(TensorIndex index, std::size_t depth) {
    const Tensor& tensor = program_.tensor(index);
    if (tensor.direction != Direction::kTemp) return;
    const std::uint64_t bytes = std::max(kGrain, rounded_bytes(tensor));
    ring_at(depth).heap.take(depth, {bytes, bytes});
  }

  void note_elements(const Step& step) {
    if (std::holds_alternative<ElementWrite>(step)) model_.touches_elements_ = true;
    for_each_value(step, [&](const Value& value) {
      const auto* read = std::get_if<ElementRead>(&value);
      if (read == nullptr) return;
      model_.touches_elements_ = true;
      if (program_.tensor(read->view.tensor).direction == Direction::kIn) return;
      ++model_.waiting_reads_;
      model_.enough_at_read_.push_back(sizes(&Tape::peak, &Bounds::high));
    });
  }

  void take(const Step& step, std::size_t depth) {
    note_elements(step);
    const Task* task = step_as<Task>(step);
    if (task == nullptr) return;
    ring_at(depth).slots.take(depth, {1, 1});
    for (const View& arg : task->args) {
      if (!deferred_[std::to_underlying(arg.tensor)]) continue;
      deferred_[std::to_underlying(arg.tensor)] = false;
      allocate(arg.tensor, depth);
    }
    if (const auto* allocation = std::get_if<AllocationTask>(&step)) {
      for (const TensorIndex tensor : allocation->tensors) allocate(tensor, depth);
    }
    const auto* call = std::get_if<GraphCall>(&step);
    const Bounds block = call != nullptr ? heap_of(call->graph, 1) : Bounds{};
    if (block.high == 0) return;
    ring_at(depth + 1).heap.take(depth + 1, block);
    ring_at(depth + 1).heap.close(depth + 1);
  }

  // A call that recurses or lies too deep is refused, so what it gets here does not matter.
  Bounds heap_of(const std::string& name, std::size_t call_depth) {
    if (call_depth > kMaxCallDepth) return {};
    const auto [known, is_new] = heaps_.try_emplace(name);
    if (!is_new) return known->second;
    const Body& graph = program_.graphs.at(name);
    Bounds heap;
    for (const GraphCall* call : steps_of<GraphCall>(graph)) {
      const Bounds nested = heap_of(call->graph, call_depth + 1);
      heap = {std::max(heap.low, nested.low), heap.high + nested.high};
    }
    for (const Tensor& temp : graph.tensors) {
      heap = {heap.low + rounded_bytes(temp), heap.high + rounded_bytes(temp)};
    }
    return known->second = heap;
  }

  RingModel& model_;
  const Program& program_;
  std::vector<bool> deferred_;
  std::array<Ring, kLastRing + 1> rings_;
  std::map<std::string_view, Bounds> heaps_;
};

RingModel::RingModel(const Program& program, const std::vector<bool>& made_by_kernels) {
  Walk walk(*this, program, made_by_kernels);
  walk.walk(program.root, 0);
  least_ = walk.sizes(&Tape::peak, &Bounds::low);
  enough_ = walk.sizes(&Tape::peak, &Bounds::high);
  total_ = walk.sizes(&Tape::end, &Bounds::high);
}

std::optional<std::uint32_t> RingModel::reads_before_shortage(const RingSizes& sizes) const {
  if (covers(sizes, enough_)) return std::nullopt;
  return std::ranges::count_if(enough_at_read_,
                               [&](const RingSizes& wanted) { return covers(sizes, wanted); });
}

bool covers(const RingSizes& sizes, const RingSizes& wanted) {
  return std::ranges::equal(sizes, wanted, [](const RingSize& size, const RingSize& need) {
    return size.slots >= need.slots && size.heap_bytes >= need.heap_bytes;
  });
}

RingSizes tightest(const RingSizes& wanted) {
  RingSizes sizes = wanted;
  for (RingSize& size : sizes) {
    size = {std::clamp<std::uint64_t>(size.slots, 1, kMaxRingSlots),
            std::clamp<std::uint64_t>(size.heap_bytes, 1, kMaxRingHeapBytes),
            std::clamp<std::uint64_t>(size.dependencies, 1, kMaxRingDependencies)};
  }
  return sizes;
}

}  // namespace lockstep::props
