// Submitted runs, each prepared while the one before it executes.
#include <algorithm>

#include "runtime/worker/state.h"

namespace lockstep {
namespace {

// A build is given a pending tensor as if it were resident, at one of these addresses, which no
// device has. So it is known when the orchestration reads an element, and must wait.
constexpr std::uint64_t kPendingAddresses = std::uint64_t{1} << 63;
constexpr std::uint64_t kPendingStride = std::uint64_t{1} << 36;

bool overlap(std::span<const std::byte> first, std::span<const std::byte> second) {
  const std::less<> before;
  return !first.empty() && !second.empty() && before(first.data(), second.data() + second.size()) &&
         before(second.data(), first.data() + first.size());
}

}  // namespace

struct Worker::State::Preparation {
  std::optional<BuildLease> build;
  // Of the workspace's packet; or why the build failed. Empty if the orchestration threw.
  std::optional<Result<CheckedPacket>> checked;
  std::exception_ptr exception;
};

bool Worker::State::is_pending(const RunTensor& tensor) const {
  return !queue_.is_idle() && std::ranges::any_of(latest_.outputs, [&](const auto& output) {
    return overlap(output, tensor.source);
  });
}

Result<BuildLease> Worker::State::build_ahead(const RunArgs& args, const Orchestrate& orchestrate) {
  RunArgs shown;
  for (RunTensor tensor : args.tensors()) {
    if (is_pending(tensor)) {
      tensor.source = {};
      tensor.resident = DeviceAddress{kPendingAddresses + shown.tensors().size() * kPendingStride};
    }
    shown.add(std::move(tensor));
  }
  for (const Scalar scalar : args.scalars()) shown.scalar(scalar);
  if (args.assumes_written()) shown.assume_written();

  const auto read = [&](std::span<std::byte> element, DeviceAddress source) -> Status {
    queue_.wait_until_at_most(0);
    const std::uint64_t address = std::to_underlying(source);
    const std::uint64_t index = (address - kPendingAddresses) / kPendingStride;
    const std::uint64_t start = address % kPendingStride;
    if (address < kPendingAddresses || index >= args.tensors().size() ||
        shown.tensors()[index].resident == args.tensors()[index].resident) {
      return device.copy_from(element, source);
    }
    const RunTensor& tensor = args.tensors()[index];
    if (fits_within(start, element.size(), tensor.source.size())) {
      copy_bytes(element.data(), tensor.source.subspan(start, element.size()));
      return {};
    }
    if (tensor.resident) return device.copy_from(element, *tensor.resident + start);
    return fail(ErrorCode::kInvalidArgument, "it is past the end of the tensor's data");
  };
  return builder.build(shown, orchestrate, std::cref(read));
}

Worker::State::Preparation Worker::State::prepare(
    const std::function<Result<BuildLease>()>& make_build, Workspace& workspace) {
  Preparation prepared;
  try {
    prepared.checked = or_out_of_memory([&]() -> Result<CheckedPacket> {
      Result<BuildLease> built = make_build();
      LOCKSTEP_TRY(built);
      workspace.packet.serialize(prepared.build.emplace(std::move(*built))->image.view());
      return CheckedPacket::check(workspace.packet, device.kernels());
    });
  } catch (...) {
    prepared.exception = std::current_exception();
  }
  return prepared;
}

Worker::State::Preparation Worker::State::prepare_ahead(const RunArgs& args,
                                                        const Orchestrate& orchestrate,
                                                        Workspace& workspace) {
  Preparation prepared = prepare([&] { return build_ahead(args, orchestrate); }, workspace);
  if (prepared.checked && *prepared.checked) {
    const std::scoped_lock lock(spare_arena_mutex_);
    workspace.staging.copy_ahead(args.tensors(), (*prepared.checked)->view().image,
                                 [this](const RunTensor& tensor) { return !is_pending(tensor); });
  }
  return prepared;
}

Result<RunReport> Worker::State::run(const RunArgs& args, Preparation& prepared,
                                     const RunOptions& options) {
  const ScopeExit forget([this] { staging().forget_copies(); });
  LOCKSTEP_TRY(begin_run(options));
  if (prepared.exception) std::rethrow_exception(prepared.exception);
  own_build = std::move(prepared.build);
  LOCKSTEP_TRY(*prepared.checked);
  return launch(args, **prepared.checked, own_build->get(), options);
}

Result<RunHandle> Worker::State::submit(const RunArgs& args,
                                        std::shared_ptr<const Orchestrate> orchestrate,
                                        const RunOptions& options) {
  queue_.wait_until_at_most(1);
  const bool is_first = queue_.is_idle();
  // Work on streams runs while the host waits, and so must not be left to the queue's thread.
  if (is_first) LOCKSTEP_TRY(device.streams().drain());

  Submission next{.workspace = is_first ? current_ : 1 - latest_.workspace,
                  .is_streamed = options.runtime == Runtime::kStreaming};
  for (const RunTensor& tensor : args.tensors()) {
    if (is_returned(tensor.direction)) next.outputs.emplace_back(tensor.destination);
  }
  Workspace& workspace = workspaces_[next.workspace];
  bool is_queued = false;
  const ScopeExit undo([&] {
    if (is_queued) return;
    const std::scoped_lock lock(spare_arena_mutex_);
    workspace.staging.forget_copies();
  });
  std::optional<Preparation> prepared;
  if (!next.is_streamed && !is_first && latest_.is_streamed) {
    // A streamed run has the builder until it ends.
    next.built = std::make_shared<std::latch>(1);
  } else if (!next.is_streamed) {
    if (latest_.built != nullptr) latest_.built->wait();
    // Staging overwrites the tensors that a replay would use.
    if (is_first) replayable_ = false;
    prepared = prepare_ahead(args, *orchestrate, workspace);
  }
  Result<RunHandle> handle = queue_.push(
      [this, args = args, options = options, orchestrate = std::move(orchestrate),
       prepared = std::move(prepared), index = next.workspace, built = next.built]() mutable {
        current_ = index;
        if (built != nullptr) {
          const ScopeExit open([&] { built->count_down(); });
          prepared = prepare([&] { return build(args, *orchestrate); }, workspaces_[index]);
        }
        return prepared ? run(args, *prepared, options) : run(args, *orchestrate, options);
      });
  is_queued = handle.has_value();
  if (is_queued) latest_ = std::move(next);
  return handle;
}

}  // namespace lockstep
