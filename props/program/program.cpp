#include "props/program/program.h"

#include <limits>
#include <string_view>
#include <unordered_map>

#include "props/program/contents.h"
#include "props/program/walk.h"
#include "runtime/base/error.h"

namespace lockstep::props {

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
  if (std::holds_alternative<Fill>(tensor.contents)) write_contents(tensor, bytes);
  return bytes;
}

std::vector<const Task*> tasks_of(const Body& body) { return steps_of<Task>(body); }
std::vector<Task*> tasks_of(Body& body) { return steps_of<Task>(body); }

std::vector<std::vector<TaskIndex>> after_edges(const Body& body) {
  std::vector<std::vector<TaskIndex>> edges;
  std::unordered_map<std::string_view, TaskIndex> latest;
  for (const Task* task : tasks_of(body)) {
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
