#pragma once

#include <functional>
#include <unordered_map>

#include "runtime/build/recorder.h"
#include "runtime/build/run_args.h"

namespace lockstep {

// Copies bytes out of a resident tensor, for an orchestration that reads its elements.
using ResidentReader =
    std::function<Status(std::span<std::byte> destination, DeviceAddress source)>;

// An orchestration's reads and writes of single elements. With a sink they wait for the tasks in
// their way. Otherwise they happen before any task has run, so they are allowed only where that
// gives the sequential result. Errors begin with a verb.
class HostElements {
 public:
  // Thrown through an orchestration that has failed, to end it. It is no std::exception, so that
  // the orchestration's own handlers let it pass.
  struct Abandoned {};

  // The recorder must outlive it.
  explicit HostElements(Recorder& recorder) : recorder_(recorder) {}

  // Both must last until the build ends. `read_resident` may be empty.
  void begin(const RunArgs& args, const ResidentReader& read_resident);

  [[nodiscard]] Result<Scalar> get(const Tensor& element);
  [[nodiscard]] Status set(const Tensor& element, Scalar value);
  // For a get after a refusal. A loop that waits for a value would never end, so this throws
  // Abandoned in time.
  void note_unanswered_get();

 private:
  [[nodiscard]] Result<ArgRecord> locate(const Tensor& element, Access access);
  [[nodiscard]] Status check_no_task_is_in_the_way(const ArgRecord& element);
  [[nodiscard]] Result<std::uint64_t> read_staged(const ArgRecord& element);

  Recorder& recorder_;
  const RunArgs* args_ = nullptr;
  const ResidentReader* read_resident_ = nullptr;
  // By buffer and offset, the bits last set.
  std::unordered_map<std::uint64_t, std::uint64_t> set_;
  std::uint32_t unanswered_gets_ = 0;
};

}  // namespace lockstep
