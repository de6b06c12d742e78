#include "runtime/pto/step.h"

#include "runtime/base/checksum.h"

namespace lockstep::pto {

void Step::reset(Kind kind, std::source_location where) {
  form = {.kind = kind};
  site = where;
  operands.clear();
  buffers.clear();
  scalars.clear();
  after.clear();
}

Player::OpenScope::OpenScope(Submitter& to, const Step& step, std::size_t slots)
    : scope(step.form.kind == Step::Kind::kOpenManualScope ? to.manual_scope(step.site)
                                                           : to.scope(step.site)),
      first_slot(slots) {}

Player::Player(Orchestration& top, std::size_t arguments) : to_(top) {
  for (std::size_t index = 0; index < arguments; ++index) slots_.push_back(top.tensor(index));
}

Player::~Player() {
  while (!scopes_.empty()) scopes_.pop_back();
}

Tensor Player::tensor_of(const Operand& operand) const {
  const Tensor base = operand.is_parameter ? body_->tensor(operand.slot) : slots_[operand.slot];
  return {base.build(), base.buffer(), operand.layout, base.offset() + operand.offset,
          base.parameter()};
}

void Player::add_arguments(const Step& step, TaskArgs& args) const {
  std::span<const Operand> operands = step.operands;
  if (step.form.comparison != Comparison::kAlways) {
    args.only_if(tensor_of(operands.back()), step.form.comparison, step.form.predicate_constant);
    operands = operands.first(operands.size() - 1);
  }
  const NewBuffer* buffer = step.buffers.data();
  for (const Operand& operand : operands) {
    if (operand.is_new) {
      const DType dtype = operand.layout.dtype;
      args.add_output(NewTensor{dtype, operand.layout.shape(), buffer->name,
                                decode_element(bytes_of(buffer->initial_bits).data(), dtype)});
      ++buffer;
    } else {
      args.add(tensor_of(operand), operand.access);
      if (operand.no_dep) args.no_dep();
    }
  }
  for (const StepScalar& scalar : step.scalars) {
    args.add_scalar(scalar.forwarded != kNoIndex ? body_->scalar(scalar.forwarded)
                                                 : TaskScalar(scalar.bits));
  }
  for (const std::uint64_t id : step.after) args.after(body_ != nullptr ? nodes_[id] : TaskId{id});
}

TaskId Player::submit(const Step& step) {
  const Step::Form& form = step.form;
  TaskArgs args;
  add_arguments(step, args);
  args.blocks(form.blocks).sync_start(form.sync_start).allow_early_dispatch(form.early_dispatch);
  const auto on = [&form](Lane lane) {
    const KernelId id = form.kernels[std::to_underlying(lane)];
    return id != KernelId::kNone ? std::optional(id) : std::nullopt;
  };
  const Submitted submitted =
      form.kind == Step::Kind::kKernels
          ? to_.submit(MixKernels{on(Lane::kAic), on(Lane::kAiv0), on(Lane::kAiv1)}, args,
                       step.site)
      : form.kind == Step::Kind::kDummy ? to_.submit_dummy(args, step.site)
                                        : to_.submit_allocation(args, step.site);
  if (to_.failed()) return TaskId::kNone;
  for (std::uint32_t output = 0; output < step.buffers.size(); ++output) {
    slots_.push_back(submitted.output(output));
  }
  if (body_ != nullptr) nodes_.push_back(submitted.id());
  return submitted.id();
}

TaskId Player::play(const Step& step) {
  if (to_.failed()) return TaskId::kNone;
  if (step.is_task()) return submit(step);
  if (step.form.kind == Step::Kind::kCloseScope) {
    slots_.resize(scopes_.back().first_slot);
    scopes_.pop_back();
  } else {
    scopes_.emplace_back(to_, step, slots_.size());
  }
  return TaskId::kNone;
}

}  // namespace lockstep::pto
