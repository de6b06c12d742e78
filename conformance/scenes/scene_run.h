#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/scenes/scene.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

// What a returned tensor must hold.
struct Expected {
  std::vector<float> values;
  // Each |got - want| is at most tolerance * (1 + |want|). Zero asks for equality.
  double tolerance = 0;
};

struct Refusal {
  ErrorCode code;
  // Each must be in the message.
  std::vector<std::string> phrases;
};

// One run of one scene: it collects kernels and tensors, owning the tensors' memory, and then runs
// once and judges the outcome. The worker and the options must outlive it.
class SceneRun {
 public:
  SceneRun(Worker& worker, const RunOptions& options) : worker_(worker), options_(options) {}

  // A failure is kept for the expect_ call.
  [[nodiscard]] KernelId kernel(std::string name, CoreType core, KernelFunction function);

  // Tensors have rank 1.
  template <class T>
  void in(std::string name, const std::vector<T>& values) {
    add(std::move(name), Direction::kIn, values, {});
  }
  void out(std::string name, Expected expected);
  template <class T>
  void add(std::string name, Direction direction, const std::vector<T>& values, Expected expected) {
    const auto bytes = std::as_bytes(std::span(values));
    tensors_.push_back({std::move(name), direction, dtype_of<T>(),
                        std::vector(bytes.begin(), bytes.end()), std::move(expected)});
  }

  // The run must complete this many tasks, and each returned tensor must be as expected.
  [[nodiscard]] Result<SceneResult> expect_tasks(std::uint32_t tasks,
                                                 const Orchestrate& orchestrate) const;
  // The run must fail in this way, and leave each tensor as it was.
  [[nodiscard]] Result<SceneResult> expect_refusal(const Refusal& refusal,
                                                   const Orchestrate& orchestrate) const;

 private:
  struct HostTensor {
    std::string name;
    Direction direction;
    DType dtype;
    std::vector<std::byte> initial;
    Expected expected;
  };

  // Leaves the mismatches empty.
  [[nodiscard]] Result<SceneResult> run(const Orchestrate& orchestrate) const;

  Worker& worker_;
  const RunOptions& options_;
  std::vector<HostTensor> tensors_;
  std::optional<Error> registration_error_;
};

}  // namespace lockstep::conformance
