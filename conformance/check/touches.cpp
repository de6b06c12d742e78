#include "conformance/check/touches.h"

#include <numeric>

#include "runtime/kernel/builtin/kernels.h"

namespace lockstep::conformance {
namespace {

Scalar scalar_of(const FlatGraph& graph, std::uint32_t task, std::uint64_t index) {
  const FlatFrame& frame = graph.frame_of(task);
  const ScalarRecord& scalar = frame.image->scalars_of(*graph.task(task).record)[index];
  return scalar.from_boundary != 0 ? scalar_of(graph, frame.call, scalar.bits) : scalar.value();
}

Runs stamped_elements(const FlatGraph& graph, std::uint32_t task) {
  const TaskRecord& record = *graph.task(task).record;
  const FlatUse use = graph.use(task, 0);
  const std::uint32_t base = scalar_of(graph, task, 0).to<std::uint32_t>().value_or(0);
  Runs stamped;
  for (std::uint32_t block = 0; block < record.blocks; ++block) {
    for (std::uint8_t lane = 0; lane < kLanes; ++lane) {
      if (record.kernels[lane] == kNoKernel) continue;
      const auto element =
          static_cast<std::int64_t>(use.offset + use.view->layout.offset_of(builtin::stamp_position(
                                                     base, block, Lane{lane})));
      append(stamped, {element, element + 1});
    }
  }
  return stamped;
}

}  // namespace

bool runs_builtin(const FlatGraph& graph, const KernelTable& kernels, std::uint32_t task,
                  std::string_view name, void (*function)(const KernelContext&)) {
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    const std::string_view own = graph.kernel_name(task, lane);
    if (!own.empty() && own != name) return false;
  }
  const KernelSpec* kernel = kernels.spec(kernels.find(name));
  const auto* target = kernel != nullptr ? kernel->function.target<decltype(function)>() : nullptr;
  return target != nullptr && *target == function;
}

Touches Touches::declared(const FlatGraph& graph, const KernelTable& kernels) {
  Touches touches(graph);
  graph.for_each_kernel_task([&](std::uint32_t task) {
    for (std::uint32_t arg = 0; arg < graph.task(task).record->arg_count; ++arg) {
      const FlatUse use = graph.use(task, arg);
      if (!graph.tensors()[use.tensor].written || use.view->elements == 0) continue;
      const Touch touch{{task, arg}, use.tensor, use.access};
      if (arg == 0 && use.access == Access::kReadWrite &&
          runs_builtin(graph, kernels, task, "stamp", builtin::stamp)) {
        touches.add(touch, stamped_elements(graph, task));
      } else {
        touches.add(touch);
      }
    }
  });
  return touches;
}

void Touches::add(Touch touch, Runs elements) {
  if (elements.empty()) return;
  touch.exactly = &owned_.emplace_back(std::move(elements));
  list_.push_back(touch);
}

const Runs& Touches::elements_of(const Touch& touch, Runs& storage) const {
  if (touch.exactly != nullptr) return *touch.exactly;
  const FlatUse use = graph_->use(touch.party.task, touch.party.arg);
  storage.clear();
  add_view(storage, *use.view, use.offset);
  normalise(storage);
  return storage;
}

Runs Touches::shared_by(const Touch& left, const Touch& right) const {
  Runs left_storage;
  Runs right_storage;
  return common(elements_of(left, left_storage), elements_of(right, right_storage));
}

ElementStates::ElementStates(const Touches& touches)
    : touches_(touches), tensors_(touches.graph().tensors().size()) {
  for (const Touch& touch : touches.list()) {
    Cells& cells = tensors_[touch.tensor];
    for (const Run& run : touches.elements_of(touch, storage_)) {
      cells.end = std::max(cells.end, run.end);
      if (cells.size == 1) continue;
      if (cells.size != 0 && run.begin % cells.size == 0 && run.end % cells.size == 0) continue;
      cells.size = std::gcd(cells.size, std::gcd(run.begin, run.end));
    }
  }
  std::size_t total = 0;
  for (Cells& cells : tensors_) {
    cells.first = total;
    if (cells.size != 0) total += cells.end / cells.size;
  }
  states_.resize(total);
}

}  // namespace lockstep::conformance
