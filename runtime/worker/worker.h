// The one header that a program needs.
#pragma once

#include <memory>

#include "runtime/build/lease.h"
#include "runtime/build/orchestration.h"
#include "runtime/build/run_args.h"
#include "runtime/device/device.h"
#include "runtime/worker/callables.h"
#include "runtime/worker/run_handle.h"

namespace lockstep {

// Runs programs on one simulated device, which it owns. Memory and threads are kept between runs.
//
// Use a worker from one thread at a time; separate workers are independent. A failed run copies
// nothing back and leaves the worker usable, though a resident tensor keeps what was written to it.
//
// While submitted runs are in flight, every call but submit(), register_callable() and arch() first
// waits for them, and so does the destructor. Until they are done the worker belongs to the thread
// that submitted them: any other is refused, and may not use the calls that give no Result.
class Worker {
 public:
  explicit Worker(const Arch& arch = *architectures().front(), const DeviceOptions& options = {});
  Worker(Worker&& other) noexcept;
  Worker& operator=(Worker&& other) noexcept;
  ~Worker();

  [[nodiscard]] Result<KernelId> register_kernel(std::string name, CoreType core,
                                                 KernelFunction function);
  // For a kernel with a signature, or one that waits for peers.
  [[nodiscard]] Result<KernelId> register_kernel(KernelSpec spec);
  // For register_builtins().
  [[nodiscard]] KernelTable& kernels();
  // For kernel mode. Do not use it while submitted runs are in flight.
  [[nodiscard]] Device& device();
  [[nodiscard]] const Arch& arch() const;

  // Each registration has Graph Definitions of its own, whatever its orchestration's address.
  [[nodiscard]] Result<CallableHandle> register_callable(CallableSpec spec);
  // The orchestration has been destroyed when this returns.
  [[nodiscard]] Status unregister(const CallableHandle& callable);

  // Builds the task graph, stages the tensors, runs it and copies the results back. An exception
  // from `orchestrate` passes through.
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const Orchestrate& orchestrate,
                                      const RunOptions& options = {});
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const CallableHandle& callable,
                                      const RunOptions& options = {});
  // The same in two steps. Building uses only the arguments' names, directions, dtypes and shapes,
  // and any elements that the orchestration reads. A build can be run any number of times, on any
  // worker with the same kernels, and tried again after a failure.
  [[nodiscard]] Result<BuildLease> build(const RunArgs& args, const Orchestrate& orchestrate);
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const BuildLease& build,
                                      const RunOptions& options = {});
  // The same from a stored packet, which is not trusted. Scalars were fixed when it was built.
  [[nodiscard]] Result<RunReport> run(const RunArgs& args, const Packet& packet,
                                      const RunOptions& options = {});
  // Executes the last run's graph again, if that run succeeded, on its tensors as they now are on
  // the device. Nothing is staged or copied back.
  [[nodiscard]] Result<RunReport> replay(const RunOptions& options = {});

  // Starts a run behind those submitted earlier, with the results of blocking runs in that order.
  // It first waits until at most one is in flight. An error means that nothing was submitted; the
  // run's own errors come from its handle.
  //
  // Until the run is done it borrows the host tensors, and whatever the orchestration refers to.
  // The orchestration runs inside this call, or later on the worker's own thread if this run is
  // streamed or comes right behind a streamed one.
  [[nodiscard]] Result<RunHandle> submit(const RunArgs& args, Orchestrate orchestrate,
                                         const RunOptions& options = {});
  [[nodiscard]] Result<RunHandle> submit(const RunArgs& args, const CallableHandle& callable,
                                         const RunOptions& options = {});

  // The graph of the last run, valid until the next. Null unless the run built one itself, or
  // was streamed with a trace.
  [[nodiscard]] const HostBuild* last_build() const;
  // RunReport::rings, also for a streamed run that failed.
  [[nodiscard]] RingUse last_ring_use() const;
  // All that the last run or replay traced, whether or not it succeeded. Empty if nothing was
  // executed, or if a streamed run left no graph to number its tasks by.
  [[nodiscard]] Result<RunTrace> last_trace() const;

  // Graph Definitions are kept between runs, up to about this much host memory; 64 MiB at first.
  void limit_definition_cache(std::size_t bytes);

  // As Device's.
  [[nodiscard]] Result<DeviceAddress> malloc(std::uint64_t bytes);
  [[nodiscard]] Status free(DeviceAddress address);
  [[nodiscard]] Status copy_to(DeviceAddress destination, std::span<const std::byte> source);
  [[nodiscard]] Status copy_from(std::span<std::byte> destination, DeviceAddress source);
  // Includes what the worker keeps for runs.
  [[nodiscard]] std::uint64_t device_bytes_in_use() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep
