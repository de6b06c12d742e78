#pragma once

#include <source_location>
#include <string>
#include <string_view>

#include "runtime/packet/image.h"

namespace lockstep {

// What the user would call a task. It stays on the host: it would make packets depend on paths.
struct TaskLabel {
  std::string_view name;
  // Left out of messages if its line is 0.
  std::source_location site;
};

// `task 3 "softmax" (kernel "exp", attention.cpp:31)`.
[[nodiscard]] std::string describe_task(std::uint32_t number, std::string_view kernels,
                                        const TaskLabel& label);

// The same for a record of an image, which may be a join.
[[nodiscard]] std::string describe_task(const Image& image, std::uint32_t task,
                                        const TaskLabel& label);

}  // namespace lockstep
