#include "props/generate/shrink.h"

#include <algorithm>
#include <set>
#include <string>

#include "props/generate/edit.h"
#include "props/program/signature.h"

namespace lockstep::props {
namespace {

using Edits = std::vector<std::function<void(Program&)>>;

void propose_dropping_tasks(std::size_t tasks, Edits& edits) {
  for (std::size_t count = tasks; count > 0; count /= 2) {
    // From the end, since a later task is never needed to make an earlier one valid.
    for (std::size_t stop = tasks; stop >= count; stop -= count) {
      edits.emplace_back([=](Program& program) { drop_tasks(program, stop - count, count); });
    }
  }
}

// Tasks that only initialise a tensor can go once it starts with contents.
void propose_initial_contents(const Program& original, Edits& edits) {
  for (std::size_t position = 0; position < original.tensors.size(); ++position) {
    const Tensor& tensor = original.tensors[position];
    if (tensor.direction != Direction::kOut &&
        !std::holds_alternative<std::monostate>(tensor.contents)) {
      continue;
    }
    edits.emplace_back([=](Program& program) {
      Tensor& changed = program.tensors[position];
      if (changed.direction == Direction::kOut) changed.direction = Direction::kInOut;
      changed.contents = Fill{1};
    });
  }
}

void propose_dropping_tensors(const Program& original, Edits& edits) {
  std::vector<bool> used(original.tensors.size());
  for (const KernelTask* task : kernel_tasks(original)) {
    for (const View& view : task->args) used[std::to_underlying(view.tensor)] = true;
  }
  const auto propose = [&](auto dropped) {
    edits.emplace_back([=](Program& program) {
      for (Scope* scope : scopes_of(program)) std::erase_if(scope->tensors, dropped);
      renumber_tensors(program);
    });
  };
  if (std::ranges::count(used, false) > 1) {
    propose([=](TensorIndex index) { return !used[std::to_underlying(index)]; });
  }
  for (std::uint32_t position = 0; position < used.size(); ++position) {
    if (!used[position]) propose([=](TensorIndex index) { return index == TensorIndex{position}; });
  }
}

void propose_simpler_tensor(const Tensor& tensor, std::size_t position, Edits& edits) {
  const auto* fill = std::get_if<Fill>(&tensor.contents);
  if (std::holds_alternative<Bytes>(tensor.contents) || (fill != nullptr && fill->value != 1)) {
    edits.emplace_back([=](Program& program) { program.tensors[position].contents = Fill{1}; });
  }
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const std::uint32_t size = tensor.shape[axis];
    for (std::uint32_t cut = size / 2; cut > 0; cut /= 2) {
      edits.emplace_back([=](Program& program) {
        Tensor& changed = program.tensors[position];
        changed.shape[axis] -= cut;
        if (auto* data = std::get_if<Bytes>(&changed.contents)) data->resize(byte_count(changed));
      });
    }
  }
}

// Proposes changes to one task.
class TaskSimplifier {
 public:
  TaskSimplifier(const KernelTask& task, std::size_t position, Edits& edits)
      : task_(task), position_(position), edits_(edits) {}

  void propose_kernels() const {
    const Signature* signature = signature_of(task_);
    if (signature == nullptr || task_.args.size() != signature->arg_count) return;
    const std::size_t target = writes(signature->accesses[0]) ? 0 : task_.args.size() - 1;
    if (signature->kernel != Kernel::kFill) {
      propose([=](KernelTask& task) {
        task.kernels = {"", "fill"};
        task.args = {View(task.args[target])};
        task.scalars = {1};
      });
    }
    for (std::size_t source = 0; task_.args.size() == 3 && source < 2; ++source) {
      propose([=](KernelTask& task) {
        task.kernels = {"", "copy"};
        task.args.erase(task.args.begin() + (source == 0 ? 1 : 0));
      });
    }
  }

  void propose_placement() const {
    const auto unused_lanes = std::ranges::count(task_.kernels, std::string());
    for (const Lane lane : kLanes) {
      if (unused_lanes < 2 && !task_.kernel_on(lane).empty()) {
        propose([=](KernelTask& task) { task.kernel_on(lane).clear(); });
      }
    }
    if (unused_lanes == 2 && !task_.kernel_on(Lane::kAiv1).empty()) {
      propose([](KernelTask& task) {
        std::swap(task.kernel_on(Lane::kAiv0), task.kernel_on(Lane::kAiv1));
      });
    }
    if (task_.blocks < 1) propose([](KernelTask& task) { task.blocks = 1; });
    for (std::int64_t cut = std::max<std::int64_t>(task_.blocks, 1) - 1; cut > 0; cut /= 2) {
      propose([=](KernelTask& task) { task.blocks -= cut; });
    }
  }

  void propose_details(bool name_is_used) const {
    for (std::ptrdiff_t edge = 0; edge < std::ssize(task_.after); ++edge) {
      propose([=](KernelTask& task) { task.after.erase(task.after.begin() + edge); });
    }
    if (!task_.name.empty() && !name_is_used) propose([](KernelTask& task) { task.name.clear(); });
    for (std::size_t scalar = 0; scalar < task_.scalars.size(); ++scalar) {
      for (const Scalar simple : {Scalar(0), Scalar(1)}) {
        if (task_.scalars[scalar] == simple) break;
        propose([=](KernelTask& task) { task.scalars[scalar] = simple; });
      }
    }
  }

  void propose_views() const {
    const auto is_sliced = [](const View& view) { return !view.ops.empty(); };
    if (std::ranges::count_if(task_.args, is_sliced) > 1) {
      propose([](KernelTask& task) {
        for (View& view : task.args) view.ops.clear();
      });
    }
    for (std::size_t arg = 0; arg < task_.args.size(); ++arg) {
      const std::vector<ViewOp>& ops = task_.args[arg].ops;
      if (ops.size() > 1) propose([=](KernelTask& task) { task.args[arg].ops.clear(); });
      for (std::ptrdiff_t op = 0; op < std::ssize(ops); ++op) {
        propose(
            [=](KernelTask& task) { task.args[arg].ops.erase(task.args[arg].ops.begin() + op); });
        if (const auto* subscript = std::get_if<Subscript>(&ops[op])) {
          propose_slices(*subscript, arg, op);
        }
      }
    }
  }

 private:
  static std::vector<Slice> simpler_slices(const Slice& slice) {
    if (const auto* index = std::get_if<Index>(&slice)) {
      return index->position == 0 ? std::vector<Slice>{} : std::vector<Slice>{Index{0}};
    }
    const auto& range = std::get<Range>(slice);
    std::vector<Slice> simpler{Range{}, Range{range.start, range.stop},
                               Range{std::nullopt, range.stop, range.step},
                               Range{range.start, std::nullopt, range.step}};
    std::erase(simpler, slice);
    return simpler;
  }

  void propose_slices(const Subscript& subscript, std::size_t arg, std::size_t op) const {
    for (std::size_t axis = 0; axis < subscript.slices.size(); ++axis) {
      for (const Slice& simpler : simpler_slices(subscript.slices[axis])) {
        propose([=](KernelTask& task) {
          std::get<Subscript>(task.args[arg].ops[op]).slices[axis] = simpler;
        });
      }
    }
  }

  void propose(std::function<void(KernelTask&)> change) const {
    edits_.emplace_back([position = position_, change = std::move(change)](Program& program) {
      change(*kernel_tasks(program)[position]);
    });
  }

  const KernelTask& task_;
  std::size_t position_;
  Edits& edits_;
};

}  // namespace

SimplerPrograms::SimplerPrograms(Program program) : program_(std::move(program)) {
  const std::vector<KernelTask*> tasks = kernel_tasks(program_);
  propose_initial_contents(program_, edits_);
  propose_dropping_tasks(tasks.size(), edits_);
  propose_dropping_tensors(program_, edits_);
  for (std::size_t scope = scopes_of(program_).size(); scope-- > 1;) {
    edits_.emplace_back([=](Program& changed) { flatten_scope(changed, scope); });
  }
  std::set<std::string> awaited;
  for (const KernelTask* task : tasks) awaited.insert(task->after.begin(), task->after.end());
  for (std::size_t position = 0; position < tasks.size(); ++position) {
    const TaskSimplifier simplifier(*tasks[position], position, edits_);
    simplifier.propose_kernels();
    simplifier.propose_placement();
    simplifier.propose_details(awaited.contains(tasks[position]->name));
    simplifier.propose_views();
  }
  for (std::size_t position = 0; position < program_.tensors.size(); ++position) {
    propose_simpler_tensor(program_.tensors[position], position, edits_);
  }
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
