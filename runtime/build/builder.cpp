#include "runtime/build/builder.h"

namespace lockstep {
namespace {

// Tells orchestrations apart: lambdas by their type, and functions by their address.
std::uint64_t callable_hash(const Orchestrate& orchestrate) {
  const auto* function = orchestrate.target<void (*)(Orchestration&)>();
  return function != nullptr ? std::bit_cast<std::uintptr_t>(*function)
                             : std::bit_cast<std::uintptr_t>(&orchestrate.target_type());
}

}  // namespace

Result<const HostBuild*> Builder::build(const RunArgs& args, const Orchestrate& orchestrate,
                                        const ResidentReader& read_resident) {
  if (!orchestrate) return fail(ErrorCode::kInvalidArgument, "the orchestration is empty");
  run_args_ = &args;
  recorder_.clear();
  elements_.begin(args, read_resident);
  graphs_.begin(callable_hash(orchestrate));
  for (const RunTensor& tensor : args.tensors())
    LOCKSTEP_TRY(recorder_.buffers().add_argument(tensor));

  Orchestration orchestration(*this, recorder_);
  orchestrate(orchestration);
  if (std::optional<Error> error = recorder_.take_error())
    return std::unexpected(std::move(*error));
  LOCKSTEP_TRY(recorder_.buffers().check_outputs());
  LOCKSTEP_TRY(graphs_.finish(recorder_));
  return &build_;
}

}  // namespace lockstep
