#include "props/oracles/execution.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <tuple>

#include "runtime/packet/task_label.h"

namespace lockstep::props {
namespace {

constexpr std::uint32_t kCoresPerCluster = 3;

std::uint32_t core_of(const BlockEvent& event) { return std::to_underlying(event.core); }

Complaint check_cores_are_exclusive(const Trace& trace) {
  const auto clash = std::ranges::adjacent_find(trace, [](const auto& first, const auto& second) {
    return first.core == second.core && second.start_ns < first.end_ns;
  });
  if (clash == trace.end()) return std::nullopt;
  return fmt::format("core {} runs two kernels at once", core_of(*clash));
}

// `events` are one task's, by block and lane.
Complaint check_placement(const TaskRecord& task, std::span<const BlockEvent> events,
                          const Arch& arch) {
  const std::uint32_t lanes = std::popcount(task.lane_mask());
  if (events.size() != std::uint64_t{task.blocks} * lanes) {
    return fmt::format("ran {} kernels for {} blocks of {} lanes", events.size(), task.blocks,
                       lanes);
  }
  for (std::size_t at = 0; at < events.size(); ++at) {
    const BlockEvent& event = events[at];
    const BlockEvent& first_of_block = events[at - at % lanes];
    const std::uint32_t lane = std::to_underlying(event.lane);
    const bool repeated = at % lanes != 0 && events[at - 1].lane == event.lane;
    if (event.block != at / lanes || repeated || (task.lane_mask() >> lane & 1) == 0) {
      return fmt::format("did not run block {} once on each of its lanes", at / lanes);
    }
    const std::uint32_t cluster = core_of(event) / kCoresPerCluster;
    const std::uint32_t core_lane = core_of(event) % kCoresPerCluster;
    const bool fits =
        lanes == 1 ? (core_lane == 0) == (lane == 0)
                   : core_lane == lane && cluster == core_of(first_of_block) / kCoresPerCluster;
    if (!fits || cluster >= arch.clusters) {
      return fmt::format("ran lane {} of block {} on core {}", lane, event.block, core_of(event));
    }
  }
  return std::nullopt;
}

Complaint check_spread(const TaskRecord& task, std::span<const BlockEvent> events,
                       const Arch& arch) {
  const std::uint32_t lanes = std::popcount(task.lane_mask());
  const bool takes_any_vector_core = lanes == 1 && task.lane_mask() != 1;
  const std::uint32_t places = arch.clusters * (takes_any_vector_core ? 2 : 1);
  std::bitset<std::size_t{kMaxClusters} * kCoresPerCluster> used;
  for (const BlockEvent& event : events) used.set(core_of(event));
  const std::size_t wanted = std::size_t{std::min(task.blocks, places)} * lanes;
  if (used.count() == wanted) return std::nullopt;
  return fmt::format("had the device to itself, and used {} cores, not {}", used.count(), wanted);
}

// Per record, whether every other one is its ancestor or descendant.
std::vector<bool> find_solitary(const Image& image) {
  const std::uint32_t count = size32(image.tasks);
  std::vector<std::uint32_t> first_consumer(count, count);
  // One past the last producer.
  std::vector<std::uint32_t> producers_end(count, 0);
  for (std::uint32_t task = count; task-- > 0;) {
    for (const std::uint32_t producer : image.producers_of(image.tasks[task])) {
      first_consumer[producer] = task;
      producers_end[task] = std::max(producers_end[task], producer + 1);
    }
  }
  // That is so when each earlier record leads on to it, and each later one leads back to it.
  std::vector<bool> solitary(count);
  for (std::uint32_t task = 0, furthest = 0; task < count; ++task) {
    solitary[task] = furthest <= task;
    furthest = std::max(furthest, first_consumer[task]);
  }
  for (std::uint32_t task = count, earliest = count; task-- > 0;) {
    if (earliest <= task) solitary[task] = false;
    earliest = std::min(earliest, producers_end[task]);
  }
  return solitary;
}

}  // namespace

Complaint check_execution(const Image& image, const Trace& trace, const RunSetup& setup) {
  if (Complaint complaint = check_cores_are_exclusive(trace)) return complaint;
  Trace by_task = trace;
  std::ranges::sort(by_task, {}, [](const BlockEvent& event) {
    return std::tuple(event.task, event.block, event.lane);
  });
  const bool lone_scheduler = setup.options.aicpu_threads == 2;
  const std::vector<bool> solitary = lone_scheduler ? find_solitary(image) : std::vector<bool>();
  std::vector<std::uint64_t> ended_ns(image.tasks.size());
  auto next = by_task.begin();
  for (std::uint32_t index = 0; index < image.tasks.size(); ++index) {
    const TaskRecord& task = image.tasks[index];
    const auto first = next;
    while (next != by_task.end() && next->task == index) ++next;
    const std::span<const BlockEvent> events(first, next);

    std::uint64_t ready_ns = 0;
    for (const std::uint32_t producer : image.producers_of(task)) {
      ready_ns = std::max(ready_ns, ended_ns[producer]);
    }
    ended_ns[index] = ready_ns;
    Complaint complaint = check_placement(task, events, *setup.arch);
    for (const BlockEvent& event : events) {
      ended_ns[index] = std::max(ended_ns[index], event.end_ns);
      if (event.start_ns < ready_ns) complaint = "started before its producers had ended";
    }
    if (!complaint && lone_scheduler && solitary[index]) {
      complaint = check_spread(task, events, *setup.arch);
    }
    if (complaint) return fmt::format("{} {}", describe_task(image, index, {}), *complaint);
  }
  return std::nullopt;
}

}  // namespace lockstep::props
