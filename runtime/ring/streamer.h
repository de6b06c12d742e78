#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/ring/ledger.h"
#include "runtime/ring/linked_graphs.h"
#include "runtime/ring/shortage.h"
#include "runtime/schedule/machine.h"

namespace lockstep {

// The orchestrator: it puts what an orchestration submits into the rings, waiting for room.
//
// Once the run has failed it launches nothing more, but lets the orchestration go on for a while.
// That finds the sizes that would have been enough, and any refusal that a host build would give.
class Streamer {
 public:
  // Both must outlive it.
  Streamer(Machine& machine, DeviceMemory& memory)
      : machine_(machine), rings_(memory, machine.run()), ledger_(rings_, machine.run()) {}

  // For a machine that was just restored for streaming. All must last until the verdict.
  [[nodiscard]] Status begin(Recorder& recorder, const KernelTable& kernels,
                             std::span<std::byte* const> arguments, const RunOptions& options);
  // Around the orchestration. If that was refused, or threw, the device is stopped.
  void connect(OrchestratorPort& port) { rings_.connect(port); }
  void disconnect(bool is_sound) noexcept;

  // As TaskSink's.
  void take_temporaries();
  void take_task(const TaskSink::Task& task);
  void open_scope(std::source_location site);
  void close_scopes(std::uint32_t depth) noexcept;
  std::byte* await_element(const ArgRecord& element);
  void let_tasks_run();

  // Once the actors are quiet, and before stuck kernels are unwound. It means nothing if the
  // orchestration was refused, other than by was_cut_short().
  [[nodiscard]] Status verdict();
  [[nodiscard]] bool was_cut_short() const { return is_cut_short_; }
  [[nodiscard]] RingUse use() const { return rings_.use(); }
  [[nodiscard]] std::uint32_t tasks_submitted() const { return tasks_; }
  [[nodiscard]] const std::vector<ScopeEvent>& scope_events() const { return scope_events_; }

  // Lets go of the run's Definitions and options.
  void end() {
    graphs_.clear();
    options_ = nullptr;
  }
  void release_memory() { rings_.release_memory(); }

 private:
  // How many more calls a failed run's orchestration may make.
  static constexpr std::uint32_t kMostCallsAfterFailure = 1U << 22;
  // How many producers a waiting task may look at, on average, each time that it is woken.
  static constexpr std::size_t kProducersPerLook = 64;
  // A graph call waits while its ring's records take more than this.
  static constexpr std::uint64_t kRecordBytesAhead = std::uint64_t{16} << 20;

  enum class State : std::uint8_t {
    kLaunching,
    // An actor has failed, or memory has run out.
    kFailed,
    // A request was larger than what the open scopes leave.
    kExhausted,
    // The device went quiet while the orchestrator waited.
    kStalled,
  };
  struct OpenScope {
    std::source_location site;
    std::uint32_t first_task;
  };

  [[nodiscard]] bool is_launching() const { return state_ == State::kLaunching; }
  [[nodiscard]] std::uint32_t depth() const { return size32(scopes_) - 1; }
  void stop(State state);
  void cut_short();
  template <class T>
  bool accept(const Result<T>& result);
  void end_call();

  // These return whether the run is still launching. `requester` gives a name for messages.
  template <class Condition>
  bool wait_until(Probe probe, const Condition& holds);
  template <class Name>
  bool make_room(std::uint32_t ring, Resource resource, std::uint64_t amount,
                 const Name& requester);
  bool make_room_for_producers(std::uint32_t ring, const TaskSink::Task& task);
  void note_shortage(std::uint32_t ring, Resource resource, std::uint64_t amount, std::string name);

  template <class Take>
  Result<std::byte*> take_memory(const Take& take);
  // Null once the run has failed.
  template <class Name>
  std::byte* take_block(std::uint32_t ring, std::uint64_t bytes, const Name& requester);
  void place_temporaries();
  void launch(const TaskSink::Task& task);
  void drop_completed_producers();
  template <class Condition>
  void wait_for_many_producers(const Condition& fits);
  void slow_down_calls(std::uint32_t ring);
  [[nodiscard]] std::string name_of(const TaskSink::Task& task) const;
  void record_scope_event(bool opens);

  Machine& machine_;
  RingSet rings_;
  Ledger ledger_;
  LinkedGraphs graphs_;
  Recorder* recorder_ = nullptr;
  const KernelTable* kernels_ = nullptr;
  const RunOptions* options_ = nullptr;

  State state_ = State::kLaunching;
  // Why it stopped, unless an actor failed or the last tasks stalled: at most one of these.
  std::optional<Error> error_;
  std::optional<Shortage> shortage_;
  std::string awaited_element_;
  bool is_cut_short_ = false;
  std::uint32_t calls_after_failure_ = 0;

  std::vector<OpenScope> scopes_;
  std::vector<ScopeEvent> scope_events_;
  std::uint32_t tasks_ = 0;
  std::uint32_t nodes_ = 0;
  std::uint64_t blocks_ = 0;
  // Of the task being launched.
  std::vector<StreamedId> producers_;
};

}  // namespace lockstep
