// Watches one seeded run from inside its kernel wrapper. The scheduler still decides when each task
// runs; the task then runs whole, on shadows, and only what it may write reaches the real memory.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "conformance/check/check.h"
#include "conformance/check/definedness.h"
#include "conformance/check/examiner.h"
#include "conformance/check/findings.h"

namespace lockstep::conformance {

// One element of a tensor.
using Counter = std::pair<std::uint32_t, std::int64_t>;

// Elements of a tensor that one task declares and another, which nothing orders with it, writes.
struct Suspicion {
  Party reader;
  Party writer;
  std::uint32_t tensor;
  Runs elements;
};

// What a run is to find out, beyond the incidents. All but `thorough` need the graph.
struct Questions {
  bool thorough = false;
  // By tensor: which elements does each task really write?
  std::vector<bool> traced;
  // How does each task change these?
  std::vector<Counter> counters;
  // By reader: does it really read any of them?
  std::map<std::uint32_t, std::vector<Suspicion>> suspicions;

  [[nodiscard]] bool empty() const {
    return !thorough && traced.empty() && counters.empty() && suspicions.empty();
  }
};

struct Observations {
  struct Wait {
    // As the kernel wrapper was given it, and numbered as in an Incident.
    std::uint32_t task;
    std::uint32_t arg;
    std::int64_t element;
    std::uint32_t expected;
  };
  struct Write {
    Party party;
    std::uint32_t tensor;
    Runs elements;
  };
  struct CounterChange {
    std::uint32_t task;
    Counter counter;
    std::uint32_t before;
    std::uint32_t after;
  };

  std::vector<Incident> incidents;
  std::vector<Wait> waits;
  // As the kernel wrapper was given them.
  std::vector<std::uint32_t> tasks_run;
  // Some task wrote where only a thorough run looks.
  bool missed_a_write = false;

  // For loose declarations: what holds no sound value at the end. An origin is an index into
  // `spoilers`, the first tasks whose results depended on undefined elements.
  Definedness definedness;
  std::vector<Incident> spoilers;

  // The answers. Changes come in the order in which they happened, and include those by nothing.
  std::vector<Write> writes;
  std::vector<CounterChange> changes;
  std::vector<const Suspicion*> confirmed;
};

class Watch {
 public:
  // All must outlive it. The graph may be null only for exact declarations.
  Watch(const Arch& arch, const CheckOptions& options, const FlatGraph* graph,
        const Questions& questions);

  // Borrows this object.
  [[nodiscard]] KernelWrapper wrapper();
  // After the run, and before the worker's next.
  [[nodiscard]] Observations finish();

 private:
  // A task with several members, of which some have yet to start.
  struct Gathering {
    std::uint32_t arrived = 0;
    std::uint32_t lanes_seen = 0;
    std::array<const KernelSpec*, kLanes> kernels{};
    Crew::Outcome outcome;
  };
  struct Loan {
    std::span<const std::byte> bytes;
    std::uint64_t checksum;
  };

  void arrive(std::uint32_t task, const KernelSpec& kernel, const KernelContext& context);
  [[nodiscard]] Crew::Outcome execute(const Launch& launch, std::byte* const* buffers);

  void open_windows(const Launch& launch, std::byte* const* buffers);
  void fill_window(Window& window, bool whole);
  [[nodiscard]] std::span<Window> windows() { return {windows_.data(), window_count_}; }
  [[nodiscard]] std::size_t choose_window(const Launch& launch, std::uint32_t arg,
                                          std::byte* const* buffers) const;
  // The first argument in the window that has one of these elements, or else its first.
  [[nodiscard]] std::uint32_t argument_at(const Launch& launch, const Window& window,
                                          const Runs& elements, bool written) const;

  void note_waits(const Launch& launch, std::vector<Crew::CounterWait>& waits);
  void follow_definedness(const Launch& launch, std::vector<Incident>& incidents);
  void trace_writes(const Launch& launch, const std::vector<Incident>& incidents);
  void trace_counters();
  void try_suspicions();

  const Arch& arch_;
  const CheckOptions& options_;
  const FlatGraph* graph_;
  const Questions& questions_;
  const bool loose_;
  // With nothing asked about them, the plain built-in kernels run once, on the real memory.
  const bool trusts_builtins_;
  Crew unwatched_;
  Examiner examiner_;
  Observations seen_;
  std::unordered_map<std::uint32_t, Gathering> gatherings_;
  // By tensor.
  std::map<std::uint32_t, Loan> loans_;

  // Of the task being executed: its number in the graph, or kNoIndex, and its windows.
  std::uint32_t task_ = kNoIndex;
  std::vector<Window> windows_;
  std::size_t window_count_ = 0;
  // By argument.
  std::array<std::size_t, kMaxTaskTensors> window_of_{};
};

}  // namespace lockstep::conformance
