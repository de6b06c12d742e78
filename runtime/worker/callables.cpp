#include "runtime/worker/callables.h"

#include <fmt/core.h>

#include "runtime/build/numbered_orchestration.h"

namespace lockstep {

Result<CallableHandle> Callables::add(CallableSpec spec) {
  if (!spec.orchestrate) return fail(ErrorCode::kInvalidArgument, "the orchestration is empty");
  spec.orchestrate = NumberedOrchestration{++registrations_, std::move(spec.orchestrate)};
  CallableHandle handle;
  handle.spec_ = *specs_.insert(std::make_shared<const CallableSpec>(std::move(spec))).first;
  return handle;
}

Result<std::shared_ptr<const CallableSpec>> Callables::find(const CallableHandle& handle) const {
  std::shared_ptr<const CallableSpec> spec = handle.spec_.lock();
  if (specs_.contains(spec)) return spec;
  return fail(ErrorCode::kInvalidArgument,
              spec != nullptr ? "the callable belongs to another worker"
                              : "the callable has been unregistered, or was never registered");
}

Status Callables::remove(const CallableHandle& handle) {
  Result<std::shared_ptr<const CallableSpec>> found = find(handle);
  LOCKSTEP_TRY(found);
  specs_.erase(*found);
  return {};
}

Result<std::shared_ptr<const Orchestrate>> Callables::orchestration_for(
    const CallableHandle& handle, const RunArgs& args) const {
  Result<std::shared_ptr<const CallableSpec>> found = find(handle);
  LOCKSTEP_TRY(found);
  const CallableSpec& spec = **found;
  const std::span<const RunTensor> tensors = args.tensors();
  if (tensors.size() != spec.directions.size() || args.scalars().size() != spec.scalars) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("the callable takes {} tensors and {} scalars, not {} and {}",
                    spec.directions.size(), spec.scalars, tensors.size(), args.scalars().size()));
  }
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (tensors[index].direction == spec.directions[index]) continue;
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("the callable takes tensor {} with direction {}, and {} has {}", index,
                            name_of(spec.directions[index]), in_quotes(tensors[index].name),
                            name_of(tensors[index].direction)));
  }
  return std::shared_ptr<const Orchestrate>(*found, &spec.orchestrate);
}

}  // namespace lockstep
