#include "props/generate/calls.h"

#include <algorithm>
#include <map>

#include "props/generate/operands.h"
#include "props/generate/rehearsal.h"
#include "props/generate/views.h"
#include "props/program/call_sizes.h"
#include "props/program/limits.h"

namespace lockstep::props {
namespace {

using Parameter = Contract::Parameter;
using Views = std::vector<View>;

class CallSeries {
 public:
  CallSeries(Draft& draft, Contract contract)
      : draft_(draft), choices_(draft.choices()), contract_(std::move(contract)) {}

  // Each call takes the next slice of stacked tensors, or shares a tensor with the others.
  void add_stacked(std::uint32_t calls) {
    Views stacks;
    std::vector<bool> shared;
    for (const Parameter& param : contract_.params) {
      shared.push_back(param.shape.size() == kMaxTensorRank || choices_.percent(25));
      Parameter stack = param;
      if (!shared.back()) stack.shape.insert(stack.shape.begin(), calls);
      stacks.push_back(fresh(stack));
    }
    for (std::uint32_t call = 0; call < calls; ++call) {
      Views args = stacks;
      for (std::size_t arg = 0; arg < args.size(); ++arg) {
        if (!shared[arg]) args[arg].ops.emplace_back(Subscript{{Index{call}}});
      }
      attempt(std::move(args));
    }
  }

  bool add_first() {
    for (const std::uint32_t percent_old : {90U, 50U, 0U}) {
      if (attempt(bind_all(percent_old))) return true;
    }
    return false;
  }

  void add_next() {
    if (last_.empty()) {
      attempt({});
      return;
    }
    for (int tries = 0; tries < 2; ++tries) {
      if (try_variation()) return;
    }
    attempt(last_);
  }

 private:
  bool try_variation() {
    Views args = last_;
    const std::size_t arg = choices_.below(args.size());
    switch (choices_.weighted({2, 3, 8, 6, 7, 3})) {
      case 0: break;
      case 1: move_to_twins(args); break;
      case 2: args[arg] = bind(contract_.params[arg], 90, {}); break;
      case 3: alias(args, arg); break;
      case 4: return try_contract(with_other_shapes());
      default: return try_contract(with_other_dtype());
    }
    return attempt(std::move(args));
  }

  View fresh(const Parameter& param) {
    Direction direction = param.direction;
    if (direction == Direction::kOut && draft_.sometimes(Feature::kTemps, 30)) {
      direction = Direction::kTemp;
    }
    return {draft_.declare(param.dtype, param.shape, direction)};
  }

  // A view of a live tensor that avoids `others`, or else a new tensor.
  View bind(const Parameter& param, std::uint32_t percent_old, std::span<const View> others) {
    const auto suits = [&](TensorIndex index) {
      return draft_.tensor(index).dtype == param.dtype &&
             draft_.history(index).size() >= element_count(param.shape) &&
             (param.direction == Direction::kIn || draft_.can_write(index));
    };
    const auto tensor = choices_.percent(percent_old) ? some_tensor(draft_, suits) : std::nullopt;
    if (!tensor) return fresh(param);
    Argument found = draft_.resolve(view_with_shape(draft_, *tensor, param.shape).value());
    const auto collides = [&](const View& other) {
      return other.tensor == *tensor && overlap(found, draft_.resolve(other));
    };
    const bool is_ready = param.direction == Direction::kOut || draft_.can_read(found);
    return is_ready && std::ranges::none_of(others, collides) ? std::move(found.view)
                                                              : fresh(param);
  }

  Views bind_all(std::uint32_t percent_old) {
    const bool may_overlap = choices_.percent(30);
    Views args;
    for (const Parameter& param : contract_.params) {
      args.push_back(
          bind(param, percent_old, std::span(args).first(may_overlap ? 0 : args.size())));
    }
    return args;
  }

  // The same views of new tensors.
  void move_to_twins(Views& args) {
    std::map<TensorIndex, TensorIndex> twins;
    for (View& view : args) {
      if (!twins.contains(view.tensor)) {
        const Tensor& tensor = draft_.tensor(view.tensor);
        twins[view.tensor] = draft_.declare(tensor.dtype, tensor.shape, Direction::kInOut);
      }
      view.tensor = twins[view.tensor];
    }
  }

  // Moves one argument onto another's view, or elsewhere in its tensor.
  void alias(Views& args, std::size_t arg) {
    const Parameter& param = contract_.params[arg];
    for (std::size_t offset = 1; offset <= args.size(); ++offset) {
      const std::size_t other = (arg + offset) % args.size();
      if (draft_.tensor(args[other].tensor).dtype != param.dtype) continue;
      if (other != arg && contract_.params[other].shape == param.shape && choices_.percent(50)) {
        args[arg] = args[other];
        return;
      }
      if (auto view = view_with_shape(draft_, args[other].tensor, param.shape)) {
        args[arg] = *std::move(view);
        return;
      }
    }
  }

  Contract with_other_shapes() {
    Contract changed = contract_;
    const bool reverse = choices_.percent(40);
    for (Parameter& param : changed.params) {
      if (reverse) {
        std::ranges::reverse(param.shape);
      } else if (element_count(param.shape) > 1) {
        ++param.shape.front();
      }
    }
    return changed;
  }

  Contract with_other_dtype() {
    Contract changed = contract_;
    const DType from = changed.params.front().dtype;
    const auto to = static_cast<DType>(choices_.below(kDTypeCount));
    for (Parameter& param : changed.params) param.dtype = param.dtype == from ? to : param.dtype;
    std::ranges::replace(changed.scalars, from, to);
    return changed;
  }

  bool try_contract(Contract changed) {
    std::swap(contract_, changed);
    if (attempt(bind_all(30))) return true;
    contract_ = std::move(changed);
    return false;
  }

  bool attempt(Views args) {
    GraphCall call{{.args = std::move(args)}, contract_.graph};
    for (const DType dtype : contract_.scalars) call.scalars.push_back(some_operand(draft_, dtype));
    if (!try_call(draft_, call)) return false;
    last_ = std::move(call.args);
    return true;
  }

  Draft& draft_;
  Choices& choices_;
  Contract contract_;
  Views last_;
};

// Puts the graph under as many others as the limit on depth allows, or a few.
void bury(Library& library, Contract& contract, Choices& choices) {
  const std::size_t depth = CallSizes(library.graphs).of(library.graphs.at(contract.graph)).depth;
  for (std::size_t levels = choices.percent(25) ? kMaxCallDepth - 1 - depth : choices.between(1, 5);
       levels > 0; --levels) {
    contract.graph =
        library.add(forwarding_graph(library.graphs.at(contract.graph), contract.graph));
  }
}

}  // namespace

Body forwarding_graph(const Body& model, const std::string& callee) {
  GraphCall call{{}, callee};
  for (std::uint32_t arg = 0; arg < model.params.size(); ++arg)
    call.args.push_back({TensorIndex{arg}});
  for (std::uint32_t at = 0; at < model.scalars.size(); ++at)
    call.scalars.emplace_back(ScalarIndex{at});
  return {.root = {.steps = {std::move(call)}}, .params = model.params, .scalars = model.scalars};
}

void add_calls(Draft& draft, Contract contract) {
  Choices& choices = draft.choices();
  if (draft.call_depth() == 0 && contract.tasks <= 8 && choices.percent(4)) {
    bury(draft.library(), contract, choices);
  }
  const std::uint32_t most = contract.tasks > 16 || draft.call_depth() > 0 ? 2 : 4;
  std::uint32_t calls = choices.percent(15) ? 1 : choices.between(2, most);
  CallSeries series(draft, std::move(contract));
  if (choices.percent(25)) {
    series.add_stacked(std::max(calls, 2U));
  } else if (series.add_first()) {
    while (--calls > 0) series.add_next();
  }
}

}  // namespace lockstep::props
