#include "props/oracles/execution.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <numeric>

#include "props/oracles/definitions.h"
#include "runtime/packet/task_label.h"

namespace lockstep::props {
namespace {

constexpr std::uint32_t kCoresPerCluster = 3;

// An event, and when its core ended the one before.
struct Run : BlockEvent {
  std::uint64_t core_free_ns;
};

std::uint32_t core_of(const BlockEvent& event) { return std::to_underlying(event.core); }

std::size_t count_cores(std::span<const Run> runs) {
  std::bitset<std::size_t{kMaxClusters} * kCoresPerCluster> used;
  for (const Run& run : runs) used.set(core_of(run));
  return used.count();
}

Complaint check_cores_are_exclusive(const Trace& trace) {
  const auto clash = std::ranges::adjacent_find(trace, [](const auto& first, const auto& second) {
    return first.core == second.core && second.start_ns < first.end_ns;
  });
  if (clash == trace.end()) return std::nullopt;
  return fmt::format("core {} runs two kernels at once", core_of(*clash));
}

// `events` are one task's, by block and lane.
Complaint check_placement(const TaskRecord& task, std::span<const Run> events, const Arch& arch) {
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

Complaint check_spread(const TaskRecord& task, std::span<const Run> events, const Arch& arch) {
  const std::uint32_t lanes = std::popcount(task.lane_mask());
  const bool takes_any_vector_core = lanes == 1 && task.lane_mask() != 1;
  const std::uint32_t places = arch.clusters * (takes_any_vector_core ? 2 : 1);
  const std::size_t used = count_cores(events);
  const std::size_t wanted = std::size_t{std::min(task.blocks, places)} * lanes;
  if (used == wanted) return std::nullopt;
  return fmt::format("had the device to itself, and used {} cores, not {}", used, wanted);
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

Complaint check_group(std::span<const Run> runs) {
  if (count_cores(runs) != runs.size()) return "is a sync_start group, and used a core twice";
  if (std::ranges::min(runs, {}, &Run::start_ns).start_ns >=
      std::ranges::max(runs, {}, &Run::core_free_ns).core_free_ns) {
    return std::nullopt;
  }
  return "is a sync_start group, and started before all of its cores were free";
}

// Stable. Returns where the runs of each key end, up to the greatest.
template <class KeyOf>
std::vector<std::uint32_t> sort_by_counting(std::span<const Run> runs, std::span<Run> sorted,
                                            const KeyOf& key_of) {
  std::size_t keys = 0;
  for (const Run& run : runs) keys = std::max(keys, key_of(run) + 1);
  std::vector<std::uint32_t> places(keys);
  for (const Run& run : runs) ++places[key_of(run)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  for (const Run& run : runs) sorted[places[key_of(run)]++] = run;
  return places;
}

// Follows the image's tasks, and those of each call, in the trace's numbering.
class Audit {
 public:
  Audit(const Image& image, const Trace& trace, const Arch& arch)
      : definitions_(image), arch_(arch) {
    runs_.reserve(trace.size());
    for (const BlockEvent& event : trace) {
      const bool follows = !runs_.empty() && runs_.back().core == event.core;
      runs_.push_back({event, follows ? runs_.back().end_ns : 0});
    }
    // No task has more blocks than there are runs, and a number beyond that is complained of later.
    std::vector<Run> by_block(runs_.size());
    sort_by_counting(runs_, by_block, [most = size32(runs_)](const Run& run) {
      return std::size_t{std::min(run.block, most)} * kCoresPerCluster +
             std::to_underlying(run.lane);
    });
    task_ends_ =
        sort_by_counting(by_block, runs_, [](const Run& run) { return std::size_t{run.task}; });
  }

  // `time_ns` comes in as when the frame may start, and leaves as when it has ended. `alone` says
  // that it has the device and a lone scheduler to itself.
  Complaint check_frame(const Image& image, Level level, bool alone, std::uint64_t& time_ns) {
    const std::uint32_t first = std::exchange(numbered_, numbered_ + size32(image.tasks));
    const std::vector<bool> solitary = alone ? find_solitary(image) : std::vector<bool>();
    std::vector<std::uint64_t> ended_ns(image.tasks.size(), time_ns);
    for (std::uint32_t index = 0; index < image.tasks.size(); ++index) {
      const TaskRecord& task = image.tasks[index];
      std::uint64_t& end_ns = ended_ns[index];
      for (const std::uint32_t producer : image.producers_of(task)) {
        end_ns = std::max(end_ns, ended_ns[producer]);
      }
      const bool is_alone = alone && solitary[index];
      Complaint complaint = check_task(task, runs_of(first + index), is_alone, end_ns);
      if (const Image* callee = definitions_.callee_of(image, task);
          callee != nullptr && !complaint) {
        complaint = check_frame(*callee, Level::kNode, is_alone, end_ns);
      }
      if (complaint)
        return fmt::format("{} {}", describe_task(image, index, {}, level), *complaint);
      time_ns = std::max(time_ns, end_ns);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_strays() const { return !runs_.empty() && runs_.back().task >= numbered_; }

 private:
  [[nodiscard]] std::span<const Run> runs_of(std::uint32_t task) const {
    if (task >= task_ends_.size()) return {};
    return std::span(runs_).first(task_ends_[task]).subspan(task == 0 ? 0 : task_ends_[task - 1]);
  }

  Complaint check_task(const TaskRecord& task, std::span<const Run> runs, bool alone,
                       std::uint64_t& time_ns) const {
    if (runs.empty() && (task.lane_mask() == 0 || task.predicate != Comparison::kAlways)) {
      return std::nullopt;
    }
    const std::uint64_t ready_ns = time_ns;
    for (const Run& run : runs) {
      time_ns = std::max(time_ns, run.end_ns);
      if (run.start_ns < ready_ns) return "started before its producers had ended";
    }
    Complaint complaint = check_placement(task, runs, arch_);
    if (!complaint && task.sync_start != 0 && task.blocks > 1) complaint = check_group(runs);
    if (!complaint && alone) complaint = check_spread(task, runs, arch_);
    return complaint;
  }

  Definitions definitions_;
  const Arch& arch_;
  std::vector<Run> runs_;  // By task, block and lane.
  std::vector<std::uint32_t> task_ends_;
  std::uint32_t numbered_ = 0;
};

}  // namespace

Complaint check_execution(const Image& image, const Trace& trace, const RunSetup& setup) {
  if (Complaint complaint = check_cores_are_exclusive(trace)) return complaint;
  Audit audit(image, trace, *setup.arch);
  std::uint64_t time_ns = 0;
  const bool lone_scheduler = setup.options.aicpu_threads == 2;
  Complaint complaint = audit.check_frame(image, Level::kTask, lone_scheduler, time_ns);
  if (!complaint && audit.has_strays()) return "a kernel ran for a task that does not exist";
  return complaint;
}

}  // namespace lockstep::props
