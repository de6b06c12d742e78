// One run of an orchestration: what stands behind its table of calls.
#pragma once

#include <exception>
#include <optional>

#include "runtime/build/run_args.h"
#include "runtime/pto/translation.h"

namespace lockstep::pto {

struct LoadedOrchestration {
  std::string name;
  abi::RunOrchestration guard;
  void* entry;
  // May be null.
  void* config;
};

// Borrowed for the run.
struct RunInputs {
  // As the runtime is given them. Each has its staged contents in `destination`.
  const RunArgs& staged;
  // As the caller declared them.
  std::span<const Direction> directions;
  const Poisoning& poisoning;
  abi::LogLevel least_logged;
  bool keeps_boundaries;
};

// Make it inside the Orchestrate function, and use it on that thread.
class Session {
 public:
  Session(Orchestration& top, const LoadedOrchestration& code, Kernels& kernels,
          const RunInputs& inputs, Observations& observed);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // A mistake or an exception of the user's fails the run.
  void orchestrate();

 private:
  // An element of staged memory as it was before the orchestration set it.
  struct Overwritten {
    std::byte* element;
    std::uint64_t bits;
    std::size_t width;
  };
  // Keeps the layer's exceptions out of the user's frames.
  template <auto kMember>
  struct Entry;

  // The table's calls.
  void submit(abi::Work work, const std::int32_t* kernels, const abi::TaskArguments* args,
              abi::Site site, abi::Outputs* outputs);
  void begin_graph(std::uint64_t key, const abi::TaskArguments* args, abi::Site site);
  PTO2TaskId end_graph(bool body_returned);
  void begin_scope(bool manual, abi::Site site);
  void end_scope();
  bool get(const abi::Descriptor* tensor, std::uint32_t rank, const std::uint32_t* index,
           abi::Site site, std::uint64_t* bits);
  void set(const abi::Descriptor* tensor, std::uint32_t rank, const std::uint32_t* index,
           abi::Site site, std::uint64_t bits);
  bool poll(abi::Site site);
  std::int32_t clusters();
  void expect_arguments(std::int32_t count);
  void fatal(std::int32_t code, const char* text, abi::Site site);
  bool is_fatal();
  void log(abi::LogLevel level, const char* text, abi::Site site);

  // Whether the run has not failed. Any call that uses the runtime starts with it.
  [[nodiscard]] bool goes_on();
  // Whether another thread is running tasks for it, and so has the runtime.
  [[nodiscard]] bool is_watching() const { return runner_ && !runner_->done(); }
  // Whether an orchestration that is getting nowhere may go on a little longer.
  [[nodiscard]] bool may_linger();
  [[nodiscard]] Destination destination();
  [[nodiscard]] std::string site_of(abi::Site site);
  void refuse_task(std::string_view what, const Error& error);
  // Of `step_`. Invalid unless it is a task and was accepted.
  PTO2TaskId take_step();
  [[nodiscard]] std::optional<View> locate(const abi::Descriptor& tensor, std::uint32_t rank,
                                           const std::uint32_t* index, abi::Site site,
                                           Access access);
  // One of the view's elements, as an unsigned integer.
  [[nodiscard]] Tensor raw_element(const View& view, std::uint32_t position) const;

  Orchestration& top_;
  const LoadedOrchestration& code_;
  Kernels& kernels_;
  const RunInputs& inputs_;
  Observations& observed_;
  Monitor::Visit visit_;
  AddressSpace space_;
  Translation translation_{kernels_, space_, inputs_.poisoning, observed_};
  Player player_;
  Step step_;
  std::uint32_t tasks_ = 0;
  // The first slot of each open scope.
  std::vector<std::uint32_t> scopes_;

  // While a graph's body runs.
  std::optional<Tape> tape_;
  std::uint64_t graph_key_ = 0;
  // For it and each call inside it, how many scopes were open.
  std::vector<std::size_t> calls_;
  std::uint32_t nodes_before_ = 0;

  std::vector<Overwritten> overwritten_;
  std::uint64_t idle_calls_ = 0;
  std::exception_ptr escaped_;

  // While the orchestration polls. Last, so that it ends first.
  std::uint32_t tasks_let_run_ = 0;
  std::exception_ptr runner_escaped_;
  std::optional<ThreadPool::Batch> runner_;
};

}  // namespace lockstep::pto
