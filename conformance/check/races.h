// Conflicts between tasks that neither edges nor counters order.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "conformance/check/conflicts.h"
#include "conformance/check/counter_order.h"

namespace lockstep::conformance {

// It borrows what it is given, and may run the program again.
class Races {
 public:
  // Of a run that failed, only the tasks that ran are judged.
  Races(Subject& subject, const FlatGraph& graph, const Observations& seen, bool finished);

  // Seeds are searched by running the kernels unguarded.
  void report(Findings& findings, bool search_seeds);

  [[nodiscard]] const Touches& declared() const { return declared_; }
  [[nodiscard]] const Order& order() const { return order_; }
  [[nodiscard]] CounterOrder& counters() { return counters_; }
  // What tasks write, as far as is known: under loose declarations, what they really do.
  [[nodiscard]] Touches writes(const std::vector<bool>& tensors);
  // Leaves out the conflicts that counters order.
  [[nodiscard]] std::vector<Conflict> unordered(const Touches& touches, const Order& order,
                                                Findings& findings);
  [[nodiscard]] bool is_reported(std::uint32_t earlier, std::uint32_t later) const {
    return reported_.contains({earlier, later});
  }

 private:
  struct Race {
    Party earlier;
    Party later;
    std::uint32_t tensor;
    Runs elements;
    std::uint64_t count = 0;
  };

  void add(Party one, Party other, std::uint32_t tensor, const std::function<Runs()>& elements,
           const Findings& findings);
  void add_conflicts(const Touches& touches, Findings& findings);
  void add_real_races(const std::vector<Conflict>& suspected, Findings& findings);
  [[nodiscard]] Questions suspect_readers(const std::vector<bool>& tensors, const Touches& written,
                                          Findings& findings);

  Subject& subject_;
  const FlatGraph& graph_;
  Order order_;
  CounterOrder counters_;
  Touches all_declared_;
  Touches declared_;
  Touches awaited_;
  // By cause.
  std::map<std::string, Race> races_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> reported_;
};

}  // namespace lockstep::conformance
