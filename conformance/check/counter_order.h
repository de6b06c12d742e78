// The order that waits for counters add to a graph's edges.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "conformance/check/order.h"
#include "conformance/check/subject.h"

namespace lockstep::conformance {

// One task comes before another if, with the first held back and everything else run, the second
// still cannot start. That covers waits for some of many signals, and signals that follow waits.
class CounterOrder {
 public:
  // All must outlive it. It watches one more run when it is first asked.
  CounterOrder(Subject& subject, const FlatGraph& graph, const Observations& seen);

  [[nodiscard]] bool has_waits() const { return !waits_.empty(); }
  // Whether the argument is an input that the task waits on.
  [[nodiscard]] bool is_awaited(Party party) const;
  // Whether either must end before the other starts. A party that waits on its argument counts from
  // its end. Empty once the answers have cost too much.
  [[nodiscard]] std::optional<bool> orders(const Order& order, Party earlier, Party later);

 private:
  struct Wait {
    std::uint32_t arg;
    Counter counter;
    std::uint32_t expected;
  };
  enum class Progress : std::uint8_t { kBlocked, kStarted, kEnded };

  void watch_counters();
  void switch_to(const Order& order);
  [[nodiscard]] const std::vector<Progress>* progress_without(std::uint32_t task);

  Subject& subject_;
  const FlatGraph& graph_;
  // That of the latest question, which `consumers_` and `known_` are for.
  const Order* order_ = nullptr;
  // Both by position.
  std::multimap<std::uint32_t, Wait> waits_;
  std::multimap<std::uint32_t, std::pair<Counter, std::uint32_t>> increments_;
  std::map<Counter, std::uint32_t> first_values_;
  std::vector<std::vector<std::uint32_t>> consumers_;
  std::map<std::uint32_t, std::vector<Progress>> known_;
};

}  // namespace lockstep::conformance
