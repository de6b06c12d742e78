#include "props/generate/shrink.h"

#include <algorithm>

#include "props/generate/edit.h"
#include "props/generate/inlining.h"
#include "props/generate/shrink_step.h"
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
  for (std::size_t position = 0; position < original.tensors.size(); ++position) {
    const Tensor& tensor = original.tensors[position];
    if (tensor.direction != Direction::kOut &&
        !std::holds_alternative<std::monostate>(tensor.contents)) {
      continue;
    }
    edits.emplace_back([=](Body& body) {
      Tensor& changed = body.tensors[position];
      if (changed.direction == Direction::kOut) changed.direction = Direction::kInOut;
      changed.contents = Fill{1};
    });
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

void propose_for_each_body(Program& original, Edits (*edits_of)(Body&), ProgramEdits& edits) {
  const std::vector<Body*> bodies = bodies_of(original);
  for (std::size_t position = 0; position < bodies.size(); ++position) {
    for (auto& edit : edits_of(*bodies[position])) {
      edits.emplace_back([position, edit = std::move(edit)](Program& program) {
        edit(*bodies_of(program)[position]);
      });
    }
  }
}

void propose_simpler_graphs(const Program& original, ProgramEdits& edits) {
  std::set<std::string> called;
  for (const Body* body : bodies_of(original)) {
    for (const GraphCall* call : steps_of<GraphCall>(*body)) called.insert(call->graph);
  }
  if (!called.empty() && inlined(original)) {
    edits.emplace_back([](Program& program) { program = inlined(program).value(); });
  }
  for (const auto& [name, graph] : original.graphs) {
    if (!called.contains(name)) {
      edits.emplace_back([name](Program& program) { program.graphs.erase(name); });
    }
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
  propose_for_each_body(program_, bold_edits, edits_);
  propose_simpler_graphs(program_, edits_);
  propose_for_each_body(program_, fine_edits, edits_);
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
