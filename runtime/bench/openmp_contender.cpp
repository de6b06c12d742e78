#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

class DependentTasks : public Contender {
 public:
  DependentTasks(const TaskList& list, std::uint32_t threads)
      : list_(list), threads_(threads), words_(initial_words(list.words)) {}

  void run() override {
    std::uint32_t* words = words_.data();
#pragma omp parallel num_threads(threads_)
#pragma omp single
    for (const CellTask task : list_.tasks) {
#pragma omp task firstprivate(task, words) depend(in : words[task.first], words[task.second]) \
    depend(out : words[task.out])
      task.run(words);
    }
  }

  Words result() override { return words_; }

 private:
  const TaskList& list_;
  std::uint32_t threads_;
  Words words_;
};

}  // namespace

std::unique_ptr<Contender> openmp_run(const TaskList& list, std::uint32_t threads) {
  return std::make_unique<DependentTasks>(list, threads);
}

}  // namespace lockstep::bench
