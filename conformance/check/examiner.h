// Runs one task several times on shadows, with different poisons and orders, and compares.
#pragma once

#include <map>
#include <vector>

#include "conformance/check/crew.h"
#include "conformance/check/incident.h"
#include "conformance/check/shadow.h"

namespace lockstep::conformance {

// Elements, for each window of a task.
using WindowRuns = std::vector<Runs>;

// Use it from one thread.
class Examiner {
 public:
  struct Settings {
    // Blocks may write the same elements, if the result is the same in any order.
    bool loose;
    bool by_lines;
    // Looks for distant stray writes after each task, which is slow.
    bool thorough;
  };
  struct Verdict {
    // Of the run whose results count, in which all poison is zero.
    Crew::Outcome outcome;
    std::vector<Incident> incidents;
  };

  explicit Examiner(Settings settings) : settings_(settings) {}

  // The launch and the windows must stay as they are until finish(). Incidents name the first
  // argument of their window.
  [[nodiscard]] Verdict examine(const Launch& launch, std::span<const Window> windows);
  // What that left in a window.
  [[nodiscard]] const ElementArray& result(std::size_t window) const { return plain_[window]; }
  // Runs the task again with other values in these elements, and gives the writable ones that then
  // end otherwise: all of them, if a kernel throws.
  [[nodiscard]] WindowRuns changed_by_nudging(const WindowRuns& nudged);
  // Adds the distant stray writes, if it looks for them now.
  void finish(std::vector<Incident>& incidents);

  // Whether any task so far wrote where nothing looked.
  [[nodiscard]] bool missed_a_write();

 private:
  void note(Incident::Kind kind, std::size_t window, Runs elements);
  [[nodiscard]] bool has(Incident::Kind kind) const;
  void note_trespasses(const Shadow& shadow);
  // False if a kernel throws.
  bool run(Shadow& shadow, Poison poison, bool backwards = false);
  bool run_marked_and_reordered();
  bool run_marked_apart();
  [[nodiscard]] std::uint32_t choose_groups();
  [[nodiscard]] WindowRuns differences(const Shadow& left, const Shadow& right) const;
  void explain(const Shadow* marked, WindowRuns order_dependent);
  void blame_poison(WindowRuns dependent);
  void run_fenced();

  Settings settings_;
  Crew crew_;
  Shadow plain_;
  Shadow marked_;
  Shadow spare_;
  std::vector<std::byte> scratch_;
  // How many bytes each kernel has cost in telling all its blocks apart.
  std::map<const KernelSpec*, std::uint64_t> spent_;

  const Launch* launch_ = nullptr;
  std::span<const Window> windows_;
  std::vector<Incident> incidents_;
  bool strayed_ = false;
};

}  // namespace lockstep::conformance
