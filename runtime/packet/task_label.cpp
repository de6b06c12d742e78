#include "runtime/packet/task_label.h"

#include <fmt/core.h>

namespace lockstep {

std::string describe_task(std::uint32_t number, std::string_view kernels, const TaskLabel& label) {
  std::string text = fmt::format("task {}", number);
  if (!label.name.empty()) text += " " + in_quotes(label.name);
  std::string details = kernels.empty() ? "" : fmt::format("kernel {}", kernels);
  if (label.site.line() != 0) {
    const std::string_view path = label.site.file_name();
    details += fmt::format("{}{}:{}", details.empty() ? "" : ", ", path.substr(path.rfind('/') + 1),
                           label.site.line());
  }
  return details.empty() ? text : fmt::format("{} ({})", text, details);
}

std::string describe_task(const Image& image, std::uint32_t task, const TaskLabel& label) {
  const std::uint32_t number = image.submission_number(task);
  if (image.tasks[task].kind == TaskKind::kJoin)
    return fmt::format("a join before task {}", number);
  return describe_task(number, image.kernel_names(image.tasks[task]), label);
}

}  // namespace lockstep
