#include "props/generate/rehearsal.h"

#include <map>

#include "arch/arch.h"
#include "props/program/limits.h"
#include "props/reference/access_rules.h"
#include "props/reference/kernels.h"

namespace lockstep::props {
namespace {

// Judges a call's nodes in order, without data and without changing the draft.
class Rehearsal {
 public:
  Rehearsal(const Draft& draft, const Expansion& expansion)
      : draft_(draft), expansion_(expansion) {}

  bool admits(const Node& leaf) {
    for (const Touch& touch : leaf.touches) {
      const Tensor& tensor = tensor_of(touch.place);
      if (touch.access != Access::kRead && tensor.direction == Direction::kIn) return false;
      // Only the body knows what its own temps hold.
      if (touch.access == Access::kReduce && kind_of(tensor.dtype) == NumberKind::kFloat &&
          is_callers(touch.place)) {
        return false;
      }
      if (is_staged(tensor.direction)) continue;
      std::vector<History>& history = history_of(touch.place);
      if (needs_contents(leaf, touch) && !is_initialised(history, touch.place.view)) return false;
      declare_access(history, touch.place.view, *touch.access, initialises(leaf, touch));
    }
    const auto* task = std::get_if<KernelTask>(leaf.step);
    return task == nullptr || fits(*task, leaf);
  }

 private:
  [[nodiscard]] const Tensor& tensor_of(const Place& place) const {
    return *expansion_.buffers[std::to_underlying(place.buffer)];
  }

  [[nodiscard]] bool is_callers(const Place& place) const {
    return std::to_underlying(place.buffer) < draft_.body().tensors.size();
  }

  std::vector<History>& history_of(const Place& place) {
    const auto [entry, is_new] = histories_.try_emplace(place.buffer);
    if (is_new) {
      const Tensor& tensor = tensor_of(place);
      entry->second = is_callers(place)
                          ? draft_.history(TensorIndex{std::to_underlying(place.buffer)})
                          : std::vector(element_count(tensor.shape),
                                        History{std::holds_alternative<Fill>(tensor.contents)});
    }
    return entry->second;
  }

  // A number that suits `dtype` exactly when the value does, whatever that turns out to be.
  [[nodiscard]] Scalar stand_in(const Value& value, DType dtype) const {
    constexpr Scalar kUnsuitable = 1e300;
    const Overloaded by_kind{[](Scalar scalar) { return scalar; },
                             [](Query query) { return Scalar(answer(query, kMaxClusters)); },
                             // Each call of the draft's own graph is rehearsed in turn.
                             [](ScalarIndex /*index*/) { return Scalar(0); },
                             [&](const ElementRead& read) {
                               return draft_.tensor(read.view.tensor).dtype == dtype ? Scalar(0)
                                                                                     : kUnsuitable;
                             }};
    return std::visit(by_kind, value);
  }

  [[nodiscard]] bool fits(const KernelTask& task, const Node& leaf) const {
    if (task.predicate && leaf.touches.back().place.view.elements.size() != 1) return false;
    std::vector<Place> args;
    args.reserve(task.args.size());
    for (std::size_t arg = 0; arg < task.args.size(); ++arg)
      args.push_back(leaf.touches[arg].place);
    const Scalar scalar = leaf.scalars.empty() ? 0 : stand_in(leaf.scalars[0], args[0].dtype);
    return check_fit({&task, block_count(task.blocks, kMaxClusters), args, {&scalar, 1}})
        .has_value();
  }

  const Draft& draft_;
  const Expansion& expansion_;
  std::map<BufferIndex, std::vector<History>> histories_;
};

}  // namespace

bool try_call(Draft& draft, const GraphCall& call) {
  if (call.args.size() > kMaxGraphArgs || call.scalars.size() > kMaxGraphScalars) return false;
  const Step step = call;
  const Result<Expansion> expansion = expand_step(draft.library().graphs, draft.body(), step);
  if (!expansion) return false;
  Rehearsal rehearsal(draft, *expansion);
  bool valid = true;
  for_each_leaf(expansion->root,
                [&](const Node& leaf) { valid = valid && rehearsal.admits(leaf); });
  if (valid) draft.submit(step, *expansion);
  return valid;
}

}  // namespace lockstep::props
