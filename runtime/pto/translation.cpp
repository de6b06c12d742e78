#include "runtime/pto/translation.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"
#include "runtime/packet/task_label.h"

namespace lockstep::pto {
namespace {

// In the order of PredicateOp.
constexpr std::array kComparisons{
    Comparison::kAlways, Comparison::kEqual,          Comparison::kNotEqual,   Comparison::kGreater,
    Comparison::kLess,   Comparison::kGreaterOrEqual, Comparison::kLessOrEqual};

std::unexpected<Error> invalid(std::string why) {
  return fail(ErrorCode::kInvalidProgram, std::move(why));
}

std::unexpected<Error> about(std::string_view what, const Error& error) {
  return fail(error.code, fmt::format("{} {}", what, error.message));
}

Access access_of(abi::Tag tag, const Buffer& buffer) {
  if (tag == abi::Tag::kInput) return Access::kRead;
  if (tag == abi::Tag::kOutputExisting) return Access::kWrite;
  // NO_DEP does not say which it is.
  const bool only_reads = tag == abi::Tag::kNoDep && buffer.direction == Direction::kIn;
  return only_reads ? Access::kRead : Access::kReadWrite;
}

}  // namespace

void Translation::add_operand(const View& view, Access access, bool no_dep, Step& step) {
  step.operands.push_back({view.layout, view.offset, view.slot, access, no_dep});
  if (space_.at(view.slot).number == poisoning_.watched) traits_.is_watched = 1;
}

Status Translation::add_tensor(const abi::TensorArg& arg, const Destination& to, Step& step) {
  const abi::Descriptor& tensor = *arg.tensor;
  Result<View> view = view_of(tensor, space_);
  LOCKSTEP_TRY(view);
  const Buffer& buffer = space_.at(view->slot);
  const Access access = access_of(arg.tag, buffer);
  add_operand(*view, access, arg.tag == abi::Tag::kNoDep || tensor.manual_dep, step);

  TensorNote& note = notes_.emplace_back(TensorNote{.buffer_bytes = tensor.buffer.size,
                                                    .version = tensor.version,
                                                    .skew = view->skew,
                                                    .dtype = tensor.dtype,
                                                    .manual_dep = tensor.manual_dep,
                                                    .contiguous = tensor.is_contiguous});
  if (writes(access) && buffer.direction == Direction::kIn) note.guarded_input = view->slot;
  // A node's offsets count from the boundary, and not from the start of the buffer.
  if (view->is_literal && to.tape == nullptr) return {};
  note.start_offset = view->layout.elements() == 0 ? 0 : tensor.start_offset;
  note.rank = tensor.ndims;
  std::copy_n(tensor.shapes, tensor.ndims, note.shapes.begin());
  std::copy_n(tensor.strides, tensor.ndims, note.strides.begin());
  return {};
}

Status Translation::add_request(const abi::Request& request, const Destination& to, Step& step) {
  const DType dtype = to_native(request.dtype);
  const std::optional<Layout> layout =
      request.ndims > kMaxRank
          ? std::nullopt
          : Layout::dense(dtype, Shape::from(std::span(request.shapes, request.ndims)));
  if (!layout) {
    return invalid(fmt::format("needs a known dtype, 1 to {} dimensions and at most {} elements",
                               kMaxRank, kMaxElements));
  }
  const std::uint64_t number = space_.numbered() + step.buffers.size();
  if (number == poisoning_.watched) traits_.is_watched = 1;
  if (!request.has_initial_value) observed_.has_undefined_temporary = true;
  step.operands.push_back({.layout = *layout, .access = Access::kWrite, .is_new = true});
  step.buffers.push_back({fmt::format("{}{}.out{}", to.tape != nullptr ? "node" : "task", to.number,
                                      step.buffers.size()),
                          request.has_initial_value ? request.initial_value
                                                    : temporary_poison(dtype, poisoning_, number)});
  if (request.has_initial_value && observed_.preset_name.empty()) {
    observed_.preset_name = step.buffers.back().name;
  }
  notes_.push_back({.buffer_bytes = std::uint64_t{layout->elements()} * element_bytes(dtype),
                    .dtype = request.dtype,
                    .manual_dep = request.manual_dep,
                    .contiguous = true});
  return {};
}

Status Translation::add_tensors_and_edges(const abi::TaskArguments& args, const Destination& to,
                                          Step& step) {
  if (args.misuse != nullptr) return invalid(args.misuse);
  traits_ = {.site = step.site, .is_node = to.tape != nullptr};
  notes_.clear();
  constants_ = 0;
  for (std::uint32_t index = 0; index < args.tensor_count; ++index) {
    const abi::TensorArg& arg = args.tensors[index];
    const Status added = arg.tag == abi::Tag::kOutput ? add_request(*arg.request, to, step)
                                                      : add_tensor(arg, to, step);
    if (!added) return about(fmt::format("argument {}", index), added.error());
  }
  for (const PTO2TaskId id : std::span(args.dependencies, args.dependency_count)) {
    if (id.is_invalid()) return invalid("it waits for an invalid id; test it with is_valid()");
    const std::uint32_t node = id.local() - to.first_node;
    if (to.tape == nullptr) {
      step.after.push_back(id.raw);
    } else if (id.raw - id.local() == kNodeIds && node < to.number) {
      step.after.push_back(node);
    } else {
      to.tape->wait_for(id.raw);
    }
  }
  return {};
}

Status Translation::add_kernels(std::span<const std::int32_t, kLanes> ids, Step& step) {
  std::array<const Kernels::Entry*, kLanes> entries{};
  std::uint32_t lanes = 0;
  bool may_wait = false;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if (ids[lane] == INVALID_KERNEL_ID) continue;
    entries[lane] = kernels_.find(ids[lane]);
    if (entries[lane] == nullptr) {
      return invalid(
          fmt::format("there is no kernel with id {}; add it to \"kernels\"", ids[lane]));
    }
    ++lanes;
    may_wait |= kernels_.at(entries[lane]->position).may_wait;
  }
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    const Kernels::Entry* entry = entries[lane];
    traits_.kernels[lane] = entry != nullptr ? entry->position : kNoLaneKernel;
    if (entry != nullptr) {
      step.form.kernels[lane] = lanes > 1 && may_wait ? entry->with_peers : entry->alone;
    }
  }
  return {};
}

Status Translation::add_scalars(const abi::TaskArguments& args, const Destination& to, Step& step) {
  const std::uint32_t room = kMaxTaskScalars - layer_scalars(to.tape != nullptr);
  traits_.scalar_count = args.scalar_count;
  for (std::uint32_t index = 0; index < args.scalar_count; ++index) {
    StepScalar scalar{args.scalars[index]};
    // An address that the orchestration has is not the kernel's, though it serves for reading what
    // nothing has changed.
    const std::optional<std::uint32_t> slot = space_.find(scalar.bits);
    if (slot && (space_.at(*slot).direction != Direction::kIn || space_.at(*slot).is_set_on_host)) {
      if (to.tape != nullptr || step.operands.size() == kMaxTaskTensors) {
        return invalid(fmt::format("scalar {} is an address in {}; pass that as a tensor", index,
                                   in_quotes(space_.at(*slot).name)));
      }
      add_operand(empty_view(*slot, space_), Access::kRead, false, step);
      scalar.bits -= space_.at(*slot).address();
      traits_.addresses |= static_cast<std::uint16_t>(1U << index);
    } else if (to.tape != nullptr) {
      scalar.forwarded = to.tape->forwarded(args.origins[index], scalar.bits);
    }
    const bool is_constant = scalar.forwarded == kNoIndex;
    if (to.tape != nullptr) {
      const std::array folded{constants_, scalar.forwarded, is_constant ? scalar.bits : 0};
      constants_ = checksum(bytes_of(folded));
    }
    if (index >= room) {
      traits_.spilled[index - room] = scalar.bits;
    } else {
      step.scalars.push_back({is_constant ? scalar.bits : 0, scalar.forwarded});
    }
  }
  return {};
}

Status Translation::add_predicate(const abi::Predicate& predicate, Step& step) {
  if (predicate.tensor == nullptr || std::to_underlying(predicate.op) >= kComparisons.size()) {
    return invalid("its predicate needs a tensor and a known operator");
  }
  Result<View> element = element_of(*predicate.tensor, predicate.ndims, predicate.indices, space_);
  if (!element) return about("its predicate", element.error());
  const Buffer& buffer = space_.at(element->slot);
  if (to_native(predicate.tensor->dtype) != buffer.dtype() || element->skew != 0) {
    return invalid(fmt::format("its predicate must take a whole element of {}, as {}",
                               in_quotes(buffer.name), name_of(buffer.dtype())));
  }
  add_operand(*element, Access::kRead, false, step);
  step.form.comparison = kComparisons[std::to_underlying(predicate.op)];
  step.form.predicate_constant = predicate.target;
  if (buffer.starts_undefined) {
    if (const std::optional<std::uint64_t> bits = contrary_poison(
            buffer.dtype(),
            buffer.direction == Direction::kOut ? std::optional(element->offset) : std::nullopt,
            buffer.number, step.form.comparison, predicate.target)) {
      observed_.note_contrary(*bits, buffer.number);
    }
  }
  return {};
}

Status Translation::of_task(std::span<const std::int32_t, kLanes> ids,
                            const abi::TaskArguments& args, const Destination& to, Step& step) {
  LOCKSTEP_TRY(add_tensors_and_edges(args, to, step));
  step.form.early_dispatch = args.early_resolve;
  // All the rest means nothing without a kernel.
  if (step.form.kind != Step::Kind::kKernels) return {};
  step.form.blocks = args.blocks;
  step.form.sync_start = args.sync_start;
  LOCKSTEP_TRY(add_kernels(ids, step));
  LOCKSTEP_TRY(add_scalars(args, to, step));
  if (args.predicate != nullptr) LOCKSTEP_TRY(add_predicate(*args.predicate, step));
  if (to.tape != nullptr) step.scalars.push_back(to.tape->call_number());
  step.scalars.push_back({note_scalar(to.number, kernels_.notes().intern(traits_, notes_))});
  return {};
}

Status Translation::of_call(const abi::TaskArguments& args, const Destination& to, Step& step) {
  LOCKSTEP_TRY(add_tensors_and_edges(args, to, step));
  if (!step.buffers.empty()) {
    return invalid("a graph call allocates nothing; take the tensor from alloc_tensors");
  }
  const std::uint32_t carried = std::min(args.scalar_count, kMaxCallScalars - 1);
  for (const std::uint64_t bits : std::span(args.scalars, carried)) step.scalars.push_back({bits});
  step.scalars.push_back({to.number});
  return {};
}

std::string Translation::describe_kernels(std::span<const std::int32_t, kLanes> ids) const {
  std::array<std::string_view, kLanes> names;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if (const Kernels::Entry* entry = kernels_.find(ids[lane])) {
      names[lane] = kernels_.at(entry->position).name;
    }
  }
  return describe_work(TaskKind::kKernel, names);
}

}  // namespace lockstep::pto
