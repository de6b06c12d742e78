#include "props/program/program.h"

#include <cstring>
#include <limits>
#include <string_view>
#include <unordered_map>

#include "runtime/base/error.h"

namespace lockstep::props {
namespace {

template <class MaybeConstScope, class Task>
void collect_tasks(MaybeConstScope& scope, std::vector<Task*>& tasks) {
  for (auto& step : scope.steps) {
    std::visit(Overloaded{[&](Task& task) { tasks.push_back(&task); },
                          [&](MaybeConstScope& inner) { collect_tasks(inner, tasks); }},
               step);
  }
}

}  // namespace

std::uint64_t element_count(const Shape& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) {
      count = std::numeric_limits<std::uint64_t>::max();
    }
  }
  return count;
}

std::uint64_t byte_count(const Tensor& tensor) {
  return element_count(tensor.shape) * element_bytes(tensor.dtype);
}

Bytes initial_bytes(const Tensor& tensor) {
  if (const auto* data = std::get_if<Bytes>(&tensor.contents)) return *data;
  Bytes bytes(byte_count(tensor));
  if (const auto* fill = std::get_if<Fill>(&tensor.contents)) {
    const auto element = encode_element(fill->value, tensor.dtype);
    invariant(element.has_value(), "a fill suits its dtype");
    const std::uint64_t bits = element.value_or(0);
    const std::size_t width = element_bytes(tensor.dtype);
    for (std::size_t at = 0; at < bytes.size(); at += width) std::memcpy(&bytes[at], &bits, width);
  }
  return bytes;
}

std::vector<const KernelTask*> kernel_tasks(const Program& program) {
  std::vector<const KernelTask*> tasks;
  collect_tasks(program.root, tasks);
  return tasks;
}

std::vector<KernelTask*> kernel_tasks(Program& program) {
  std::vector<KernelTask*> tasks;
  collect_tasks(program.root, tasks);
  return tasks;
}

std::vector<std::vector<TaskIndex>> after_edges(const Program& program) {
  std::vector<std::vector<TaskIndex>> edges;
  std::unordered_map<std::string_view, TaskIndex> latest;
  for (const KernelTask* task : kernel_tasks(program)) {
    const auto index = static_cast<TaskIndex>(edges.size());
    std::vector<TaskIndex>& earlier = edges.emplace_back();
    for (const std::string& name : task->after) {
      invariant(latest.contains(name), "`after` names an earlier task");
      earlier.push_back(latest[name]);
    }
    if (!task->name.empty()) latest[task->name] = index;
  }
  return edges;
}

}  // namespace lockstep::props
