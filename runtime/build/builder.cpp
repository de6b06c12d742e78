#include "runtime/build/builder.h"

#include "runtime/base/scope_exit.h"
#include "runtime/build/numbered_orchestration.h"

namespace lockstep {
namespace {

// Tells orchestrations apart: lambdas by their type, functions by their address, and registered
// callables by their number, with a bit that no address has.
std::uint64_t callable_hash(const Orchestrate& orchestrate) {
  if (const auto* numbered = orchestrate.target<NumberedOrchestration>())
    return numbered->number | std::uint64_t{1} << 63;
  const auto* function = orchestrate.target<void (*)(Orchestration&)>();
  return function != nullptr ? std::bit_cast<std::uintptr_t>(*function)
                             : std::bit_cast<std::uintptr_t>(&orchestrate.target_type());
}

}  // namespace

Result<BuildLease> Builder::build(const RunArgs& args, const Orchestrate& orchestrate,
                                  const ResidentReader& read_resident, TaskSink* sink) {
  return or_out_of_memory([&]() -> Result<BuildLease> {
    if (!orchestrate) return fail(ErrorCode::kInvalidArgument, "the orchestration is empty");
    if (run_args_ != nullptr)
      return fail(ErrorCode::kInvalidState, "the builder is in the middle of a build");
    // The recorder always works on `build_`, so the storage moves in now and out at the end.
    std::unique_ptr<HostBuild> storage = storage_->take();
    HostBuild& lent = *storage;
    BuildLease lease(std::move(storage), storage_);
    std::swap(build_, lent);
    run_args_ = &args;
    const ScopeExit finish([&] {
      std::swap(build_, lent);
      run_args_ = nullptr;
    });
    LOCKSTEP_TRY(record(orchestrate, read_resident, sink));
    return lease;
  });
}

Status Builder::record(const Orchestrate& orchestrate, const ResidentReader& read_resident,
                       TaskSink* sink) {
  const RunArgs& args = *run_args_;
  recorder_.clear(sink);
  build_.scalars.assign(args.scalars().begin(), args.scalars().end());
  build_.shapes.clear();
  for (const RunTensor& tensor : args.tensors()) build_.shapes.push_back(tensor.shape);
  elements_.begin(args, read_resident);
  recorder_.buffers().assume_written(args.assumes_written());
  graphs_.begin(callable_hash(orchestrate), args.assumes_written());
  for (const RunTensor& tensor : args.tensors())
    LOCKSTEP_TRY(recorder_.buffers().add_argument(tensor));

  Orchestration orchestration(*this, recorder_);
  const auto run = [&] {
    try {
      orchestrate(orchestration);
    } catch (const HostElements::Abandoned&) {
      // It is meant for another builder, whose orchestration started this build.
      if (!recorder_.failed()) throw;
    }
  };
  if (sink == nullptr)
    run();
  else
    LOCKSTEP_TRY(sink->run(recorder_, std::cref(run)));
  if (std::optional<Error> error = recorder_.take_error())
    return std::unexpected(std::move(*error));
  LOCKSTEP_TRY(recorder_.buffers().check_outputs());
  return graphs_.finish(recorder_);
}

}  // namespace lockstep
