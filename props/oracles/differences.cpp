#include "props/oracles/differences.h"

#include <fmt/core.h>

#include <algorithm>

#include "arch/arch.h"
#include "props/program/signature.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

template <class Test>
bool any_kernel_task(const Program& program, const Test& test) {
  return std::ranges::any_of(bodies_of(program), [&](const Body* body) {
    return std::ranges::any_of(steps_of<KernelTask>(*body), test);
  });
}

bool has_wide_group(const Program& program) {
  return any_kernel_task(program, [](const KernelTask* task) {
    return task->sync_start && std::ranges::any_of(architectures(), [&](const Arch* arch) {
             return block_count(task->blocks, arch->clusters) >
                    answer(places_for(*task), arch->clusters);
           });
  });
}

bool has_query(const Program& program) {
  const auto is_query = [](const auto& number) { return std::holds_alternative<Query>(number); };
  return any_kernel_task(program, [&](const KernelTask* task) { return is_query(task->blocks); }) ||
         std::ranges::any_of(bodies_of(program),
                             [&](const Body* body) { return any_value(*body, is_query); });
}

constexpr std::array kAllowedDifferences{
    AllowedDifference{
        "wide-sync-start", "has a `sync_start` task with more blocks than some chip has places for",
        "Every block of the group holds a cluster or a vector core at the same time, so a chip "
        "with too few must refuse it.",
        has_wide_group},
    AllowedDifference{
        "core-count-query", "uses `clusters` or `vector_cores` as a block count or a value",
        "a2a3 is one die of 24 clusters, and a5 is two dies of 18. Each cluster has two vector "
        "cores.",
        has_query},
    AllowedDifference{
        "late-element-access",
        "reads an element that an earlier task writes, or sets one that an earlier task uses",
        "A streamed orchestration runs on the device and can wait for the task. A host-built one "
        "ends before any task starts, so it must refuse.",
        nullptr},
    AllowedDifference{"ring-exhaustion",
                      "needs more slots or heap in its open scopes than a ring has",
                      "A streamed orchestration works in fixed device memory, so it must fail with "
                      "`deadlock`. A host-built graph grows with the program.",
                      nullptr},
};
static_assert(kAllowedDifferences[kLateElementAccessRow].name == "late-element-access" &&
              kAllowedDifferences[kRingExhaustionRow].name == "ring-exhaustion");

}  // namespace

std::span<const AllowedDifference> allowed_differences() { return kAllowedDifferences; }

std::optional<std::size_t> find_allowed_difference(const Program& program) {
  for (std::size_t row = 0; row < kAllowedDifferences.size(); ++row) {
    const auto applies = kAllowedDifferences[row].applies;
    if (applies != nullptr && applies(program)) return row;
  }
  return std::nullopt;
}

std::string allowed_differences_markdown() {
  std::string table = "| Difference | The program | Hardware reason |\n| --- | --- | --- |\n";
  for (const AllowedDifference& row : kAllowedDifferences) {
    table += fmt::format("| `{}` | {} | {} |\n", row.name, row.programs, row.hardware_reason);
  }
  return table;
}

}  // namespace lockstep::props
