// The ways to run a task list. Each borrows its list, and `threads` is how many may run tasks.
#pragma once

#include <memory>
#include <string>

#include "runtime/bench/task_lists.h"

namespace lockstep::bench {

using MakeContender = std::unique_ptr<Contender> (*)(const TaskList& list, std::uint32_t threads);

// A whole Worker::run: stage, infer, serialize, validate, upload, execute and copy back.
std::unique_ptr<Contender> lockstep_run(const TaskList& list, std::uint32_t threads);
// The same in the streaming runtime.
std::unique_ptr<Contender> lockstep_streamed(const TaskList& list, std::uint32_t threads);
std::unique_ptr<Contender> lockstep_replay(const TaskList& list, std::uint32_t threads);
// Kernel mode: launches a captured graph, and waits for the stream.
std::unique_ptr<Contender> lockstep_captured(const TaskList& list, std::uint32_t threads);

// Another task runtime.
struct Peer {
  const char* name;
  const char* title;
  std::string version;
  // Creates the tasks and runs them. Destroying a graph is not timed.
  MakeContender run;
  // Null unless it is given the edges, and so has a graph to keep.
  MakeContender replay = nullptr;
  // If tasks that do real work want another set-up.
  MakeContender run_long_tasks = run;
};

// Those that the build found.
[[nodiscard]] std::vector<Peer> peers();

Peer openmp_peer();
Peer starpu_peer();
Peer taskflow_peer();
Peer tbb_peer();

// What the peers' contenders share.
class PeerContender : public Contender {
 public:
  explicit PeerContender(const TaskList& list) : list_(list), words_(initial_words(list.words())) {}
  Words result() override { return words_; }

 protected:
  const TaskList& list_;
  Words words_;
};

template <class Made, auto... kOptions>
std::unique_ptr<Contender> make_contender(const TaskList& list, std::uint32_t threads) {
  return std::make_unique<Made>(list, threads, kOptions...);
}

}  // namespace lockstep::bench
