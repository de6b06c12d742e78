#include "runtime/bench/contenders.h"
#include "runtime/bench/or_throw.h"
#include "runtime/worker/worker.h"

namespace lockstep::bench {
namespace {

void mix_kernel(const KernelContext& task) {
  task.output<std::uint32_t>(2)[0] =
      mix(task.input<std::uint32_t>(0)[0], task.input<std::uint32_t>(1)[0]);
}

class WholeRun : public Contender {
 public:
  WholeRun(const TaskList& list, std::uint32_t threads)
      : options_{.threads = threads},
        words_(initial_words(list.words)),
        list_(list),
        kernel_(or_throw(worker_.register_kernel("mix", CoreType::kAiv, mix_kernel))) {}

  void run() override { run_on(RunArgs().inout("cells", words_)); }
  Words result() override { return words_; }

 protected:
  void run_on(const RunArgs& args) {
    const auto orchestrate = [&](Orchestration& graph) {
      const Tensor cells = graph.tensor("cells");
      const auto cell = [&](std::uint32_t word) { return cells.slice(0, word, word + 1); };
      for (const auto& [first, second, out] : list_.tasks) {
        graph.submit(kernel_,
                     TaskArgs().add_input(cell(first), cell(second)).add_output(cell(out)));
      }
    };
    or_throw(worker_.run(args, orchestrate, options_));
  }

  Worker worker_;
  RunOptions options_;
  Words words_;

 private:
  const TaskList& list_;
  KernelId kernel_;
};

// A replay copies nothing back, so its cells are resident, where they can be read for the check.
class Replay : public WholeRun {
 public:
  using WholeRun::WholeRun;

  void run() override {
    if (resident_) {
      or_throw(worker_.replay(options_));
      return;
    }
    const auto bytes = std::as_bytes(std::span(words_));
    resident_ = or_throw(worker_.malloc(bytes.size()));
    or_throw(worker_.copy_to(*resident_, bytes));
    run_on(RunArgs().inout("cells", DeviceTensor{*resident_, DType::kU32, Shape(words_.size())}));
  }

  Words result() override {
    or_throw(worker_.copy_from(std::as_writable_bytes(std::span(words_)), resident_.value()));
    return words_;
  }

 private:
  std::optional<DeviceAddress> resident_;
};

}  // namespace

std::unique_ptr<Contender> lockstep_run(const TaskList& list, std::uint32_t threads) {
  return std::make_unique<WholeRun>(list, threads);
}

std::unique_ptr<Contender> lockstep_replay(const TaskList& list, std::uint32_t threads) {
  return std::make_unique<Replay>(list, threads);
}

}  // namespace lockstep::bench
