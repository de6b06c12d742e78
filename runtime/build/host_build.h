#pragma once

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/packet/image.h"
#include "runtime/packet/task_label.h"

namespace lockstep {

// The result of running an orchestration: its image, and a label for each submitted task.
class HostBuild {
 public:
  OwnedImage image;

  void clear();
  void add_label(const TaskLabel& label) {
    if (!label.name.empty()) add_name(label.name);
    sites_.push_back(label.site);
  }

  // Joins are not counted.
  [[nodiscard]] std::uint32_t submitted() const { return size32(sites_); }
  // By submission number. The name is valid until the build changes.
  [[nodiscard]] TaskLabel label(std::uint32_t number) const;
  // For a message, by index in the image.
  [[nodiscard]] std::string describe(std::uint32_t task) const;

 private:
  struct Name {
    std::uint32_t number;
    std::size_t end;
  };

  void add_name(std::string_view name);

  std::vector<std::source_location> sites_;
  std::vector<Name> names_;
  std::string name_text_;
};

}  // namespace lockstep
