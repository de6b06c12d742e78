#include <omp.h>

#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

void spawn(const CellTask* task, std::uint32_t* words) {
#pragma omp task depend(in : words[task->inputs[0]], words[task->inputs[1]]) \
    depend(out : words[task -> out])
  task->run(words);
}

void spawn(const TileTask* task, std::uint32_t* words) {
#pragma omp task depend(iterator(std::size_t i = 0 : task->input_count), \
                            in : words[task->inputs[i]]) depend(inout : words[task -> out])
  task->run(words);
}

// One thread creates the tasks while the team runs them.
class DependentTasks : public PeerContender {
 public:
  DependentTasks(const TaskList& list, std::uint32_t threads)
      : PeerContender(list), threads_(threads) {}
  // The team would otherwise spin for 200 ms.
  ~DependentTasks() override { omp_pause_resource_all(omp_pause_soft); }

  void run() override {
#pragma omp parallel num_threads(threads_)
#pragma omp single
    list_.for_each([&](const auto& task) { spawn(&task, words_.data()); });
  }

 private:
  std::uint32_t threads_;
};

}  // namespace

Peer openmp_peer() {
  return {"openmp", "OpenMP", "of the compiler", make_contender<DependentTasks>};
}

}  // namespace lockstep::bench
