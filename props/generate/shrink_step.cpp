#include "props/generate/shrink_step.h"

#include <algorithm>

#include "props/program/signature.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

using StepEdits = std::vector<StepEdit>;

template <class Kind, class Change>
void propose(StepEdits& edits, Change change) {
  edits.emplace_back([change](Step& step) { change(*step_as<Kind>(step)); });
}

void propose_kernels(const KernelTask& original, StepEdits& edits) {
  const Signature* signature = signature_of(original);
  if (signature == nullptr || original.args.size() != signature->arg_count) return;
  const std::size_t target = writes(signature->accesses[0]) ? 0 : original.args.size() - 1;
  if (signature->kernel != Kernel::kFill) {
    propose<KernelTask>(edits, [=](KernelTask& task) {
      task.kernels = {"", "fill"};
      task.args = {View(task.args[target])};
      task.scalars = {Scalar(1)};
    });
  }
  for (std::size_t source = 0; original.args.size() == 3 && source < 2; ++source) {
    propose<KernelTask>(edits, [=](KernelTask& task) {
      task.kernels = {"", "copy"};
      task.args.erase(task.args.begin() + (source == 0 ? 1 : 0));
    });
  }
}

void propose_placement(const KernelTask& original, StepEdits& edits) {
  for (const Lane lane : kLanes) {
    if (lane_count(original) > 1 && !original.kernel_on(lane).empty()) {
      propose<KernelTask>(edits, [=](KernelTask& task) { task.kernel_on(lane).clear(); });
    }
  }
  if (lane_count(original) == 1 && !original.kernel_on(Lane::kAiv1).empty()) {
    propose<KernelTask>(edits, [](KernelTask& task) {
      std::swap(task.kernel_on(Lane::kAiv0), task.kernel_on(Lane::kAiv1));
    });
  }
  const auto* count = std::get_if<std::int64_t>(&original.blocks);
  if (count == nullptr || *count < 1) {
    propose<KernelTask>(edits, [](KernelTask& task) { task.blocks = 1; });
  } else {
    for (std::int64_t cut = *count - 1; cut > 0; cut /= 2) {
      propose<KernelTask>(edits, [fewer = *count - cut](KernelTask& task) { task.blocks = fewer; });
    }
  }
  if (original.sync_start) {
    propose<KernelTask>(edits, [](KernelTask& task) { task.sync_start = false; });
  }
  if (original.early_dispatch) {
    propose<KernelTask>(edits, [](KernelTask& task) { task.early_dispatch = false; });
  }
  if (original.predicate) propose<KernelTask>(edits, [](KernelTask& task) { task.predicate = {}; });
}

void propose_fewer_tags(const DummyTask& original, StepEdits& edits) {
  for (std::uint32_t arg = 0; arg < original.args.size(); ++arg) {
    propose<DummyTask>(edits, [=](DummyTask& task) {
      task.args.erase(task.args.begin() + arg);
      if (arg < task.inputs) --task.inputs;
    });
  }
}

void propose_order(const Task& original, const std::set<std::string>& awaited, StepEdits& edits) {
  for (std::ptrdiff_t mark = 0; mark < std::ssize(original.no_dep); ++mark) {
    propose<Task>(edits, [=](Task& task) { task.no_dep.erase(task.no_dep.begin() + mark); });
  }
  for (std::ptrdiff_t edge = 0; edge < std::ssize(original.after); ++edge) {
    propose<Task>(edits, [=](Task& task) { task.after.erase(task.after.begin() + edge); });
  }
  if (!original.name.empty() && !awaited.contains(original.name)) {
    propose<Task>(edits, [](Task& task) { task.name.clear(); });
  }
}

std::vector<Value*> values_of(Step& step) {
  std::vector<Value*> values;
  for_each_value(step, [&](Value& value) { values.push_back(&value); });
  return values;
}

std::vector<View*> views_of(Step& step) {
  std::vector<View*> views;
  for_each_view(step, [&](View& view) { views.push_back(&view); });
  return views;
}

void propose_values(const std::vector<Value*>& values, StepEdits& edits) {
  for (std::size_t position = 0; position < values.size(); ++position) {
    for (const Scalar simple : {Scalar(0), Scalar(1)}) {
      if (*values[position] == Value(simple)) break;
      edits.emplace_back([=](Step& step) { *values_of(step)[position] = simple; });
    }
  }
}

std::vector<Slice> simpler_slices(const Slice& slice) {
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

void propose_ops(const std::vector<ViewOp>& original, std::size_t view, StepEdits& edits) {
  const auto propose_change = [&](auto change) {
    edits.emplace_back([=](Step& step) { change(views_of(step)[view]->ops); });
  };
  if (original.size() > 1) propose_change([](std::vector<ViewOp>& ops) { ops.clear(); });
  for (std::ptrdiff_t op = 0; op < std::ssize(original); ++op) {
    propose_change([=](std::vector<ViewOp>& ops) { ops.erase(ops.begin() + op); });
    const auto* subscript = std::get_if<Subscript>(&original[op]);
    for (std::size_t axis = 0; subscript != nullptr && axis < subscript->slices.size(); ++axis) {
      for (const Slice& simpler : simpler_slices(subscript->slices[axis])) {
        propose_change(
            [=](std::vector<ViewOp>& ops) { std::get<Subscript>(ops[op]).slices[axis] = simpler; });
      }
    }
  }
}

void propose_views(const std::vector<View*>& views, StepEdits& edits) {
  if (std::ranges::count_if(views, [](const View* view) { return !view->ops.empty(); }) > 1) {
    edits.emplace_back(
        [](Step& step) { for_each_view(step, [](View& view) { view.ops.clear(); }); });
  }
  for (std::size_t view = 0; view < views.size(); ++view)
    propose_ops(views[view]->ops, view, edits);
}

}  // namespace

std::vector<StepEdit> simpler_steps(Step step, const std::set<std::string>& awaited) {
  StepEdits edits;
  if (const auto* task = std::get_if<KernelTask>(&step)) {
    propose_kernels(*task, edits);
    propose_placement(*task, edits);
  }
  if (const auto* task = std::get_if<DummyTask>(&step)) propose_fewer_tags(*task, edits);
  if (const Task* task = step_as<Task>(step)) propose_order(*task, awaited, edits);
  propose_values(values_of(step), edits);
  propose_views(views_of(step), edits);
  return edits;
}

}  // namespace lockstep::props
