#include "runtime/bench/contenders.h"
#include "runtime/bench/listed_program.h"
#include "runtime/bench/resident.h"
#include "runtime/launch/context.h"

namespace lockstep::bench {
namespace {

class WholeRun : public Contender {
 public:
  WholeRun(const TaskList& list, std::uint32_t threads, Runtime runtime = Runtime::kHostBuilt)
      : options_{.threads = threads, .runtime = runtime},
        words_(initial_words(list.words())),
        args_(arguments_for(list, words_)),
        orchestrate_(orchestration_of(list, register_list_kernel(worker_.kernels(), list))) {}

  void run() override { or_throw(worker_.run(args_, orchestrate_, options_)); }
  Words result() override { return words_; }

 protected:
  Worker worker_;
  RunOptions options_;
  Words words_;
  RunArgs args_;
  Orchestrate orchestrate_;
};

// A replay copies nothing back, so its tensors are resident, where they can be read for the check.
class Replay : public WholeRun {
 public:
  using WholeRun::WholeRun;

  void run() override { resident_.run_or_replay(worker_, orchestrate_, options_); }

  Words result() override {
    resident_.copy_back();
    return words_;
  }

 protected:
  ResidentCopies resident_{worker_.device(), args_};
};

class CapturedLaunch : public Replay {
 public:
  CapturedLaunch(const TaskList& list, std::uint32_t threads) : Replay(list, threads) {
    Callable callable(std::vector(list.matrices.size(), Direction::kInOut), 0, orchestrate_);
    or_throw(context_.init(options_, or_throw(context_.requirements(callable, resident_.args()))));
    const CallableId id = or_throw(context_.prepare_callable(std::move(callable)));
    or_throw(streams_.begin_capture(stream_));
    or_throw(context_.launch(id, resident_.args(), stream_));
    graph_ = or_throw(streams_.end_capture(stream_));
  }

  void run() override {
    or_throw(streams_.launch(graph_, stream_));
    or_throw(streams_.synchronize(stream_));
  }

 private:
  Streams& streams_ = worker_.device().streams();
  StreamId stream_ = or_throw(streams_.create_stream());
  LaunchContext context_{worker_.device()};
  CapturedGraphId graph_{};
};

}  // namespace

std::unique_ptr<Contender> lockstep_run(const TaskList& list, std::uint32_t threads) {
  return make_contender<WholeRun>(list, threads);
}

std::unique_ptr<Contender> lockstep_streamed(const TaskList& list, std::uint32_t threads) {
  return make_contender<WholeRun, Runtime::kStreaming>(list, threads);
}

std::unique_ptr<Contender> lockstep_replay(const TaskList& list, std::uint32_t threads) {
  return make_contender<Replay>(list, threads);
}

std::unique_ptr<Contender> lockstep_captured(const TaskList& list, std::uint32_t threads) {
  return make_contender<CapturedLaunch>(list, threads);
}

}  // namespace lockstep::bench
