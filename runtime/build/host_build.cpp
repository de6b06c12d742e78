#include "runtime/build/host_build.h"

#include <algorithm>

namespace lockstep {

void HostBuild::clear() {
  image.clear();
  sites_.clear();
  names_.clear();
  name_text_.clear();
}

void HostBuild::add_name(std::string_view name) {
  name_text_ += name;
  names_.push_back({submitted(), name_text_.size()});
}

TaskLabel HostBuild::label(std::uint32_t number) const {
  TaskLabel label{.site = sites_[number]};
  const auto found = std::ranges::lower_bound(names_, number, {}, &Name::number);
  if (found != names_.end() && found->number == number) {
    const std::size_t start = found == names_.begin() ? 0 : std::prev(found)->end;
    label.name = std::string_view(name_text_).substr(start, found->end - start);
  }
  return label;
}

std::string HostBuild::describe(std::uint32_t task) const {
  const Image view = image.view();
  return describe_task(view, task, label(view.submission_number(task)));
}

}  // namespace lockstep
