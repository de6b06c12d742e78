#include "props/oracles/idle_cores.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <bitset>

#include "props/oracles/definitions.h"
#include "runtime/packet/task_label.h"

namespace lockstep::props {
namespace {

// Which tasks of the top level have surely had a slot, given those that have surely completed.
class Windows {
 public:
  Windows(const RunOptions& options, std::span<const ScopeEvent> scopes)
      : options_(options), scopes_(scopes) {}

  // For each task in order, first one and then the other.
  bool admit() {
    for (; !scopes_.empty() && scopes_.front().tasks <= tasks_; scopes_ = scopes_.subspan(1))
      ring_ = std::min(scopes_.front().depth - (scopes_.front().opens ? 0 : 1), kRings - 1);
    ++tasks_;
    is_blocked_ = is_blocked_ || held_[ring_] == options_.rings[ring_].slots;
    return !is_blocked_ || options_.runtime == Runtime::kHostBuilt;
  }
  void note(bool has_completed) {
    if (!has_completed || held_[ring_] != 0) ++held_[ring_];
  }

 private:
  const RunOptions& options_;
  std::span<const ScopeEvent> scopes_;
  std::uint32_t tasks_ = 0;
  std::uint32_t ring_ = 0;
  // From each ring's first unfinished task on.
  std::array<std::uint64_t, kRings> held_{};
  bool is_blocked_ = false;
};

// The device at one moment.
class Snapshot {
 public:
  Snapshot(const Image& image, const Trace& trace, const Arch& arch, const Windows& windows,
           std::uint64_t now_ns)
      : definitions_(image), arch_(arch), windows_(windows) {
    for (const BlockEvent& event : trace) {
      if (event.task >= tasks_.size()) tasks_.resize(event.task + 1);
      Progress& task = tasks_[event.task];
      ++task.kernels;
      if (event.end_ns > now_ns) task.unfinished = true;
      if (event.start_ns > now_ns) {
        task.unstarted.push_back(event.core);
      } else if (event.end_ns > now_ns) {
        busy_.set(std::to_underlying(event.core));
      }
    }
    follow(image, Level::kTask, "");
  }

  [[nodiscard]] Complaint check() const {
    if (group_may_wait_ || busy_.count() >= arch_.clusters || waiting_.empty()) return std::nullopt;
    // The core on which a block runs in the end shows whose pending slot it was in.
    CoreBits slots = ready_kernels_ >= arch_.clusters ? busy_ : CoreBits();
    for (const auto& [label, core] : waiting_) {
      if (!slots[std::to_underlying(core)]) {
        return fmt::format(
            "{} was ready, and waited for a slow kernel while only {} cores were busy", label,
            busy_.count());
      }
      slots.reset(std::to_underlying(core));
    }
    return std::nullopt;
  }

 private:
  using CoreBits = std::bitset<std::size_t{kMaxClusters} * lockstep::kLanes>;

  struct Progress {
    std::uint64_t kernels = 0;
    bool unfinished = false;
    std::vector<CoreId> unstarted;
  };

  // When an await completes does not show in the trace.
  static bool awaits(const Image& image, const TaskRecord& task) {
    return std::ranges::any_of(task.kernels, [&](std::uint16_t kernel) {
      return kernel != kNoKernel && image.text_of(image.kernels[kernel]).ends_with("await");
    });
  }

  // Returns whether the frame has surely completed.
  bool follow(const Image& image, Level level, const std::string& caller, bool is_ready = true) {
    const std::uint32_t first = std::exchange(numbered_, numbered_ + size32(image.tasks));
    if (numbered_ > tasks_.size()) tasks_.resize(numbered_);
    std::vector<bool> completed(image.tasks.size());
    for (std::uint32_t index = 0; index < image.tasks.size(); ++index) {
      const TaskRecord& task = image.tasks[index];
      const bool takes_slot = level == Level::kTask && task.kind != TaskKind::kJoin;
      const bool has_slot = !takes_slot || windows_.admit();
      const bool ready = is_ready && has_slot &&
                         std::ranges::all_of(image.producers_of(task), [&](std::uint32_t producer) {
                           return bool{completed[producer]};
                         });
      const auto label = [&] { return caller + describe_task(image, index, {}, level); };
      const Progress& progress = tasks_[first + index];
      completed[index] = ready && !progress.unfinished && !awaits(image, task);
      // A task behind an await may be ready too, so any that has started counts.
      if (ready || progress.unstarted.size() < progress.kernels) ready_kernels_ += progress.kernels;
      if (ready) {
        for (const CoreId core : progress.unstarted) waiting_.emplace_back(label(), core);
      }
      if (!ready && behind_an_await_) ready_kernels_ += progress.unstarted.size();
      if (!progress.unstarted.empty() && (ready || behind_an_await_)) note_group(task);
      behind_an_await_ = behind_an_await_ || awaits(image, task);
      if (const Image* callee = definitions_.callee_of(image, task)) {
        completed[index] = follow(*callee, Level::kNode, ready ? label() + ": " : "", ready);
      }
      if (takes_slot) windows_.note(completed[index]);
    }
    return is_ready && std::ranges::count(completed, false) == 0;
  }

  // Only the cores that a group would use can keep it waiting.
  void note_group(const TaskRecord& task) {
    if (task.sync_start == 0) return;
    const bool on_any_vector_core = std::has_single_bit(task.lane_mask()) && task.lane_mask() != 1;
    std::uint32_t free_places = 0;
    for (std::uint32_t cluster = 0; cluster < arch_.clusters; ++cluster) {
      std::uint32_t busy_lanes = 0;
      for (std::uint32_t lane = 0; lane < lockstep::kLanes; ++lane)
        busy_lanes |= busy_[cluster * lockstep::kLanes + lane] ? 1U << lane : 0;
      if (on_any_vector_core) {
        free_places += 2 - std::popcount(busy_lanes >> 1);
      } else if ((busy_lanes & task.lane_mask()) == 0) {
        ++free_places;
      }
    }
    if (task.blocks > free_places) group_may_wait_ = true;
  }

  Definitions definitions_;
  const Arch& arch_;
  Windows windows_;
  std::vector<Progress> tasks_;
  CoreBits busy_;
  std::uint32_t numbered_ = 0;
  std::uint64_t ready_kernels_ = 0;
  bool behind_an_await_ = false;
  bool group_may_wait_ = false;
  std::vector<std::pair<std::string, CoreId>> waiting_;
};

}  // namespace

bool has_one_slow_kernel(const RunSetup& setup) {
  const Schedule& schedule = setup.options.schedule;
  return schedule.faults.size() == 1 && schedule.faults[0].kind == KernelFault::Kind::kSlow &&
         (schedule.strategy == Strategy::kTimed || schedule.strategy == Strategy::kRandom) &&
         setup.options.kernel_timeout >= std::chrono::seconds(60);
}

Complaint check_no_idle_core(const Image& image, const Trace& trace, const RunSetup& setup,
                             std::span<const ScopeEvent> scopes) {
  const std::uint64_t halfway_ns = setup.options.kernel_timeout.count() / 2;
  const auto is_slow = [&](const BlockEvent& event) {
    return event.start_ns < halfway_ns && event.end_ns > halfway_ns;
  };
  if (std::ranges::none_of(trace, is_slow)) return std::nullopt;
  return Snapshot(image, trace, *setup.arch, Windows(setup.options, scopes), halfway_ns).check();
}

}  // namespace lockstep::props
