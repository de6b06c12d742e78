#include "runtime/build/orchestration.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/build/builder.h"

namespace lockstep {
namespace {

Error no_such(ErrorCode code, std::string_view asker, std::string_view what, std::size_t index,
              std::string_view giver, std::size_t count) {
  return {code, fmt::format("{} asks for {} {}, but {} has {}", asker, what, index, giver, count)};
}

}  // namespace

Tensor Submitted::output(std::uint32_t index) const {
  if (index < outputs_) return recorder_->buffers().whole_by_serial(first_output_ + index);
  recorder_->refuse(
      {ErrorCode::kInvalidProgram,
       fmt::format("output {} is asked of a task that allocates {}", index, outputs_)});
  return {};
}

Scope::Scope(Recorder& recorder, bool manual, std::source_location site) : recorder_(recorder) {
  if (!manual && recorder.buffers().in_manual_scope()) {
    recorder.refuse(
        {ErrorCode::kInvalidProgram,
         "a scope that infers dependencies opens inside a manual one; make it manual too"});
  }
  if (recorder.sink() != nullptr) recorder.sink()->open_scope(site);
  depth_ = recorder.buffers().open_scope(manual);
}

Scope::~Scope() {
  recorder_.buffers().close_scope(depth_);
  if (recorder_.sink() != nullptr) recorder_.sink()->close_scopes(recorder_.buffers().depth());
}

Tensor Submitter::allocate(const NewTensor& request) {
  if (failed()) return {};
  Result<Tensor> tensor = recorder_.buffers().add_temporary(request);
  if (!tensor)
    refuse(tensor.error());
  else if (recorder_.sink() != nullptr)
    recorder_.sink()->take_temporaries();
  return tensor.value_or(Tensor());
}

Submitted Submitter::submit(KernelId kernel, const TaskArgs& args, Site site) {
  return recorder_.submit(kernel, args, site);
}

Submitted Submitter::submit(const MixKernels& kernels, const TaskArgs& args, Site site) {
  Work work{TaskKind::kKernel};
  std::uint32_t lane = 0;
  for (const std::optional<KernelId>* kernel : {&kernels.aic, &kernels.aiv0, &kernels.aiv1}) {
    if (kernel->has_value()) work.lane_mask |= 1U << lane;
    work.kernels[lane++] = kernel->value_or(KernelId::kNone);
  }
  if (std::has_single_bit(work.lane_mask)) {
    lane = std::countr_zero(work.lane_mask);
    const KernelSpec* spec = builder_.kernels().spec(work.kernels[lane]);
    if (spec != nullptr && spec->own_lane() == static_cast<Lane>(lane))
      return submit(work.kernels[lane], args, site);
  }
  return recorder_.submit(work, args, site);
}

Submitted Submitter::submit_dummy(const TaskArgs& args, Site site) {
  return recorder_.submit({TaskKind::kDummy}, args, site);
}

Submitted Submitter::submit_allocation(const TaskArgs& args, Site site) {
  return recorder_.submit({TaskKind::kAllocation}, args, site);
}

Submitted Submitter::submit_graph(const GraphIdentity& identity,
                                  const std::function<void(GraphBody&)>& body, CallArgs call) {
  return builder_.graphs().submit(recorder_, {identity, body, call.args, call.site});
}

std::optional<TaskId> Submitter::creator_of(const Tensor& tensor) const {
  return recorder_.creator_of(tensor);
}

std::uint32_t Submitter::cluster_count() const { return builder_.arch().clusters; }

void Submitter::refuse(Error error) { recorder_.refuse(std::move(error)); }

bool Submitter::failed() const { return recorder_.failed(); }

Tensor Orchestration::tensor(std::size_t index) {
  const std::size_t count = builder_.run_args().tensors().size();
  if (index < count) return recorder_.buffers().whole(static_cast<std::uint32_t>(index));
  refuse(
      no_such(ErrorCode::kInvalidArgument, "the orchestration", "tensor", index, "the run", count));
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
  refuse(no_such(ErrorCode::kInvalidArgument, "the orchestration", "scalar", index, "the run",
                 scalars.size()));
  return {};
}

Scalar Orchestration::get(const Tensor& element) {
  if (failed()) {
    builder_.elements().note_unanswered_get();
    return {};
  }
  Result<Scalar> value = builder_.elements().get(element);
  if (!value) refuse({value.error().code, "the orchestration's get " + value.error().message});
  return value.value_or(Scalar());
}

void Orchestration::set(const Tensor& element, Scalar value) {
  if (failed()) return;
  const Status status = builder_.elements().set(element, value);
  if (!status) refuse({status.error().code, "the orchestration's set " + status.error().message});
}

bool Orchestration::is_streamed() const { return recorder_.sink() != nullptr; }

std::byte* Orchestration::memory_of_argument(std::size_t index) const {
  return is_streamed() ? recorder_.sink()->memory_of_argument(index) : nullptr;
}

void Orchestration::let_tasks_run() {
  if (is_streamed() && !failed()) recorder_.sink()->let_tasks_run();
}

void Orchestration::refuse_conversion(Scalar value) {
  refuse({ErrorCode::kInvalidProgram,
          fmt::format("the orchestration reads {} as an integer type that cannot hold it",
                      to_string(value))});
}

Tensor GraphBody::tensor(std::size_t index) {
  if (index < tensors_.size()) return tensors_[index];
  refuse(no_such(ErrorCode::kInvalidProgram, "the body", "tensor", index, "the call",
                 tensors_.size()));
  return {};
}

TaskScalar GraphBody::scalar(std::size_t index) {
  if (index < scalars_.size()) return scalars_[index];
  refuse(no_such(ErrorCode::kInvalidProgram, "the body", "scalar", index, "the call",
                 scalars_.size()));
  return 0;
}

}  // namespace lockstep
