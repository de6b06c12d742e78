// A program on a worker, whether its file lists tasks or names sources.
#pragma once

#include <memory>

#include "props/reference/interpreter.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

class LoadedProgram {
 public:
  // Stands for Worker::run(), perhaps with instruments.
  using Execute = std::function<Result<RunReport>(Worker&, const RunArgs&, const Orchestrate&)>;

  // For a file that lists tasks. The program must outlive the result.
  [[nodiscard]] static Result<std::unique_ptr<LoadedProgram>> of_tasks(
      const props::Program& program, const Arch& arch);
  virtual ~LoadedProgram() = default;

  // The whole verdict, from one `execute` and any more runs that it takes. `options` are those that
  // `execute` uses.
  [[nodiscard]] virtual Result<RunReport> run(const RunOptions& options,
                                              const Execute& execute) = 0;
  // After run(). For tasks, any other run of args() sets them too.
  [[nodiscard]] virtual std::vector<props::Output> outputs() const = 0;
  // Whether the interpreter knows what it means.
  [[nodiscard]] virtual bool lists_tasks() const = 0;

  // For running it directly, with reset() between runs.
  [[nodiscard]] virtual Worker& worker() = 0;
  [[nodiscard]] virtual const RunArgs& args() const = 0;
  [[nodiscard]] virtual Orchestrate orchestration() = 0;
  virtual void reset() = 0;
};

}  // namespace lockstep::conformance
