#include "conformance/check/crew.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/packet/task_shape.h"
#include "runtime/schedule/copy_engine.h"

namespace lockstep::conformance {
namespace {

// Unwinds a kernel whose peers will never come.
struct Abandoned {};

}  // namespace

bool Launch::waits_for_peers() const {
  return std::ranges::any_of(kernels, [](const KernelSpec* kernel) {
    return kernel != nullptr && kernel->waits_for_peers;
  });
}

Lane Launch::lane_of(std::uint32_t member) const {
  std::uint32_t mask = call.lane_mask;
  for (std::uint32_t skipped = member % lanes(); skipped > 0; --skipped) mask &= mask - 1;
  return static_cast<Lane>(std::countr_zero(mask));
}

class Crew::Member final : private CoreServices {
 public:
  explicit Member(Crew& crew) : crew_(crew) {}

  void start(std::uint32_t number) {
    number_ = number;
    conditions_ = 0;
    waiting_at = Barrier::kNone;
    finished = false;
    on_fiber_ = false;
  }

  // Until the kernel returns or waits.
  void go_on() {
    const Launch& launch = *crew_.launch_;
    if (!launch.kernels[std::to_underlying(launch.lane_of(number_))]->waits_for_peers) {
      call_kernel();
      finished = true;
      return;
    }
    if (fiber_ == nullptr) fiber_ = std::make_unique<Fiber>([this] { call_kernel(); });
    on_fiber_ = true;
    finished = fiber_->resume();
  }

  [[nodiscard]] bool is_stopped_midway() const { return on_fiber_ && !finished; }

  Barrier waiting_at = Barrier::kNone;
  bool finished = false;

 private:
  void call_kernel() noexcept {
    const Launch& launch = *crew_.launch_;
    KernelCall call = launch.call;
    call.lane = launch.lane_of(number_);
    const std::uint32_t block = number_ / launch.lanes();
    const std::uint32_t per_cluster = blocks_per_cluster(shape_of(call.lane_mask));
    const std::uint32_t lane = per_cluster == 1 ? std::to_underlying(call.lane) : 1 + block % 2;
    const CoreId core{block / per_cluster % launch.clusters * kLanes + lane};
    const KernelSpec& kernel = *launch.kernels[std::to_underlying(call.lane)];
    try {
      const KernelContext context(call, crew_.buffers_, block, core, *this);
      if (*launch.wrapper)
        (*launch.wrapper)(launch.task, kernel, context);
      else
        kernel.function(context);
    } catch (...) {
      if (crew_.outcome_.failure) return;
      crew_.outcome_.failure = std::current_exception();
      crew_.outcome_.failed_member = number_;
    }
  }

  void wait_at(Barrier barrier) override {
    if (!on_fiber_) {
      throw KernelError(ErrorCode::kInvalidProgram,
                        "it waits at a barrier, so it must be registered with waits_for_peers");
    }
    if (!crew_.outcome_.failure) {
      waiting_at = barrier;
      fiber_->suspend();
    }
    if (crew_.outcome_.failure) throw Abandoned();
  }

  void count_condition() {
    if (conditions_++ < kMaxConditionsPerBlock) return;
    throw KernelError(ErrorCode::kInvalidProgram,
                      fmt::format("it sets over {} completion conditions; divide them among blocks",
                                  kMaxConditionsPerBlock));
  }
  void defer_until_counter(std::uint32_t* counter, std::uint32_t expected) override {
    count_condition();
    crew_.outcome_.waits.push_back({counter, expected});
  }
  void defer_until_copied(const ElementCopy& copy) override {
    count_condition();
    crew_.copies_.push_back(copy);
  }

  Crew& crew_;
  std::uint32_t number_ = 0;
  std::uint32_t conditions_ = 0;
  bool on_fiber_ = false;
  std::unique_ptr<Fiber> fiber_;
};

Crew::Crew() { members_.push_back(std::make_unique<Member>(*this)); }
Crew::~Crew() = default;

void Crew::begin(const Launch& launch, std::byte* const* buffers) {
  launch_ = &launch;
  buffers_ = buffers;
  outcome_ = {};
  copies_.clear();
}

Crew::Outcome Crew::finish() {
  if (!outcome_.failure) std::ranges::for_each(copies_, CopyEngine::perform);
  return std::move(outcome_);
}

Crew::Outcome Crew::run_some(const Launch& launch, std::byte* const* buffers, std::uint32_t last,
                             std::uint32_t step) {
  begin(launch, buffers);
  for (std::uint32_t behind = 0; behind <= last && !outcome_.failure; behind += step) {
    members_[0]->start(last - behind);
    members_[0]->go_on();
  }
  return finish();
}

Crew::Outcome Crew::run_all(const Launch& launch, std::byte* const* buffers, bool backwards) {
  begin(launch, buffers);
  const std::uint32_t members = launch.members();
  const bool all_at_once = launch.call.sync_start && launch.waits_for_peers();
  const std::uint32_t together = all_at_once ? members : launch.lanes();
  for (std::uint32_t done = 0; done < members && !outcome_.failure; done += together)
    run_together(backwards ? members - together - done : done, together, backwards);
  return finish();
}

void Crew::run_together(std::uint32_t first, std::uint32_t count, bool backwards) {
  while (members_.size() < count) members_.push_back(std::make_unique<Member>(*this));
  for (std::uint32_t index = 0; index < count; ++index) members_[index]->start(first + index);
  do {
    for (std::uint32_t turn = 0; turn < count && !outcome_.failure; ++turn) {
      Member& member = *members_[backwards ? count - 1 - turn : turn];
      if (!member.finished && member.waiting_at == Barrier::kNone) member.go_on();
    }
  } while (!outcome_.failure && release_barriers(count));

  for (std::uint32_t index = 0; index < count; ++index) {
    if (!members_[index]->is_stopped_midway()) continue;
    if (!outcome_.failure) {
      outcome_.failed_member = first + index;
      outcome_.failure = std::make_exception_ptr(KernelError(
          ErrorCode::kDeadlock, "it waits at a barrier that another block or lane never reaches"));
    }
    members_[index]->go_on();
  }
}

bool Crew::release_barriers(std::uint32_t count) {
  const auto release = [this](std::uint32_t first, std::uint32_t size, Barrier barrier) {
    const std::span group = std::span(members_).subspan(first, size);
    if (!std::ranges::all_of(group, [&](const auto& own) { return own->waiting_at == barrier; }))
      return false;
    for (const auto& member : group) member->waiting_at = Barrier::kNone;
    return true;
  };
  bool released = release(0, count, Barrier::kTask);
  for (std::uint32_t first = 0; first < count; first += launch_->lanes())
    released |= release(first, launch_->lanes(), Barrier::kCluster);
  return released;
}

}  // namespace lockstep::conformance
