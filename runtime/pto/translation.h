// From the arguments that an orchestration put together to a step.
#pragma once

#include "runtime/pto/kernels.h"
#include "runtime/pto/observations.h"
#include "runtime/pto/poison.h"
#include "runtime/pto/tape.h"
#include "runtime/pto/views.h"

namespace lockstep::pto {

// A node's id has this in its upper half, and a count of the run's nodes in the lower.
inline constexpr std::uint64_t kNodeIds = 0xFFFF'FFFE'0000'0000;

// Where the next task goes.
struct Destination {
  // Its number among the tasks, or in a graph among the nodes.
  std::uint32_t number;
  // Null at the top level.
  Tape* tape = nullptr;
  // The count in the id of the tape's first node.
  std::uint32_t first_node = 0;
};

// It borrows all that it is given. Errors continue "task 3: ", and leave the step unusable.
class Translation {
 public:
  Translation(Kernels& kernels, const AddressSpace& space, const Poisoning& poisoning,
              Observations& observed)
      : kernels_(kernels), space_(space), poisoning_(poisoning), observed_(observed) {}

  // Both fill a step that was just reset. `ids` are by lane.
  [[nodiscard]] Status of_task(std::span<const std::int32_t, kLanes> ids,
                               const abi::TaskArguments& args, const Destination& to, Step& step);
  [[nodiscard]] Status of_call(const abi::TaskArguments& args, const Destination& to, Step& step);

  // For Tape::add(), of the last task.
  [[nodiscard]] std::uint64_t constants() const { return constants_; }
  // `kernel "a.cpp"+"b.cpp"`, leaving out ids that are unknown.
  [[nodiscard]] std::string describe_kernels(std::span<const std::int32_t, kLanes> ids) const;

 private:
  [[nodiscard]] Status add_tensors_and_edges(const abi::TaskArguments& args, const Destination& to,
                                             Step& step);
  [[nodiscard]] Status add_tensor(const abi::TensorArg& arg, const Destination& to, Step& step);
  [[nodiscard]] Status add_request(const abi::Request& request, const Destination& to, Step& step);
  [[nodiscard]] Status add_kernels(std::span<const std::int32_t, kLanes> ids, Step& step);
  [[nodiscard]] Status add_scalars(const abi::TaskArguments& args, const Destination& to,
                                   Step& step);
  [[nodiscard]] Status add_predicate(const abi::Predicate& predicate, Step& step);
  void add_operand(const View& view, Access access, bool no_dep, Step& step);

  Kernels& kernels_;
  const AddressSpace& space_;
  const Poisoning& poisoning_;
  Observations& observed_;
  // Of the task in hand.
  TaskTraits traits_;
  std::vector<TensorNote> notes_;
  std::uint64_t constants_ = 0;
};

}  // namespace lockstep::pto
