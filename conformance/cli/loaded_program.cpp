#include "conformance/cli/loaded_program.h"

#include "conformance/cli/host_memory.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "props/run/setup.h"

namespace lockstep::conformance {
namespace {

class LoadedTasks final : public LoadedProgram {
 public:
  LoadedTasks(const props::Program& program, const Arch& arch)
      : worker_(props::worker_with_builtins(arch)),
        lowered_(program, worker_.kernels()),
        tensors_(program) {}

  Result<RunReport> run(const RunOptions& /*options*/, const Execute& execute) override {
    return execute(worker_, args(), orchestration());
  }
  [[nodiscard]] std::vector<props::Output> outputs() const override { return tensors_.outputs(); }
  [[nodiscard]] bool lists_tasks() const override { return true; }
  Worker& worker() override { return worker_; }
  [[nodiscard]] const RunArgs& args() const override { return tensors_.args(); }
  Orchestrate orchestration() override { return lowered_.orchestration(); }
  void reset() override { tensors_.reset(); }

 private:
  Worker worker_;
  props::LoweredProgram lowered_;
  props::HostTensors tensors_;
};

}  // namespace

Result<std::unique_ptr<LoadedProgram>> LoadedProgram::of_tasks(const props::Program& program,
                                                               const Arch& arch) {
  LOCKSTEP_TRY(check_host_memory(program));
  return std::make_unique<LoadedTasks>(program, arch);
}

}  // namespace lockstep::conformance
