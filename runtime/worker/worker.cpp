#include "runtime/worker/worker.h"

#include "runtime/worker/state.h"

namespace lockstep {

Worker::Worker(const Arch& arch, const DeviceOptions& options)
    : state_(std::make_unique<State>(arch, options)) {}
Worker::Worker(Worker&& other) noexcept = default;
Worker& Worker::operator=(Worker&& other) noexcept = default;
Worker::~Worker() = default;

Result<KernelId> Worker::register_kernel(std::string name, CoreType core, KernelFunction function) {
  return register_kernel({std::move(name), core, std::move(function)});
}

Result<KernelId> Worker::register_kernel(KernelSpec spec) {
  return state_->exclusively([&] { return state_->device.kernels().add(std::move(spec)); });
}

Result<CallableHandle> Worker::register_callable(CallableSpec spec) {
  return state_->from_outside([&] { return state_->callables.add(std::move(spec)); });
}

Status Worker::unregister(const CallableHandle& callable) {
  return state_->exclusively([&] { return state_->callables.remove(callable); });
}

KernelTable& Worker::kernels() { return device().kernels(); }
Device& Worker::device() { return state_->settled().device; }
const Arch& Worker::arch() const { return state_->device.arch(); }
const HostBuild* Worker::last_build() const {
  const std::optional<BuildLease>& build = state_->settled().own_build;
  return build ? build->get() : nullptr;
}
Result<RunTrace> Worker::last_trace() const {
  return state_->exclusively([&] { return state_->last_trace(); });
}
RingUse Worker::last_ring_use() const { return state_->settled().ring_use; }
void Worker::limit_definition_cache(std::size_t bytes) {
  state_->settled().builder.definition_cache().set_limit(bytes);
}
std::uint64_t Worker::device_bytes_in_use() const {
  return state_->settled().device.memory().bytes_in_use();
}

Result<BuildLease> Worker::build(const RunArgs& args, const Orchestrate& orchestrate) {
  return state_->exclusively([&] { return state_->build(args, orchestrate); });
}

Result<RunReport> Worker::run(const RunArgs& args, const Orchestrate& orchestrate,
                              const RunOptions& options) {
  return state_->exclusively([&] { return state_->run(args, orchestrate, options); });
}

Result<RunReport> Worker::run(const RunArgs& args, const CallableHandle& callable,
                              const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    auto orchestrate = state_->callables.orchestration_for(callable, args);
    LOCKSTEP_TRY(orchestrate);
    return state_->run(args, **orchestrate, options);
  });
}

Result<RunReport> Worker::run(const RunArgs& args, const BuildLease& build,
                              const RunOptions& options) {
  return state_->exclusively([&] { return state_->run(args, build, options); });
}

Result<RunReport> Worker::run(const RunArgs& args, const Packet& packet,
                              const RunOptions& options) {
  return state_->exclusively([&] { return state_->run(args, packet, options); });
}

Result<RunReport> Worker::replay(const RunOptions& options) {
  return state_->exclusively([&] { return state_->replay(options); });
}

Result<RunHandle> Worker::submit(const RunArgs& args, Orchestrate orchestrate,
                                 const RunOptions& options) {
  return state_->from_outside([&] {
    return state_->submit(args, std::make_shared<Orchestrate>(std::move(orchestrate)), options);
  });
}

Result<RunHandle> Worker::submit(const RunArgs& args, const CallableHandle& callable,
                                 const RunOptions& options) {
  return state_->from_outside([&]() -> Result<RunHandle> {
    auto orchestrate = state_->callables.orchestration_for(callable, args);
    LOCKSTEP_TRY(orchestrate);
    return state_->submit(args, std::move(*orchestrate), options);
  });
}

Result<DeviceAddress> Worker::malloc(std::uint64_t bytes) {
  return state_->exclusively([&] { return state_->device.malloc(bytes); });
}

Status Worker::free(DeviceAddress address) {
  return state_->exclusively([&] { return state_->device.free(address); });
}

Status Worker::copy_to(DeviceAddress destination, std::span<const std::byte> source) {
  return state_->exclusively([&] { return state_->device.copy_to(destination, source); });
}

Status Worker::copy_from(std::span<std::byte> destination, DeviceAddress source) {
  return state_->exclusively([&] { return state_->device.copy_from(destination, source); });
}

}  // namespace lockstep
