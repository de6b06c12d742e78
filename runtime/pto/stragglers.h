// Lets blocks that spin on each other finish.
//
// On the reference every core has a thread, so a task's blocks may wait for one another in plain
// loops. Here a few threads run them in turn. When one has not returned for a while, the blocks and
// lanes of its task that have not started get threads of their own, and are skipped later.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "runtime/pto/block.h"
#include "runtime/pto/thread_pool.h"

namespace lockstep::pto {

// Any thread may call.
class Stragglers {
 public:
  // Lasts while the caller runs these lanes of one block.
  class Watch {
   public:
    Watch(Stragglers& owner, const TaskFrame& frame, std::uint32_t block, std::uint32_t lanes,
          LoadedKernel& kernel);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { stop(); }

    // Whether they were started early, so that the caller must not run them.
    [[nodiscard]] bool was_run() const { return was_run_; }
    // Waits for the blocks that were started on its account, and hands them over.
    void finish(const KernelContext& context);

   private:
    friend class Stragglers;
    struct Help {
      std::deque<Pipes> pipes;
      std::deque<Block> blocks;
      std::optional<ThreadPool::Batch> batch;
    };

    void stop();

    Stragglers& owner_;
    const TaskFrame& frame_;
    LoadedKernel& kernel_;
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
    bool was_run_ = false;
    std::unique_ptr<Help> help_;
  };

  Stragglers(const KernelSetting& setting, ThreadPool& pool) : setting_(setting), pool_(pool) {}
  Stragglers(const Stragglers&) = delete;
  Stragglers& operator=(const Stragglers&) = delete;
  ~Stragglers();

  // Forgets the tasks that an earlier run left unfinished.
  void begin_run();
  // While the orchestration watches kernels, they should all run at once.
  void hurry(bool hurried);

 private:
  enum class Turn : std::uint8_t { kToCome, kTaken, kTakenEarly };
  // Of a task that has blocks or lanes still to be dispatched.
  struct Progress {
    // By block, then lane.
    std::vector<Turn> turns;
    std::size_t undispatched;
  };

  void watch_over();
  void help(Watch& watch);

  const KernelSetting& setting_;
  ThreadPool& pool_;
  // Guards all below.
  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<Position, Progress> tasks_;
  std::vector<Watch*> watches_;
  bool hurried_ = false;
  bool stopping_ = false;
  // Started by the first watch.
  std::thread watcher_;
};

}  // namespace lockstep::pto
