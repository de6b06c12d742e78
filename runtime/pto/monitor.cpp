#include "runtime/pto/monitor.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/packet/image.h"

namespace lockstep::pto {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal brings no context.
thread_local Monitor::Slot* this_threads_slot = nullptr;

// The end of a path says the most.
void keep_tail(std::span<char> into, std::string_view text) {
  text.remove_prefix(text.size() - std::min(text.size(), into.size() - 1));
  *std::ranges::copy(text, into.begin()).out = '\0';
}

// The process that wrote it may have gone wild.
std::string_view text_in(std::span<const char> field) {
  return {field.begin(), std::ranges::find(field, '\0')};
}

}  // namespace

std::string describe(const Position& position, std::string_view details) {
  std::string text = fmt::format("task {}", position.task);
  if (position.node != kNoIndex) text += fmt::format(" (graph), node {}", position.node);
  text += fmt::format(" ({})", details);
  if (position.block != kNoIndex) text += fmt::format(", block {}", position.block);
  return text;
}

std::string kernel_details(std::string_view kernel, std::string_view site) {
  return fmt::format("kernel {}, {}", in_quotes(kernel), site);
}

std::string Monitor::Slot::describe() const {
  const Activity doing = activity;
  if (doing == Activity::kKernel) {
    return pto::describe(position, kernel_details(text_in(source), text_in(site)));
  }
  return fmt::format("{} {}",
                     doing == Activity::kLoading ? "a static initialiser of" : "the orchestration",
                     in_quotes(text_in(source)));
}

Monitor::Visit::Visit(Monitor* monitor, Activity activity, std::string_view source,
                      std::string_view site, const Position& position) {
  if (monitor == nullptr) return;
  const auto free = std::ranges::find_if(monitor->slots_, [activity](Slot& slot) {
    Activity none = Activity::kNone;
    return slot.activity.load(std::memory_order_relaxed) == none &&
           slot.activity.compare_exchange_strong(none, activity, std::memory_order_acquire);
  });
  if (free == monitor->slots_.end()) return;
  slot_ = &*free;
  beat();
  slot_->position = position;
  keep_tail(slot_->source, source);
  keep_tail(slot_->site, site);
  outer_ = std::exchange(this_threads_slot, slot_);
}

Monitor::Visit::~Visit() {
  if (slot_ == nullptr) return;
  this_threads_slot = outer_;
  slot_->activity.store(Activity::kNone, std::memory_order_release);
}

void Monitor::blame_this_thread() {
  if (this_threads_slot == nullptr) return;
  std::uint32_t nobody = kNoIndex;
  culprit_.compare_exchange_strong(nobody,
                                   static_cast<std::uint32_t>(this_threads_slot - slots_.data()));
}

void Monitor::note_exception(const Visit& visit, std::string_view text) {
  if (visit.slot_ == nullptr || has_exception_.exchange(true)) return;
  const std::string said = fmt::format("{} threw: {}", visit.slot_->describe(), text);
  keep_tail(exception_, std::string_view(said).substr(0, exception_.size() - 1));
}

std::string Monitor::first_exception() const { return std::string(text_in(exception_)); }

const Monitor::Slot* Monitor::culprit() const {
  const std::uint32_t index = culprit_;
  return index < slots_.size() ? &slots_[index] : nullptr;
}

}  // namespace lockstep::pto
