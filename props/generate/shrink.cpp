#include "props/generate/shrink.h"

#include <algorithm>

#include "props/generate/edit.h"
#include "props/generate/inlining.h"
#include "props/generate/shrink_step.h"
#include "props/program/call_sizes.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

using Edits = std::vector<std::function<void(Body&)>>;
using ProgramEdits = std::vector<std::function<void(Program&)>>;

void propose_dropping_steps(std::size_t steps, Edits& edits) {
  for (std::size_t count = steps; count > 0; count /= 2) {
    // From the end, since a later step is never needed to make an earlier one valid.
    for (std::size_t stop = steps; stop >= count; stop -= count) {
      edits.emplace_back([=](Body& body) { drop_steps(body, stop - count, count); });
    }
  }
}

// Tasks that only initialise a tensor can go once it starts with contents.
void propose_initial_contents(const Body& original, Edits& edits) {
  const auto is_bare = [](const Tensor& tensor) {
    return tensor.direction == Direction::kOut ||
           std::holds_alternative<std::monostate>(tensor.contents);
  };
  const auto fill = [is_bare](Tensor& tensor) {
    if (!is_bare(tensor)) return;
    if (tensor.direction == Direction::kOut) tensor.direction = Direction::kInOut;
    tensor.contents = Fill{1};
  };
  if (std::ranges::count_if(original.tensors, is_bare) > 1) {
    edits.emplace_back([=](Body& body) { std::ranges::for_each(body.tensors, fill); });
  }
  for (std::size_t position = 0; position < original.tensors.size(); ++position) {
    if (is_bare(original.tensors[position]))
      edits.emplace_back([=](Body& body) { fill(body.tensors[position]); });
  }
}

// A flag for each TensorIndex.
std::vector<bool> tensors_used(const Body& body) {
  std::vector<bool> used(body.params.size() + body.tensors.size());
  for_each_view_in(body, [&](const View& view) { used[std::to_underlying(view.tensor)] = true; });
  return used;
}

void propose_dropping_tensors(const Body& original, Edits& edits) {
  const std::vector<bool> used = tensors_used(original);
  const auto propose = [&](const auto& dropped) {
    edits.emplace_back([=](Body& body) {
      for (Scope* scope : scopes_of(body)) std::erase_if(scope->tensors, dropped);
      for (auto* task : steps_of<AllocationTask>(body)) std::erase_if(task->tensors, dropped);
      renumber_tensors(body);
    });
  };
  const auto first = static_cast<std::uint32_t>(original.params.size());
  if (std::count(used.begin() + first, used.end(), false) > 1) {
    propose([=](TensorIndex index) { return !used[std::to_underlying(index)]; });
  }
  for (std::uint32_t position = first; position < used.size(); ++position) {
    if (!used[position]) propose([=](TensorIndex index) { return index == TensorIndex{position}; });
  }
}

void propose_simpler_tensor(const Tensor& tensor, std::size_t position, Edits& edits) {
  const auto* fill = std::get_if<Fill>(&tensor.contents);
  if (std::holds_alternative<Bytes>(tensor.contents) || (fill != nullptr && fill->value != 1)) {
    edits.emplace_back([=](Body& body) { body.tensors[position].contents = Fill{1}; });
  }
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const std::uint32_t size = tensor.shape[axis];
    for (std::uint32_t cut = size / 2; cut > 0; cut /= 2) {
      edits.emplace_back([=](Body& body) {
        Tensor& changed = body.tensors[position];
        changed.shape[axis] -= cut;
        if (auto* data = std::get_if<Bytes>(&changed.contents)) data->resize(byte_count(changed));
      });
    }
  }
}

Edits bold_edits(Body& body) {
  Edits edits;
  propose_initial_contents(body, edits);
  propose_dropping_steps(leaf_steps(body).size(), edits);
  propose_dropping_tensors(body, edits);
  const std::vector<Scope*> scopes = scopes_of(body);
  for (std::size_t scope = scopes.size(); scope-- > 1;) {
    edits.emplace_back([=](Body& changed) { flatten_scope(changed, scope); });
    if (!scopes[scope]->manual) continue;
    edits.emplace_back([=](Body& changed) { scopes_of(changed)[scope]->manual = false; });
  }
  return edits;
}

Edits fine_edits(Body& body) {
  Edits edits;
  std::set<std::string> awaited;
  for (const Task* task : tasks_of(body)) awaited.insert(task->after.begin(), task->after.end());
  const std::vector<Step*> steps = leaf_steps(body);
  for (std::size_t position = 0; position < steps.size(); ++position) {
    for (StepEdit& edit : simpler_steps(*steps[position], awaited)) {
      edits.emplace_back([position, edit = std::move(edit)](Body& changed) {
        edit(*leaf_steps(changed)[position]);
        drop_dangling_references(changed);
      });
    }
  }
  for (std::size_t position = 0; position < body.tensors.size(); ++position) {
    propose_simpler_tensor(body.tensors[position], position, edits);
  }
  return edits;
}

// For the bodies of bodies_of() from `first` to before `end`.
void propose_for_bodies(Program& original, Edits (*edits_of)(Body&), ProgramEdits& edits,
                        std::size_t first = 0, std::size_t end = SIZE_MAX) {
  const std::vector<Body*> bodies = bodies_of(original);
  for (std::size_t position = first; position < std::min(end, bodies.size()); ++position) {
    for (auto& edit : edits_of(*bodies[position])) {
      edits.emplace_back([position, edit = std::move(edit)](Program& program) {
        edit(*bodies_of(program)[position]);
      });
    }
  }
}

std::set<std::string> reachable_graphs(const Program& program) {
  std::set<std::string> reached;
  for (std::vector<const Body*> left{&program}; !left.empty();) {
    const Body* body = left.back();
    left.pop_back();
    for (const GraphCall* call : steps_of<GraphCall>(*body)) {
      if (reached.insert(call->graph).second) left.push_back(&program.graphs.at(call->graph));
    }
  }
  return reached;
}

void drop_unreachable_graphs(Program& program) {
  const std::set<std::string> reached = reachable_graphs(program);
  std::erase_if(program.graphs, [&](const auto& graph) { return !reached.contains(graph.first); });
}

// Calls of `name` go to `inner` instead, with as many of their arguments and scalars as it takes.
void bypass(Program& program, const std::string& name, const std::string& inner) {
  const Body& callee = program.graphs.at(inner);
  for (Body* body : bodies_of(program)) {
    for (GraphCall* call : steps_of<GraphCall>(*body)) {
      if (call->graph != name) continue;
      call->graph = inner;
      call->args.resize(std::min(call->args.size(), callee.params.size()));
      call->scalars.resize(callee.scalars.size(), Scalar(1));
    }
    drop_dangling_references(*body);
  }
  drop_unreachable_graphs(program);
}

void propose_fewer_graphs(const Program& original, ProgramEdits& edits) {
  const std::set<std::string> reached = reachable_graphs(original);
  if (reached.size() < original.graphs.size()) edits.emplace_back(drop_unreachable_graphs);
  if (!reached.empty() && inlined(original)) {
    edits.emplace_back([](Program& program) { program = inlined(program).value(); });
  }
  CallSizes sizes(original.graphs);
  for (const std::string& name : reached) {
    const Body& graph = original.graphs.at(name);
    // Otherwise the graph would still be called, and the steps might never end.
    if (sizes.of(graph).end != CallSize::End::kReached) continue;
    for (const GraphCall* call : steps_of<GraphCall>(graph)) {
      edits.emplace_back(
          [name, inner = call->graph](Program& program) { bypass(program, name, inner); });
    }
  }
}

void propose_smaller_boundaries(const Program& original, ProgramEdits& edits) {
  for (const auto& [name, graph] : original.graphs) {
    const std::vector<bool> used = tensors_used(graph);
    for (std::uint32_t param = 0; param < graph.params.size(); ++param) {
      if (used[param]) continue;
      edits.emplace_back([name, param](Program& program) { drop_param(program, name, param); });
    }
    for (std::uint32_t scalar = 0; scalar < graph.scalars.size(); ++scalar) {
      edits.emplace_back([name, scalar](Program& program) { drop_scalar(program, name, scalar); });
    }
  }
}

}  // namespace

SimplerPrograms::SimplerPrograms(Program program) : program_(std::move(program)) {
  propose_for_bodies(program_, bold_edits, edits_, 0, 1);
  propose_fewer_graphs(program_, edits_);
  propose_for_bodies(program_, bold_edits, edits_, 1);
  propose_smaller_boundaries(program_, edits_);
  propose_for_bodies(program_, fine_edits, edits_);
}

Program SimplerPrograms::at(std::size_t position) const {
  Program simpler = program_;
  edits_[position](simpler);
  return simpler;
}

Program shrink(Program program, const std::function<bool(const Program&)>& still_fails) {
  for (bool improved = true; improved;) {
    improved = false;
    SimplerPrograms simpler(program);
    // Going on from the same position spares retrying all that has just been tried.
    for (std::size_t position = 0; position < simpler.size();) {
      Program candidate = simpler.at(position);
      if (still_fails(candidate)) {
        program = std::move(candidate);
        simpler = SimplerPrograms(program);
        improved = true;
      } else {
        ++position;
      }
    }
  }
  return program;
}

}  // namespace lockstep::props
