#include "conformance/check/counter_order.h"

#include <algorithm>
#include <ranges>

namespace lockstep::conformance {
namespace {

// Positions, over all the simulations.
constexpr std::uint64_t kMostSteps = std::uint64_t{1} << 24;

template <class Map>
auto entries_at(const Map& map, std::uint32_t position) {
  const auto [first, last] = map.equal_range(position);
  return std::ranges::subrange(first, last);
}

}  // namespace

CounterOrder::CounterOrder(Subject& subject, const FlatGraph& graph, const Observations& seen)
    : subject_(subject), graph_(graph) {
  for (const Observations::Wait& wait : seen.waits) {
    const std::uint32_t task = graph.task_numbered(wait.task);
    if (task >= graph.tasks().size() || wait.arg >= graph.task(task).record->arg_count) continue;
    const FlatUse use = graph.use(task, wait.arg);
    waits_.emplace(graph.task(task).start,
                   Wait{wait.arg, {use.tensor, use.shift + wait.element}, wait.expected});
  }
}

bool CounterOrder::is_awaited(Party party) const {
  return std::ranges::any_of(entries_at(waits_, graph_.task(party.task).start),
                             [&](const auto& entry) { return entry.second.arg == party.arg; }) &&
         graph_.use(party.task, party.arg).access == Access::kRead;
}

void CounterOrder::watch_counters() {
  Questions questions;
  for (const auto& [position, wait] : waits_) questions.counters.push_back(wait.counter);
  std::ranges::sort(questions.counters);
  questions.counters.erase(std::ranges::unique(questions.counters).begin(),
                           questions.counters.end());
  const Observations seen = subject_.watch(&graph_, questions).second;
  for (const Observations::CounterChange& change : seen.changes) {
    first_values_.emplace(change.counter, change.before);
    if (change.after == change.before) continue;
    increments_.emplace(graph_.task(change.task).start,
                        std::pair(change.counter, change.after - change.before));
  }
}

void CounterOrder::switch_to(const Order& order) {
  if (order_ == nullptr) watch_counters();
  order_ = &order;
  known_.clear();
  consumers_.assign(order.size(), {});
  for (std::uint32_t position = 0; position < order_->size(); ++position) {
    for (const std::uint32_t edge : order_->before(position)) consumers_[edge].push_back(position);
  }
}

const std::vector<CounterOrder::Progress>* CounterOrder::progress_without(std::uint32_t task) {
  if (const auto found = known_.find(task); found != known_.end()) return &found->second;
  if (known_.size() >= std::max<std::uint64_t>(16, kMostSteps / order_->size())) return nullptr;

  const std::uint32_t held = graph_.task(task).start;
  std::vector<Progress>& progress = known_[task];
  progress.resize(order_->size());
  std::map<Counter, std::uint32_t> values = first_values_;
  // By counter and expected value: the positions that wait.
  std::multimap<std::pair<Counter, std::uint32_t>, std::uint32_t> waiting;
  // Before a position starts, its producers that have not ended. After, its unmet waits.
  std::vector<std::uint32_t> lacking(order_->size());
  std::vector<std::uint32_t> ready;
  for (std::uint32_t position = order_->size(); position-- > 0;) {
    lacking[position] = size32(order_->before(position));
    if (lacking[position] == 0) ready.push_back(position);
  }
  const auto release = [&](std::uint32_t position) {
    if (--lacking[position] == 0) ready.push_back(position);
  };
  while (!ready.empty()) {
    const std::uint32_t position = ready.back();
    ready.pop_back();
    if (position == held) continue;
    if (progress[position] == Progress::kStarted) {
      progress[position] = Progress::kEnded;
      std::ranges::for_each(consumers_[position], release);
      continue;
    }
    progress[position] = Progress::kStarted;
    lacking[position] = 1;
    for (const auto& [at, increment] : entries_at(increments_, position)) {
      const auto& [counter, amount] = increment;
      const auto last = waiting.upper_bound({counter, values[counter] += amount});
      for (auto met = waiting.lower_bound({counter, 0}); met != last; met = waiting.erase(met))
        release(met->second);
    }
    for (const auto& [at, wait] : entries_at(waits_, position)) {
      if (values[wait.counter] >= wait.expected) continue;
      ++lacking[position];
      waiting.emplace(std::pair(wait.counter, wait.expected), position);
    }
    release(position);
  }
  return &progress;
}

std::optional<bool> CounterOrder::orders(const Order& order, Party earlier, Party later) {
  if (waits_.empty()) return false;
  if (order_ != &order) switch_to(order);
  for (const auto& [first, second] : {std::pair(earlier, later), std::pair(later, earlier)}) {
    const std::vector<Progress>* progress = progress_without(first.task);
    if (progress == nullptr) return std::nullopt;
    const Progress reached = (*progress)[graph_.task(second.task).start];
    if (reached < (is_awaited(second) ? Progress::kEnded : Progress::kStarted)) return true;
  }
  return false;
}

}  // namespace lockstep::conformance
