#include "props/reference/expansion.h"

#include "props/program/signature.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

void derive_accesses(Node& call) {
  for (const Node& node : call.nodes) {
    for (const Touch& touch : node.touches) {
      if (!touch.access || !call.body->is_param(touch.tensor)) continue;
      std::optional<Access>& derived = call.touches[std::to_underlying(touch.tensor)].access;
      derived =
          derived.value_or(*touch.access) == touch.access ? *touch.access : Access::kReadWrite;
    }
  }
}

class Expander {
 public:
  Expander(const Graphs& graphs, const Body& top_level) : graphs_(graphs) {
    expansion_.root.body = &top_level;
    expansion_.buffers.reserve(top_level.tensors.size());
  }

  Result<Expansion> expand(std::span<const Step> steps) && {
    Node& root = expansion_.root;
    LOCKSTEP_TRY(add_steps(steps, open_frame(root), /*manual=*/false, root));
    return std::move(expansion_);
  }

 private:
  Frame open_frame(const Node& call) {
    Frame frame{call.body, expansion_.buffers.size()};
    frame.params.reserve(call.touches.size());
    for (const Touch& touch : call.touches) frame.params.push_back(touch.place);
    for (const Tensor& tensor : call.body->tensors) expansion_.buffers.push_back(&tensor);
    return frame;
  }

  static Status add_touch(const Frame& frame, const View& view, std::optional<Access> access,
                          std::vector<Touch>& touches) {
    Result<Place> place = frame.locate(view);
    LOCKSTEP_TRY(place);
    touches.push_back({view.tensor, *std::move(place), access});
    return {};
  }

  Status add_steps(std::span<const Step> steps, const Frame& frame, bool manual, Node& parent) {
    if (parent.nodes.empty()) parent.nodes.reserve(steps.size());
    for (const Step& step : steps) {
      LOCKSTEP_TRY(add_elements(step, frame));
      if (const auto* scope = std::get_if<Scope>(&step)) {
        LOCKSTEP_TRY(add_steps(scope->steps, frame, scope->manual, parent));
      } else if (step_as<Task>(step) != nullptr) {
        LOCKSTEP_TRY(add_task(step, frame, manual, parent));
      }
    }
    return {};
  }

  Status add_elements(const Step& step, const Frame& frame) {
    Status status;
    for_each_value(step, [&](const Value& value) {
      const auto* read = std::get_if<ElementRead>(&value);
      if (status && read != nullptr) {
        status = add_touch(frame, read->view, Access::kRead, expansion_.elements);
      }
    });
    const auto* write = std::get_if<ElementWrite>(&step);
    if (!status || write == nullptr) return status;
    return add_touch(frame, write->view, Access::kWrite, expansion_.elements);
  }

  Status add_task(const Step& step, const Frame& frame, bool manual, Node& parent) {
    const Task& task = *step_as<Task>(step);
    const auto* kernel = std::get_if<KernelTask>(&step);
    const auto* dummy = std::get_if<DummyTask>(&step);
    Node& node = parent.nodes.emplace_back(&step, manual);
    node.touches.reserve(task.args.size());
    const Signature* signature = kernel != nullptr ? signature_of(*kernel) : nullptr;
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      std::optional<Access> access;
      if (signature != nullptr) access = signature->accesses[arg];
      if (dummy != nullptr) access = access_of(*dummy, arg);
      LOCKSTEP_TRY(add_touch(frame, task.args[arg], access, node.touches));
    }
    if (kernel != nullptr && kernel->predicate) {
      LOCKSTEP_TRY(add_touch(frame, kernel->predicate->operand, Access::kRead, node.touches));
    }
    for (Touch& touch : node.touches) touch.loose = manual;
    for (const std::uint32_t arg : task.no_dep) node.touches[arg].loose = true;
    for (const Value& value : task.scalars) {
      const auto* index = std::get_if<ScalarIndex>(&value);
      const bool is_passed = index != nullptr && parent.step != nullptr;
      node.scalars.push_back(is_passed ? parent.scalars[std::to_underlying(*index)] : value);
    }
    if (const auto* call = std::get_if<GraphCall>(&step)) {
      node.body = &graphs_.at(call->graph);
      LOCKSTEP_TRY(add_steps(node.body->root.steps, open_frame(node), /*manual=*/false, node));
      derive_accesses(node);
    }
    return {};
  }

  const Graphs& graphs_;
  Expansion expansion_;
};

}  // namespace

Expansion expand(const Program& program) {
  Result<Expansion> expansion = Expander(program.graphs, program).expand(program.root.steps);
  invariant(expansion.has_value(), "the program is valid");
  return *std::move(expansion);
}

Result<Expansion> expand_step(const Graphs& graphs, const Body& caller, const Step& step) {
  return Expander(graphs, caller).expand({&step, 1});
}

bool needs_contents(const Node& leaf, const Touch& touch) {
  return std::holds_alternative<KernelTask>(*leaf.step) && touch.access != Access::kWrite;
}

bool initialises(const Node& leaf, const Touch& touch) {
  const auto* task = std::get_if<KernelTask>(leaf.step);
  return task != nullptr && !task->predicate && touch.access == Access::kWrite;
}

}  // namespace lockstep::props
