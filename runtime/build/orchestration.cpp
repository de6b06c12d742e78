#include "runtime/build/orchestration.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/build/builder.h"

namespace lockstep {

Tensor Submitted::output(std::uint32_t index) const {
  if (index < outputs_) return builder_->buffers().whole(first_output_ + index);
  builder_->refuse(
      {ErrorCode::kInvalidProgram,
       fmt::format("output {} is asked of a task that allocates {}", index, outputs_)});
  return {};
}

Scope::Scope(Builder& builder) : builder_(builder), id_(builder.buffers().open_scope()) {}

Scope::~Scope() { builder_.buffers().close_scope(id_); }

Tensor Orchestration::tensor(std::size_t index) {
  const std::size_t count = builder_.run_args().tensors().size();
  if (failed()) return {};
  if (index < count) return builder_.buffers().whole(static_cast<std::uint32_t>(index));
  refuse({ErrorCode::kInvalidArgument,
          fmt::format("the orchestration asks for tensor {}, but the run has {}", index, count)});
  return {};
}

Tensor Orchestration::tensor(std::string_view name) {
  const std::span<const RunTensor> tensors = builder_.run_args().tensors();
  const auto count = std::ranges::count(tensors, name, &RunTensor::name);
  if (count == 1) {
    return tensor(std::ranges::find(tensors, name, &RunTensor::name) - tensors.begin());
  }
  refuse({ErrorCode::kInvalidArgument,
          fmt::format("the orchestration asks for tensor {}, but {} of the run's have that name",
                      in_quotes(name), count)});
  return {};
}

Scalar Orchestration::scalar(std::size_t index) {
  const std::span<const Scalar> scalars = builder_.run_args().scalars();
  if (index < scalars.size()) return scalars[index];
  refuse({ErrorCode::kInvalidArgument,
          fmt::format("the orchestration asks for scalar {}, but the run has {}", index,
                      scalars.size())});
  return {};
}

Tensor Orchestration::allocate(const NewTensor& request) {
  if (failed()) return {};
  Result<Tensor> tensor = builder_.buffers().add_temporary(request);
  if (!tensor) refuse(std::move(tensor).error());
  return tensor.value_or(Tensor());
}

Submitted Orchestration::submit(KernelId kernel, const TaskArgs& args, Site site) {
  const KernelSpec* spec = builder_.kernels().spec(kernel);
  const Lane lane = spec != nullptr && spec->core == CoreType::kAic ? Lane::kAic : Lane::kAiv0;
  return builder_.submit({{kernel, kernel, kernel}, 1U << static_cast<std::uint32_t>(lane)}, args,
                         site);
}

Submitted Orchestration::submit(const MixKernels& kernels, const TaskArgs& args, Site site) {
  Builder::Lanes lanes{};
  std::uint32_t lane = 0;
  for (const std::optional<KernelId>& kernel : {kernels.aic, kernels.aiv0, kernels.aiv1}) {
    if (kernel) lanes.mask |= 1U << lane;
    lanes.kernels[lane++] = kernel.value_or(KernelId::kNone);
  }
  return builder_.submit(lanes, args, site);
}

void Orchestration::refuse(Error error) { builder_.refuse(std::move(error)); }

bool Orchestration::failed() const { return builder_.failed(); }

}  // namespace lockstep
