#include "props/reference/conflicts.h"

#include "props/program/signature.h"
#include "props/reference/selection.h"

namespace lockstep::props {
namespace {

struct Touch {
  std::size_t task;
  bool writes;
  BitSet elements;
};

std::vector<BitSet> direct_conflicts(const Program& program) {
  const std::vector<const KernelTask*> tasks = kernel_tasks(program);
  const std::vector<std::vector<TaskIndex>> after = after_edges(program);
  std::vector<std::vector<Touch>> touches_by_tensor(program.tensors.size());
  std::vector<BitSet> direct(tasks.size());
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    for (const TaskIndex earlier : after[task]) direct[task].insert(std::to_underlying(earlier));
    const Signature* signature = signature_of(*tasks[task]);
    invariant(signature != nullptr, "the program is valid");
    for (std::size_t arg = 0; arg < signature->arg_count; ++arg) {
      const View& view = tasks[task]->args[arg];
      Touch touch{task, writes(signature->accesses[arg])};
      for (const Element element : select_sound(program, view).elements) {
        touch.elements.insert(element);
      }
      std::vector<Touch>& touches = touches_by_tensor[std::to_underlying(view.tensor)];
      for (const Touch& earlier : touches) {
        if (earlier.task != task && (earlier.writes || touch.writes) &&
            earlier.elements.intersects(touch.elements)) {
          direct[task].insert(earlier.task);
        }
      }
      touches.push_back(std::move(touch));
    }
  }
  return direct;
}

}  // namespace

Conflicts find_conflicts(const Program& program) {
  Conflicts conflicts{.direct = direct_conflicts(program)};
  for (const BitSet& direct : conflicts.direct) {
    BitSet ancestors = direct;
    for (std::size_t earlier = 0; earlier < conflicts.closure.size(); ++earlier) {
      if (direct.contains(earlier)) ancestors.insert_all(conflicts.closure[earlier]);
    }
    conflicts.closure.push_back(std::move(ancestors));
  }
  return conflicts;
}

}  // namespace lockstep::props
