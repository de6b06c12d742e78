#include "runtime/packet/task_label.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace lockstep {

void TaskLabels::clear() {
  sites_.clear();
  names_.clear();
  name_text_.clear();
  named_edges.clear();
  loose_tasks.clear();
  element_waits.clear();
}

void TaskLabels::add_name(std::string_view name) {
  name_text_ += name;
  names_.push_back({size(), name_text_.size()});
}

TaskLabel TaskLabels::at(std::uint32_t number) const {
  TaskLabel label{.site = sites_[number]};
  const auto found = std::ranges::lower_bound(names_, number, {}, &Name::number);
  if (found != names_.end() && found->number == number) {
    const std::size_t start = found == names_.begin() ? 0 : std::prev(found)->end;
    label.name = std::string_view(name_text_).substr(start, found->end - start);
  }
  return label;
}

std::string describe_work(TaskKind kind, std::span<const std::string_view> names) {
  std::string joined;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (name->empty() || std::find(names.begin(), name, *name) != name) continue;
    joined += (joined.empty() ? " " : "+") + in_quotes(*name);
  }
  if (kind == TaskKind::kGraph) return "graph" + joined;
  if (kind == TaskKind::kDummy) return "dummy";
  if (kind == TaskKind::kAllocation) return "allocation";
  return joined.empty() ? "" : "kernel" + joined;
}

std::string describe_site(const std::source_location& site) {
  if (site.line() == 0) return "";
  const std::string_view path = site.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), site.line());
}

std::string describe_task(Level level, std::uint32_t number, std::string_view what,
                          const TaskLabel& label) {
  std::string text = fmt::format("{} {}", level == Level::kTask ? "task" : "node", number);
  if (!label.name.empty()) text += " " + in_quotes(label.name);
  std::string details(what);
  if (label.site.line() != 0) details += (details.empty() ? "" : ", ") + describe_site(label.site);
  return details.empty() ? text : fmt::format("{} ({})", text, details);
}

std::string describe_task(const Image& image, std::uint32_t task, const TaskLabels* labels,
                          Level level, std::string_view graph) {
  const TaskRecord& record = image.tasks[task];
  const std::uint32_t number = image.submission_number(task);
  if (record.kind == TaskKind::kJoin)
    return "a join before " + describe_task(level, number, "", {});
  std::array<std::string_view, kLanes> names{graph};
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if (record.kernels[lane] != kNoKernel)
      names[lane] = image.text_of(image.kernels[record.kernels[lane]]);
  }
  return describe_task(level, number, describe_work(record.kind, names),
                       labels != nullptr ? labels->at(number) : TaskLabel());
}

}  // namespace lockstep
