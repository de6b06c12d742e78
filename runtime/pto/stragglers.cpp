#include "runtime/pto/stragglers.h"

#include <algorithm>
#include <bit>

#include "runtime/build/launch_rules.h"
#include "runtime/packet/task_shape.h"

namespace lockstep::pto {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough that a kernel which is merely computing seldom meets it.
constexpr std::chrono::milliseconds kPatience{500};
constexpr std::chrono::milliseconds kLookInterval{50};
// Both, for a kernel that is known to spin.
constexpr std::chrono::milliseconds kBrief{1};
// A block that returns this soon after the others were started was waiting for them.
constexpr std::chrono::milliseconds kPrompt{200};

}  // namespace

Stragglers::Watch::Watch(Stragglers& owner, const TaskFrame& frame, std::uint32_t block,
                         std::uint32_t lanes, LoadedKernel& kernel)
    : owner_(owner), frame_(frame), kernel_(kernel) {
  const std::scoped_lock lock(owner.mutex_);
  if (!owner.watcher_.joinable()) owner.watcher_ = std::thread([&owner] { owner.watch_over(); });
  const auto [task, is_new] = owner.tasks_.try_emplace(frame.position);
  Progress& progress = task->second;
  // A checker may run part of a task, and then all of it again.
  if (is_new || progress.turns[block * kLanes + std::countr_zero(lanes)] == Turn::kTaken) {
    progress = {std::vector(std::size_t{frame.blocks} * kLanes, Turn::kToCome),
                std::size_t{frame.blocks} * std::popcount(frame.lane_mask)};
  }
  all_lanes(lanes, [&](std::uint8_t lane) {
    const Turn turn = std::exchange(progress.turns[block * kLanes + lane], Turn::kTaken);
    was_run_ = turn == Turn::kTakenEarly;
    --progress.undispatched;
    return true;
  });
  if (progress.undispatched == 0) {
    owner.tasks_.erase(task);
  } else if (!was_run_) {
    owner.watches_.push_back(this);
    if (kernel.spins || owner.hurried_) owner.wake_.notify_one();
  }
}

void Stragglers::Watch::stop() {
  const std::scoped_lock lock(owner_.mutex_);
  std::erase(owner_.watches_, this);
}

void Stragglers::Watch::finish(const KernelContext& context) {
  stop();
  if (help_ == nullptr) return;
  if (Clock::now() - since_ < kPrompt) kernel_.spins = true;
  help_->batch.reset();
  for (const Block& block : help_->blocks) block.hand_over(context);
}

Stragglers::~Stragglers() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (watcher_.joinable()) watcher_.join();
}

void Stragglers::begin_run() {
  const std::scoped_lock lock(mutex_);
  tasks_.clear();
  hurried_ = false;
}

void Stragglers::hurry(bool hurried) {
  const std::scoped_lock lock(mutex_);
  hurried_ = hurried;
  wake_.notify_one();
}

void Stragglers::watch_over() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    std::chrono::milliseconds interval = kLookInterval;
    std::erase_if(watches_, [&](Watch* watch) {
      const bool brief = hurried_ || watch->kernel_.spins;
      if (brief) interval = kBrief;
      if (Clock::now() - watch->since_ < (brief ? kBrief : kPatience)) return false;
      help(*watch);
      return true;
    });
    wake_.wait_for(lock, interval);
  }
}

void Stragglers::help(Watch& watch) try {
  const TaskFrame& frame = watch.frame_;
  const auto task = tasks_.find(frame.position);
  if (task == tasks_.end()) return;
  // No more than the chip would run at once.
  const std::uint32_t places =
      setting_.arch->clusters * blocks_per_cluster(shape_of(frame.lane_mask));
  auto help = std::make_unique<Watch::Help>();
  std::vector<Turn*> turns;
  for (std::uint32_t block = 0; block < frame.blocks && help->pipes.size() < places; ++block) {
    Pipes* pipes = nullptr;
    all_lanes(frame.lane_mask, [&](std::uint8_t lane) {
      Turn& turn = task->second.turns[block * kLanes + lane];
      if (turn != Turn::kToCome) return true;
      if (pipes == nullptr) pipes = &help->pipes.emplace_back();
      help->blocks.emplace_back(setting_, frame, block, Lane{lane}, *pipes);
      turns.push_back(&turn);
      return true;
    });
  }
  help->batch.emplace(pool_, turns.size(),
                      [&blocks = help->blocks](std::size_t index) { blocks[index].run(); });
  for (Turn* turn : turns) *turn = Turn::kTakenEarly;
  watch.help_ = std::move(help);
  watch.since_ = Clock::now();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // With no memory or threads to spare, the blocks run in their turn, or the kernel times out.
}

}  // namespace lockstep::pto
