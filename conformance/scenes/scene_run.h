#pragma once

#include <memory>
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
  // If given, the ascending positions of the values. Every other element must keep its bytes.
  std::vector<std::size_t> positions;
};

// What a run must report.
struct Counts {
  std::uint32_t completed;
  // Allocation tasks take a slot too.
  std::uint32_t slots = completed;
  std::uint32_t records = 0;
  std::uint32_t hits = 0;
};

struct Refusal {
  ErrorCode code;
  // Each must be in the message.
  std::vector<std::string> phrases;
};

// What a scope with so many tasks, and these temporaries, holds of its ring.
[[nodiscard]] RingSize need_of(std::uint64_t tasks, std::initializer_list<NewTensor> temporaries);

// One run of one scene: it collects kernels and tensors, owning the tensors' memory, and then runs
// and judges the outcome. The worker must outlive it.
class SceneRun {
 public:
  SceneRun(Worker& worker, RunOptions options, SceneMode mode = SceneMode::kProgram)
      : worker_(worker), options_(std::move(options)), mode_(mode) {}

  [[nodiscard]] const Arch& arch() const { return worker_.arch(); }
  [[nodiscard]] bool is_streamed() const { return options_.runtime == Runtime::kStreaming; }

  // A streamed run gets no more than this, whatever the options say.
  void limit_rings(const RingSizes& limits);
  // The slots and heap that a streamed run must report as needed.
  void expect_need(const RingSizes& need) { need_ = need; }

  // The expect_ call then hands the program to this, and fails without running it.
  void lend_to(SceneUse use) { use_ = std::move(use); }

  // A failure is kept for the expect_ call.
  [[nodiscard]] KernelId kernel(KernelSpec spec);
  [[nodiscard]] KernelId kernel(std::string name, CoreType core, KernelFunction function) {
    return kernel({std::move(name), core, std::move(function)});
  }

  // Tensors have rank 1 unless a shape is given.
  template <class T>
  void in(std::string name, std::vector<T> values) {
    add(std::move(name), Direction::kIn, std::move(values), {});
  }
  // The values must outlive the run.
  template <class T>
  void borrow_in(std::string name, const std::vector<T>& values, const Shape& shape) {
    tensors_.push_back({{std::move(name), Direction::kIn, dtype_of<T>(), shape,
                         std::as_bytes(std::span(values))}});
  }
  void out(std::string name, Expected expected);
  template <class T>
  void add(std::string name, Direction direction, std::vector<T> values, Expected expected,
           std::optional<Shape> shape = {}) {
    const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    tensors_.push_back({{std::move(name), direction, dtype_of<T>(),
                         shape.value_or(Shape(owner->size())), std::as_bytes(std::span(*owner))},
                        owner,
                        std::move(expected)});
  }
  void scalar(Scalar value) { scalars_.push_back(value); }

  // The run must give these counts, and each returned tensor must be as expected. A scene that
  // records graphs then runs again, and must find every Definition cached and on the device. The
  // result is the first run's, with the mismatches of both. Kernel mode reports only `completed`,
  // and has no second run.
  [[nodiscard]] Result<SceneResult> expect(const Counts& counts,
                                           const Orchestrate& orchestrate) const;
  [[nodiscard]] Result<SceneResult> expect_tasks(std::uint32_t tasks,
                                                 const Orchestrate& orchestrate) const {
    return expect({tasks}, orchestrate);
  }
  // The run must fail in this way, and leave each tensor as it was.
  [[nodiscard]] Result<SceneResult> expect_refusal(const Refusal& refusal,
                                                   const Orchestrate& orchestrate) const;

 private:
  struct HostTensor {
    // Its source is the initial contents.
    RunTensor argument;
    std::shared_ptr<const void> owner;
    Expected expected;
  };

  // Leaves the mismatches empty.
  [[nodiscard]] Result<SceneResult> run(const Orchestrate& orchestrate) const;
  void judge_counters(const Counts& counts, SceneResult& result) const;
  void judge_rings(SceneResult& result) const;
  void judge(const Counts& counts, SceneResult& result) const;

  Worker& worker_;
  RunOptions options_;
  SceneMode mode_;
  SceneUse use_;
  std::vector<HostTensor> tensors_;
  std::vector<Scalar> scalars_;
  std::optional<RingSizes> need_;
  std::optional<Error> registration_error_;
};

}  // namespace lockstep::conformance
