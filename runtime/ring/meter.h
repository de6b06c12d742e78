#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace lockstep {

// The books of one resource of one ring. Positions count all that the run has ever taken of it.
class Meter {
 public:
  // Nothing from `position` on is given back until the scope at `depth` closes.
  struct Pin {
    std::uint64_t position;
    std::uint32_t depth;
  };

  Meter() = default;
  explicit Meter(std::uint64_t capacity) : capacity_(capacity) {}

  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t head() const { return head_; }
  [[nodiscard]] std::uint64_t in_use() const { return head_ - tail(); }
  [[nodiscard]] std::uint64_t peak() const { return peak_; }
  // The least capacity with which no scope would have run out so far.
  [[nodiscard]] std::uint64_t needed() const { return needed_; }
  [[nodiscard]] const std::optional<Pin>& pin() const { return pin_; }

  // False is a proof of deadlock: only the waiting orchestration could close the scope.
  [[nodiscard]] bool can_ever_hold(std::uint64_t amount) const {
    return pinned() + amount <= capacity_;
  }
  [[nodiscard]] bool holds_now(std::uint64_t amount) const {
    return in_use() + amount <= capacity_;
  }

  // The scope at that depth will hold what is taken next, and all behind it, until it closes.
  void pin_for(std::uint32_t depth) {
    if (!pin_) pin_ = {head_, depth};
  }
  // The scopes deeper than this have closed.
  void unpin_beyond(std::uint32_t depth) {
    if (pin_ && pin_->depth > depth) pin_.reset();
  }

  // For a run that has failed, and only measures what it would have needed.
  void count(std::uint64_t amount) {
    needed_ = std::max(needed_, pinned() + amount);
    head_ += amount;
  }
  void take(std::uint64_t amount) {
    count(amount);
    peak_ = std::max(peak_, in_use());
  }
  // Tasks are done with the oldest `amount`, though a scope may still hold it.
  void finish(std::uint64_t amount) { finished_ += amount; }
  // Whether no scope holds the oldest that tasks were not yet done with.
  [[nodiscard]] bool is_next_unpinned() const { return !pin_ || finished_ < pin_->position; }

 private:
  [[nodiscard]] std::uint64_t pinned() const { return pin_ ? head_ - pin_->position : 0; }
  [[nodiscard]] std::uint64_t tail() const { return std::min(finished_, head_ - pinned()); }

  std::uint64_t capacity_ = 0;
  std::uint64_t head_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t peak_ = 0;
  std::uint64_t needed_ = 0;
  std::optional<Pin> pin_;
};

}  // namespace lockstep
