#include "conformance/scenes/scene_launch.h"

#include <tuple>

#include "runtime/launch/context.h"

namespace lockstep::conformance {
namespace {

// The second replay finds the slot as the first has left it.
constexpr std::uint32_t kReplays = 2;

class SceneLaunch {
 public:
  explicit SceneLaunch(Device& device) : device_(device), context_(device) {}
  SceneLaunch(const SceneLaunch&) = delete;
  SceneLaunch& operator=(const SceneLaunch&) = delete;
  ~SceneLaunch() {
    if (graph_) std::ignore = streams().destroy(*graph_);
    if (stream_ != StreamId{}) std::ignore = streams().destroy(stream_);
    for (const DeviceAddress address : allocated_) std::ignore = device_.free(address);
  }

  Status prepare(const RunArgs& host_args, const Orchestrate& orchestrate,
                 const RunOptions& options) {
    std::vector<Direction> directions;
    // Each keeps its source, for the orchestration's element reads.
    for (RunTensor tensor : host_args.tensors()) {
      const Result<DeviceAddress> address = device_.malloc(tensor.source.size());
      LOCKSTEP_TRY(address);
      tensor.resident = allocated_.emplace_back(*address);
      directions.push_back(tensor.direction);
      args_.add(std::move(tensor));
    }
    for (const Scalar value : host_args.scalars()) args_.scalar(value);

    Callable callable(std::move(directions), size32(args_.scalars()), orchestrate);
    const Result<Requirements> needs = context_.requirements(callable, args_);
    LOCKSTEP_TRY(needs);
    LOCKSTEP_TRY(context_.init(options, *needs));
    const Result<CallableId> id = context_.prepare_callable(std::move(callable));
    LOCKSTEP_TRY(id);
    id_ = *id;
    const Result<StreamId> stream = streams().create_stream();
    LOCKSTEP_TRY(stream);
    stream_ = *stream;
    return {};
  }

  Result<std::uint32_t> launch_eagerly() {
    return on_fresh_contents([this] { return context_.launch(id_, args_, stream_); });
  }

  Result<std::uint32_t> capture_and_replay() {
    LOCKSTEP_TRY(capture_on_other_contents());
    Result<std::uint32_t> completed;
    for (std::uint32_t replay = 0; replay < kReplays && completed; ++replay) {
      completed = on_fresh_contents([this] { return streams().launch(*graph_, stream_); });
    }
    return completed;
  }

  Status finish() {
    for (const RunTensor& tensor : args_.tensors()) {
      if (!is_returned(tensor.direction)) continue;
      LOCKSTEP_TRY(device_.copy_from(tensor.destination, *tensor.resident));
    }
    return context_.close();
  }

 private:
  [[nodiscard]] Streams& streams() const { return device_.streams(); }

  Status capture_on_other_contents() {
    for (const RunTensor& tensor : args_.tensors()) {
      const std::vector other(tensor.source.size(), std::byte{0xFF});
      LOCKSTEP_TRY(device_.copy_to(*tensor.resident, other));
    }
    LOCKSTEP_TRY(streams().begin_capture(stream_));
    const Status launched = context_.launch(id_, args_, stream_);
    const Result<CapturedGraphId> graph = streams().end_capture(stream_);
    if (graph) graph_ = *graph;
    LOCKSTEP_TRY(launched);
    LOCKSTEP_TRY(graph);
    return {};
  }

  // OUT tensors are written too, so that no result is left from the replay before.
  Result<std::uint32_t> on_fresh_contents(const std::function<Status()>& enqueue) {
    const std::uint64_t before = context_.tasks_completed();
    for (const RunTensor& tensor : args_.tensors()) {
      LOCKSTEP_TRY(device_.copy_to(*tensor.resident, tensor.source));
    }
    LOCKSTEP_TRY(enqueue());
    LOCKSTEP_TRY(streams().synchronize(stream_));
    return static_cast<std::uint32_t>(context_.tasks_completed() - before);
  }

  Device& device_;
  std::vector<DeviceAddress> allocated_;
  RunArgs args_;
  LaunchContext context_;
  CallableId id_{};
  StreamId stream_{};
  std::optional<CapturedGraphId> graph_;
};

}  // namespace

Result<std::uint32_t> run_in_kernel_mode(Device& device, const RunArgs& host_args,
                                         const Orchestrate& orchestrate, const RunOptions& options,
                                         SceneMode mode) {
  SceneLaunch launch(device);
  LOCKSTEP_TRY(launch.prepare(host_args, orchestrate, options));
  Result<std::uint32_t> completed =
      mode == SceneMode::kReplayed ? launch.capture_and_replay() : launch.launch_eagerly();
  LOCKSTEP_TRY(completed);
  LOCKSTEP_TRY(launch.finish());
  return completed;
}

}  // namespace lockstep::conformance
