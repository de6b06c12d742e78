// What an orchestration asked for, in the runtime's terms but not yet tied to a Submitter. The top
// level plays each step at once; a graph body's are kept, and played only to make a Definition.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "runtime/build/orchestration.h"

namespace lockstep::pto {

struct Operand {
  Layout layout;
  // From the first element of the tensor in `slot`.
  std::uint32_t offset = 0;
  // As AddressSpace counts. A graph counts its parameters, and its own temporaries, from 0.
  std::uint32_t slot = 0;
  Access access = Access::kRead;
  bool no_dep = false;
  // The step allocates it, in the next slot.
  bool is_new = false;
  bool is_parameter = false;
};

struct StepScalar {
  std::uint64_t bits = 0;
  // The boundary scalar that takes its place, or kNoIndex.
  std::uint64_t forwarded = kNoIndex;
};

struct NewBuffer {
  std::string name;
  std::uint64_t initial_bits;
};

struct Step {
  enum class Kind : std::uint8_t {
    kKernels,
    kDummy,
    kAllocation,
    kOpenScope,
    kOpenManualScope,
    kCloseScope,
  };
  struct Form {
    std::array<KernelId, kLanes> kernels{KernelId::kNone, KernelId::kNone, KernelId::kNone};
    std::int64_t predicate_constant = 0;
    std::int32_t blocks = 1;
    Kind kind = Kind::kDummy;
    // Unless it is kAlways, the last operand is the predicate's.
    Comparison comparison = Comparison::kAlways;
    bool sync_start = false;
    bool early_dispatch = false;
  };

  Form form;
  std::source_location site;
  std::vector<Operand> operands;
  // One for each operand that is new.
  std::vector<NewBuffer> buffers;
  std::vector<StepScalar> scalars;
  // The runtime's ids at the top level, and node numbers in a graph.
  std::vector<std::uint64_t> after;

  [[nodiscard]] bool is_task() const { return form.kind <= Kind::kAllocation; }
  // Keeps the storage.
  void reset(Kind kind, std::source_location where);
};

// Submits steps. Scopes that are still open close with it.
class Player {
 public:
  Player(Orchestration& top, std::size_t arguments);
  explicit Player(GraphBody& body) : to_(body), body_(&body) {}
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  // kNone for a step that is not a task, and once the run has failed.
  TaskId play(const Step& step);

  [[nodiscard]] Tensor tensor_of(const Operand& operand) const;
  // The operands, scalars and edges of a task or a graph call.
  void add_arguments(const Step& step, TaskArgs& args) const;

 private:
  struct OpenScope {
    OpenScope(Submitter& to, const Step& step, std::size_t slots);

    Scope scope;
    std::size_t first_slot;
  };

  TaskId submit(const Step& step);

  Submitter& to_;
  // Null at the top level.
  GraphBody* body_ = nullptr;
  std::vector<Tensor> slots_;
  std::vector<TaskId> nodes_;
  std::deque<OpenScope> scopes_;
};

}  // namespace lockstep::pto
