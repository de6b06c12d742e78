#include "runtime/ring/streaming_runtime.h"

#include "runtime/base/scope_exit.h"
#include "runtime/device/bindings.h"
#include "runtime/ring/streamer.h"

namespace lockstep {

// Starts and ends the device around an orchestration, whose calls it passes to the streamer.
class StreamingRuntime::Driver final : private TaskSink {
 public:
  Driver(Device& device, Builder& builder)
      : device_(device), builder_(builder), streamer_(device.machine(), device.memory()) {}

  Outcome run(const RunArgs& args, const Orchestrate& orchestrate, const RunOptions& options,
              const Stage& stage) {
    options_ = &options;
    stage_ = &stage;
    has_started_ = false;
    verdict_ = {};
    const ScopeExit end([this] { streamer_.end(); });
    Result<BuildLease> build = builder_.build(args, orchestrate, {}, this);

    Outcome outcome{.rings = has_started_ ? streamer_.use() : RingUse()};
    outcome.was_launched = build || (has_started_ && streamer_.was_cut_short());
    if (!outcome.was_launched)
      outcome.report = std::unexpected(build.error());
    else if (!verdict_)
      outcome.report = std::unexpected(std::move(verdict_).error());
    else
      outcome.report = report_on(**build);
    if (build && options.trace) outcome.build = std::move(*build);
    return outcome;
  }

  [[nodiscard]] const Streamer& streamer() const { return streamer_; }

  void release_memory() {
    streamer_.release_memory();
    headers_ = Allocation();
  }

 private:
  Status run(Recorder& recorder, const std::function<void()>& orchestrate) override {
    if (device_.machine_is_taken_)
      return fail(ErrorCode::kInvalidState, "the device is busy with a slot's attempt");
    recorder_ = &recorder;
    LOCKSTEP_TRY(bind_arguments(recorder.image().view()));
    LOCKSTEP_TRY(restore());
    LOCKSTEP_TRY(streamer_.begin(recorder, device_.kernels(), arguments_, *options_));
    device_.machine_is_taken_ = true;
    const ScopeExit release([this] { device_.machine_is_taken_ = false; });
    device_.begin(*options_);
    device_.machine().run().ends_temporaries = true;

    std::exception_ptr exception;
    const auto orchestrator = [&](OrchestratorPort& port) noexcept {
      has_started_ = true;
      streamer_.connect(port);
      try {
        orchestrate();
      } catch (...) {
        exception = std::current_exception();
      }
      streamer_.disconnect(!exception && !recorder.failed());
    };
    LOCKSTEP_TRY(device_.execute(*options_, std::cref(orchestrator)));
    if (!exception && (!recorder.failed() || streamer_.was_cut_short()))
      verdict_ = or_out_of_memory([this] { return streamer_.verdict(); });
    LOCKSTEP_TRY(device_.unwind(*options_));
    if (exception) std::rethrow_exception(exception);
    return {};
  }

  // The orchestrator reads elements of them on an AICPU.
  Status bind_arguments(const Image& image) {
    const Result<std::span<const Region>> regions = (*stage_)(image);
    LOCKSTEP_TRY(regions);
    DeviceMemory& memory = device_.memory();
    LOCKSTEP_TRY(check_bindings(image, *regions, memory, aliases_));
    arguments_.clear();
    for (const Region& region : *regions) {
      if (!device_.arch().aicpu_sees_dma) memory.invalidate_aicpu_cache(region);
      LOCKSTEP_TRY(memory.read_on_aicpu(region));
      arguments_.push_back(memory.find_tensor(region));
    }
    return {};
  }

  Status restore() {
    if (headers_.size() == 0) {
      Result<Allocation> headers = device_.memory().allocate(kStreamStateBytes, MemoryUse::kSlot);
      LOCKSTEP_TRY(headers);
      headers_ = std::move(*headers);
    }
    if (options_->poison) poison(headers_.bytes(), ~*options_->poison);
    device_.machine().run().restore_for_streaming(headers_.bytes().data());
    return {};
  }

  RunReport report_on(const HostBuild& build) {
    Machine& machine = device_.machine();
    const SharedHeader& header = *machine.run().header;
    RunReport report{header.completed.at_rest(),
                     machine.collect_trace(),
                     {build.records, build.hits, streamer_.tasks_submitted()},
                     streamer_.use(),
                     streamer_.scope_events(),
                     header.early_dispatches.at_rest()};
    for (BlockEvent& event : report.trace)
      event.task = number_in_image(event.task, size32(build.image.tasks));
    return report;
  }

  // An orchestration that catches an exception from one of these cannot go on.
  template <class Call>
  auto guarded(const Call& call) -> decltype(call()) {
    try {
      return call();
    } catch (const std::bad_alloc&) {
      recorder_->refuse({ErrorCode::kOutOfMemory, "no host memory"});
      throw;
    }
  }

  void take_temporaries() override {
    guarded([this] { streamer_.take_temporaries(); });
  }
  void take_task(const Task& task) override {
    guarded([&] { streamer_.take_task(task); });
  }
  void open_scope(std::source_location site) override {
    guarded([&] { streamer_.open_scope(site); });
  }
  void close_scopes(std::uint32_t depth) noexcept override { streamer_.close_scopes(depth); }
  std::byte* await_element(const ArgRecord& element) override {
    return guarded([&] { return streamer_.await_element(element); });
  }
  [[nodiscard]] std::byte* memory_of_argument(std::size_t index) const override {
    return index < arguments_.size() ? arguments_[index] : nullptr;
  }
  void let_tasks_run() override {
    guarded([this] { streamer_.let_tasks_run(); });
  }

  Device& device_;
  Builder& builder_;
  Streamer streamer_;
  Allocation headers_;
  AliasFinder aliases_;
  std::vector<std::byte*> arguments_;

  // Of the current run.
  const RunOptions* options_ = nullptr;
  const Stage* stage_ = nullptr;
  Recorder* recorder_ = nullptr;
  bool has_started_ = false;
  Status verdict_;
};

StreamingRuntime::StreamingRuntime(Device& device, Builder& builder)
    : driver_(std::make_unique<Driver>(device, builder)) {}

StreamingRuntime::~StreamingRuntime() = default;

StreamingRuntime::Outcome StreamingRuntime::run(const RunArgs& args, const Orchestrate& orchestrate,
                                                const RunOptions& options, const Stage& stage) {
  return driver_->run(args, orchestrate, options, stage);
}

const std::vector<ScopeEvent>& StreamingRuntime::scope_events() const {
  return driver_->streamer().scope_events();
}

void StreamingRuntime::release_memory() { driver_->release_memory(); }

}  // namespace lockstep
