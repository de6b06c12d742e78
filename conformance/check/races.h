// Conflicts between tasks that neither edges nor counters order.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "conformance/check/conflicts.h"
#include "conformance/check/counter_order.h"

namespace lockstep::conformance {

// The first of the pairs of tasks that have one cause.
struct Race {
  Party earlier;
  Party later;
  std::uint32_t tensor;
  Runs elements;
  std::uint64_t count = 0;
};

// It borrows what it is given, and may run the program again. No pair of tasks is given twice, so
// each question leaves out the answers to those before it.
class Races {
 public:
  // Of a run that failed, only the tasks that ran are judged.
  Races(Subject& subject, const FlatGraph& graph, const Observations& seen, bool finished,
        Findings& findings);

  // By the build's own edges, or by others.
  [[nodiscard]] std::vector<Race> find() { return find(order_); }
  [[nodiscard]] std::vector<Race> find(const Order& order);
  // Unordered tasks that write one cache line, each with the elements in those lines.
  [[nodiscard]] std::vector<Race> find_shared_lines();

 private:
  void add(Party one, Party other, std::uint32_t tensor, const std::function<Runs()>& elements);
  [[nodiscard]] std::vector<Race> take();
  // Leaves out the conflicts that counters order.
  [[nodiscard]] std::vector<Conflict> unordered(const Touches& touches, const Order& order);
  void add_conflicts(const Touches& touches, const Order& order);

  // For loose declarations.
  [[nodiscard]] std::vector<bool> tensors_in_conflict(const Touches& touches,
                                                      const Order& order) const;
  [[nodiscard]] Touches real_writes(const std::vector<bool>& tensors);
  [[nodiscard]] Questions suspect_readers(const std::vector<bool>& tensors, const Touches& written,
                                          const Order& order);
  void add_real_races(const Order& order);

  Subject& subject_;
  const FlatGraph& graph_;
  Findings& findings_;
  bool loose_;
  Order order_;
  CounterOrder counters_;
  Touches all_declared_;
  // Without the waits for counters; and those waits, with the plain writes of the counters.
  Touches declared_;
  Touches awaited_;
  // By cause.
  std::map<std::string, Race> races_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> given_;
};

}  // namespace lockstep::conformance
