#include <fmt/core.h>
#include <starpu.h>

#include <algorithm>
#include <stdexcept>

#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

// Its workers spin, and the thread that submits is not one of them.
enum class Submitter : std::uint8_t { kHasACore, kSharesACore };

void check_starpu(int status) {
  if (status != 0) throw std::runtime_error(fmt::format("StarPU failed with status {}", status));
}

// Each operand has a handle, registered beforehand, from which StarPU infers the order. With one
// memory node nothing moves, so a task works on the words in place.
class SequentialTaskFlow : public PeerContender {
 public:
  SequentialTaskFlow(const TaskList& list, std::uint32_t threads, Submitter submitter)
      : PeerContender(list), handles_(list.words()) {
    starpu_conf config;
    check_starpu(starpu_conf_init(&config));
    config.ncpus =
        static_cast<int>(threads > 1 && submitter == Submitter::kHasACore ? threads - 1 : threads);
    config.ncuda = config.nopencl = config.catch_signals = 0;
    config.sched_policy_name = "lws";
    check_starpu(starpu_init(&config));
    starpu_codelet_init(&codelet_);
    codelet_.nbuffers = STARPU_VARIABLE_NBUFFERS;
    list.for_each([&]<class Task>(const Task& task) {
      codelet_.cpu_funcs[0] = [](void** /*buffers*/, void* argument) {
        const starpu_task* current = starpu_task_get_current();
        static_cast<const Task*>(argument)->run(static_cast<std::uint32_t*>(current->callback_arg));
      };
      for (const std::uint32_t input : task.reads()) register_operand(input);
      register_operand(task.out);
    });
  }

  ~SequentialTaskFlow() override {
    for (starpu_data_handle_t handle : handles_) {
      if (handle != nullptr) starpu_data_unregister(handle);
    }
    starpu_shutdown();
  }

  void run() override {
    list_.for_each([&](const auto& listed) {
      // Quicker than starpu_task_insert(), which parses and copies its arguments.
      starpu_task* task = starpu_task_create();
      task->cl = &codelet_;
      task->cl_arg = const_cast<void*>(static_cast<const void*>(&listed));
      task->callback_arg = words_.data();
      const auto add = [&](std::uint32_t operand, starpu_data_access_mode mode) {
        task->handles[task->nbuffers] = handles_[operand];
        task->modes[task->nbuffers++] = mode;
      };
      for (const std::uint32_t input : listed.reads()) add(input, STARPU_R);
      add(listed.out, STARPU_RW);
      check_starpu(starpu_task_submit(task));
    });
    check_starpu(starpu_task_wait_for_all());
  }

 private:
  void register_operand(std::uint32_t word) {
    if (handles_[word] == nullptr) starpu_void_data_register(&handles_[word]);
  }

  starpu_codelet codelet_{};
  // By an operand's first word.
  std::vector<starpu_data_handle_t> handles_;
};

}  // namespace

Peer starpu_peer() {
  return {.name = "starpu",
          .title = "StarPU",
          .version = fmt::format("{}.{}.{}", STARPU_MAJOR_VERSION, STARPU_MINOR_VERSION,
                                 STARPU_RELEASE_VERSION),
          .run = make_contender<SequentialTaskFlow, Submitter::kHasACore>,
          .run_long_tasks = make_contender<SequentialTaskFlow, Submitter::kSharesACore>};
}

}  // namespace lockstep::bench
