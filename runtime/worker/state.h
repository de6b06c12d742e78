// What is behind a Worker. Blocking runs are in state.cpp, and submitted ones in submission.cpp.
#pragma once

#include <latch>

#include "runtime/base/scope_exit.h"
#include "runtime/build/builder.h"
#include "runtime/device/slot.h"
#include "runtime/ring/streaming_runtime.h"
#include "runtime/worker/run_queue.h"
#include "runtime/worker/staging.h"
#include "runtime/worker/worker.h"

namespace lockstep {

// While runs are in flight, the queue's thread has the device, the slot and the current workspace.
// The submitting thread has the callables and the other workspace, and the builder unless the run
// in flight needs it.
class Worker::State {
 public:
  State(const Arch& arch, const DeviceOptions& options)
      : device(arch, with_own_id(options)), memory_bytes_(options.memory_bytes) {}

  // Refuses a call from inside an orchestration or a kernel of this same worker.
  template <class Call>
  auto from_outside(const Call& call) -> decltype(call()) {
    if (queue_.is_busy_for_another_thread() || busy_.exchange(true, std::memory_order_acquire)) {
      return fail(ErrorCode::kInvalidState, "the worker is in the middle of a run");
    }
    const ScopeExit release([this] { busy_.store(false, std::memory_order_release); });
    return or_out_of_memory(call);
  }

  // The same, once the submitted runs are done.
  template <class Call>
  auto exclusively(const Call& call) -> decltype(call()) {
    return from_outside([&] {
      queue_.wait_until_at_most(0);
      return call();
    });
  }

  // For calls that cannot refuse: waits for the submitted runs, unless they might be the caller.
  State& settled() {
    if (!queue_.is_busy_for_another_thread()) queue_.wait_until_at_most(0);
    return *this;
  }

  [[nodiscard]] Result<BuildLease> build(const RunArgs& args, const Orchestrate& orchestrate);
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const Orchestrate& orchestrate,
                                      const RunOptions& options);
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const BuildLease& build,
                                      const RunOptions& options);
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const Packet& stored,
                                      const RunOptions& options);
  [[nodiscard]] Result<RunReport> replay(const RunOptions& options);
  [[nodiscard]] Result<RunHandle> submit(const RunArgs& args,
                                         std::shared_ptr<const Orchestrate> orchestrate,
                                         const RunOptions& options);
  [[nodiscard]] Result<RunTrace> last_trace() const;

  Device device;
  Builder builder{device.arch(), device.kernels()};
  std::optional<BuildLease> own_build;
  RingUse ring_use;
  Callables callables;

 private:
  // What a run needs to itself from its preparation to its end.
  struct Workspace {
    explicit Workspace(Device& device) : staging(device.memory(), device.resident()) {}

    Packet packet;
    Staging staging;
  };

  // The latest submitted run, as far as the next one must know it.
  struct Submission {
    std::size_t workspace = 0;
    bool is_streamed = false;
    // For a host-built run that is prepared in its own turn. Opens once it is done with the
    // builder.
    std::shared_ptr<std::latch> built;
    std::vector<std::span<const std::byte>> outputs;
  };

  // How far a run's preparation got before its turn.
  struct Preparation;

  [[nodiscard]] DeviceOptions with_own_id(DeviceOptions options) const;
  [[nodiscard]] Packet& packet() { return workspaces_[current_].packet; }
  [[nodiscard]] Staging& staging() { return workspaces_[current_].staging; }

  [[nodiscard]] Status begin_run(const RunOptions& options);
  [[nodiscard]] Result<RunReport> stream(const RunArgs& args, const Orchestrate& orchestrate,
                                         const RunOptions& options);
  void expect_execution(bool is_streamed);
  // After an execution, whether it failed or not.
  [[nodiscard]] Result<RunReport> copy_back(const RunArgs& args, Result<RunReport> report);
  // Both run packet().
  [[nodiscard]] Result<RunReport> launch(const RunArgs& args, const HostBuild* build,
                                         const RunOptions& options);
  [[nodiscard]] Result<RunReport> launch(const RunArgs& args, const CheckedPacket& checked,
                                         const HostBuild* build, const RunOptions& options);
  // Stages the tensors, and seals a larger slot if need be.
  [[nodiscard]] Status make_room(const RunArgs& args, const CheckedPacket& checked,
                                 const RunOptions& options, std::uint64_t definition_room);
  // What is kept from other runs must never be why a run does not fit.
  void release_kept_memory();

  // Whether the run in flight may still write the tensor's host contents.
  [[nodiscard]] bool is_pending(const RunTensor& tensor) const;
  [[nodiscard]] Result<BuildLease> build_ahead(const RunArgs& args, const Orchestrate& orchestrate);
  [[nodiscard]] Preparation prepare(const std::function<Result<BuildLease>()>& make_build,
                                    Workspace& workspace);
  [[nodiscard]] Preparation prepare_ahead(const RunArgs& args, const Orchestrate& orchestrate,
                                          Workspace& workspace);
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, Preparation& prepared,
                                      const RunOptions& options);

  std::uint64_t memory_bytes_;
  std::array<Workspace, 2> workspaces_{Workspace(device), Workspace(device)};
  std::size_t current_ = 0;
  // Held to copy into, or take away, the arena of the workspace that is not current.
  std::mutex spare_arena_mutex_;
  std::optional<Slot> slot_;
  // Made by the first streamed run.
  std::optional<StreamingRuntime> streaming_;
  bool replayable_ = false;
  // The device's number for the execution of the last run, if it got that far.
  std::uint64_t execution_ = 0;
  bool was_streamed_ = false;
  std::atomic<bool> busy_ = false;
  Submission latest_;
  // Last, since its runs use all the rest.
  RunQueue queue_;
};

}  // namespace lockstep
