#include <deque>
#include <set>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

// One run: target = source + addend, or target += source + addend.
struct Job {
  enum class Ending : std::uint8_t { kSucceeds, kRefused, kKernelFails, kThrows };

  std::uint32_t source;
  std::uint32_t target;
  bool accumulates;
  // Whether the addend is the source's last element, and not the run's scalar.
  bool reads;
  bool in_graph;
  Ending ending;
};

void submit_tasks(Submitter& graph, const Tensor& source, const Tensor& target, TaskScalar addend,
                  const Builtins& kernels, bool accumulates) {
  const Tensor sum = graph.allocate({DType::kU32, source.shape()});
  graph.submit(kernels.add_scalar, TaskArgs().add_input(source).add_output(sum).add_scalar(addend));
  if (accumulates)
    graph.submit(kernels.accumulate, TaskArgs().add_inout(target).add_input(sum));
  else
    graph.submit(kernels.copy, TaskArgs().add_input(sum).add_output(target));
}

Orchestrate orchestration_of(const Job& job, const Session& session) {
  return [job, builtins = session.builtins, failing = session.failing](Orchestration& graph) {
    const Tensor source = graph.tensor(0);
    const Tensor target = graph.tensor(1);
    if (job.ending == Job::Ending::kThrows) throw std::range_error("planned");
    if (job.ending == Job::Ending::kRefused) graph.refuse({kIoError, "planned"});
    const Scalar addend = job.reads ? graph.get(source.at({source.size() - 1})) : graph.scalar(0);
    if (job.ending == Job::Ending::kKernelFails)
      graph.submit(failing, TaskArgs().add_output(target));
    if (!job.in_graph)
      return submit_tasks(graph, source, target, addend, builtins, job.accumulates);
    graph.submit_graph(
        [](GraphBody& body, Builtins kernels, bool accumulates) {
          submit_tasks(body, body.tensor(0), body.tensor(1), body.scalar(0), kernels, accumulates);
        },
        TaskArgs().add_tensors(source, target).add_scalar(addend), builtins, job.accumulates);
  };
}

// Host and resident tensors, runs between them, and what a sequential program would have.
class Lifecycle {
 public:
  explicit Lifecycle(Session& session) : session_(session) {
    for (std::uint32_t tensor = 0; tensor < kTensors; ++tensor) {
      model_[tensor] = host_[tensor] = session.draw_words(size_);
      if (!is_resident(tensor)) continue;
      addresses_[tensor] = session.succeed(worker_.malloc(4 * size_));
      session.succeed(worker_.copy_to(addresses_[tensor], std::as_bytes(std::span(host_[tensor]))));
    }
  }

  void play() {
    for (std::uint32_t left = choices_.between(1, 7); left > 0; --left) {
      switch (choices_.weighted({3, 6, 2, 1, 1, 1})) {
        case 0: run(); break;
        case 1: submit(); break;
        case 2: run_built(); break;
        case 3: replay(); break;
        case 4: count_definitions(); break;
        default: {
          Worker moved = std::move(worker_);
          worker_ = std::move(moved);
        }
      }
    }
    settle();
    for (std::uint32_t tensor = kHostTensors; tensor < kTensors; ++tensor)
      session_.succeed(worker_.free(addresses_[tensor]));
  }

 private:
  static constexpr std::uint32_t kHostTensors = 3;
  static constexpr std::uint32_t kTensors = 5;
  static constexpr std::uint32_t kScalar = 17;

  static bool is_resident(std::uint32_t tensor) { return tensor >= kHostTensors; }

  Job draw_job() {
    const std::uint32_t source = choices_.below(kTensors);
    return {source,
            (source + choices_.between(1, kTensors - 1)) % kTensors,
            choices_.percent(50),
            choices_.percent(40),
            choices_.percent(40),
            static_cast<Job::Ending>(choices_.weighted({12, 1, 1, 1}))};
  }

  RunArgs args_of(const Job& job, bool with_scalar = true) {
    const auto on_device = [&](std::uint32_t tensor) {
      return DeviceTensor{addresses_[tensor], DType::kU32, {size_}};
    };
    RunArgs args;
    is_resident(job.source) ? args.in("source", on_device(job.source))
                            : args.in("source", host_[job.source]);
    const auto add_target = [&](auto&& target) {
      job.accumulates ? args.inout("target", target) : args.out("target", target);
    };
    is_resident(job.target) ? add_target(on_device(job.target)) : add_target(host_[job.target]);
    return with_scalar ? args.scalar(kScalar) : args;
  }

  void apply(const Job& job) {
    replayable_.reset();
    if (job.ending != Job::Ending::kSucceeds) return;
    const std::uint32_t addend = job.reads ? model_[job.source].back() : kScalar;
    for (std::uint32_t at = 0; at < size_; ++at)
      model_[job.target][at] =
          model_[job.source][at] + addend + (job.accumulates ? model_[job.target][at] : 0);
  }

  void apply(const Job& job, const RunOptions& options) {
    apply(job);
    is_replay_known_ = true;
    if (job.ending == Job::Ending::kSucceeds && options.runtime == Runtime::kHostBuilt)
      replayable_ = job;
  }

  void check(const Job& job, const std::function<Result<RunReport>()>& outcome) {
    try {
      const Result<RunReport> report = outcome();
      require(job.ending != Job::Ending::kThrows, "an exception is lost");
      const std::array<Verdict, 3> verdicts{
          std::nullopt, failure(kIoError, "planned"),
          failure(kKernelFailed, "task 0 (kernel \"failing\", lifecycle.cpp:")};
      if (!session_.expect(report, verdicts[std::to_underlying(job.ending)])) return;
      require_equal(report->completed, job.in_graph ? 1 : 2, "the count");
      require_equal(report->counters.slots, report->completed, "the number of slots");
    } catch (const std::range_error&) {
      require(job.ending == Job::Ending::kThrows, "an exception comes from another run");
    }
  }

  void settle() {
    // A call that waits, or else the handles do.
    const bool waited = choices_.percent(50);
    if (waited) std::ignore = worker_.device_bytes_in_use();
    for (; !pending_.empty(); pending_.pop_back()) {
      auto& [job, handle] = pending_.back();
      require(!waited || handle.done(), "a run is in flight after a call that waits");
      check(job, [&] {
        return choices_.percent(30) ? handle.wait(std::chrono::nanoseconds::max()).value()
                                    : handle.wait();
      });
      require(pending_.front().second.done(), "runs end out of order");
      const RunHandle moved = std::move(handle);
      // NOLINTNEXTLINE(bugprone-use-after-move): what that does is documented.
      session_.expect(handle.wait({}).value(), failure(kInvalidState, "moved elsewhere"));
    }
    for (std::uint32_t tensor = 0; tensor < kTensors; ++tensor) {
      if (is_resident(tensor))
        session_.succeed(worker_.copy_from(std::as_writable_bytes(std::span(host_[tensor])),
                                           addresses_[tensor]));
      require_equal(host_[tensor], model_[tensor]);
    }
  }

  CallableHandle register_job(const Job& job) {
    return session_.succeed(worker_.register_callable(
        {{Direction::kIn, job.accumulates ? Direction::kInOut : Direction::kOut},
         1,
         orchestration_of(job, session_)}));
  }

  void run() {
    const Job job = draw_job();
    const RunOptions options = session_.draw_options();
    if (job.ending == Job::Ending::kSucceeds && choices_.percent(30) &&
        fails_in_the_driver(job, options))
      return;
    check(job, [&] { return worker_.run(args_of(job), orchestration_of(job, session_), options); });
    apply(job, options);
    if (job.ending == Job::Ending::kSucceeds) {
      require((worker_.last_build() != nullptr) ==
                  (options.runtime == Runtime::kHostBuilt || options.trace),
              "last_build() is wrong about having a graph");
    }
    settle();
  }

  // Nothing is copied back. Says false if it made no such run.
  bool fails_in_the_driver(const Job& job, const RunOptions& options) {
    if (is_resident(job.target)) return false;
    settle();
    session_.faults.arm(choices_.below(14), /*lasting=*/true);
    const Result<RunReport> report =
        worker_.run(args_of(job), orchestration_of(job, session_), options);
    const std::optional<ErrorCode> code = session_.faults.first_error();
    session_.faults.reset();
    if (session_.expect(report, code ? Verdict(failure(*code)) : std::nullopt)) apply(job);
    is_replay_known_ = false;
    settle();
    return true;
  }

  void submit() {
    const Job job = draw_job();
    const RunOptions options = session_.draw_options();
    pending_.emplace_back(
        job, session_.succeed(
                 choices_.percent(30)
                     ? worker_.submit(args_of(job), register_job(job), options)
                     : worker_.submit(args_of(job), orchestration_of(job, session_), options)));
    require(pending_.size() < 3 || pending_[pending_.size() - 3].second.done(),
            "three runs are in flight");
    apply(job, options);
  }

  void run_built() {
    Job job = draw_job();
    job.ending = Job::Ending::kSucceeds;
    const BuildLease lease =
        session_.succeed(worker_.build(args_of(job), orchestration_of(job, session_)));
    // Another build must leave it alone.
    const Packet packet =
        session_.succeed(worker_.build(args_of(job), orchestration_of(job, session_))).serialize();
    require(std::ranges::equal(packet.bytes(), lease.serialize().bytes()),
            "one program has two packets");
    for (std::uint32_t left = choices_.between(1, 2); left > 0; --left) {
      const RunOptions options = session_.draw_options(Runtime::kHostBuilt);
      check(job, [&] {
        return choices_.percent(50) ? worker_.run(args_of(job, false), packet, options)
                                    : worker_.run(args_of(job), lease, options);
      });
      apply(job, options);
      require(worker_.last_build() == nullptr,
              "last_build() has a graph that the run did not build");
    }
    settle();
  }

  void replay() {
    if (!is_replay_known_) return;
    const Result<RunReport> report = worker_.replay(session_.draw_options(Runtime::kHostBuilt));
    if (session_.expect(
            report, only_if(!replayable_, failure(kInvalidState, "no successful run to replay")))) {
      const Job job = *replayable_;
      require_equal(report->completed, job.in_graph ? 1 : 2, "the count");
      if (is_resident(job.target)) apply(job);
      replayable_ = job;
    }
    settle();
  }

  // Each registration records its graph once, for as long as the cache may keep it.
  void count_definitions() {
    Job job = draw_job();
    job.ending = Job::Ending::kSucceeds;
    job.in_graph = true;
    const std::array callables{register_job(job), register_job(job)};
    std::set<std::uint32_t> cached;
    for (int left = 3; left > 0; --left) {
      const bool keeps = !choices_.percent(25);
      worker_.limit_definition_cache(keeps ? 64 << 20 : 0);
      if (!keeps) cached.clear();
      const std::uint32_t which = choices_.below(2);
      const RunOptions options = session_.draw_options();
      const RunReport report =
          session_.succeed(worker_.run(args_of(job), callables[which], options));
      apply(job, options);
      require_equal(report.counters.hits, cached.count(which), "the number of hits");
      require_equal(report.counters.records, 1 - cached.count(which), "the number of records");
      require(report.rings == worker_.last_ring_use(), "last_ring_use() differs from the report");
      if (keeps) cached.insert(which);
    }
    worker_.limit_definition_cache(64 << 20);
    settle();
  }

  Session& session_;
  props::Choices& choices_ = session_.choices;
  Worker& worker_ = session_.worker;
  const std::uint32_t size_ = one_of(choices_, {1U, 16U, 17U, 300U});
  std::array<Words, kTensors> model_;
  std::array<Words, kTensors> host_;
  std::array<DeviceAddress, kTensors> addresses_{};
  // Another episode, or a failure of the driver, may have left a run to replay.
  bool is_replay_known_ = false;
  std::optional<Job> replayable_;
  // Last, since ending a handle waits for its run.
  std::deque<std::pair<Job, RunHandle>> pending_;
};

}  // namespace

void use_a_worker(Session& session) { Lifecycle(session).play(); }

}  // namespace lockstep::fuzz::api
