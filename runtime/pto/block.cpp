#include "runtime/pto/block.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>

namespace lockstep::pto {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): the hooks take no context.
thread_local const Block* running_block = nullptr;

std::uintptr_t address_of(const KernelContext& context, std::size_t arg) {
  return std::bit_cast<std::uintptr_t>(context.address(arg, context.call().args[arg].access()));
}

abi::Descriptor descriptor_of(const KernelContext& context, std::size_t arg,
                              const TensorNote& note) {
  const Layout& layout = context.call().view(arg).layout;
  const bool noted = note.rank != 0;
  abi::Descriptor tensor{
      .owner_task_id = PTO2TaskId::invalid(),
      .start_offset = noted ? note.start_offset : context.call().args[arg].offset,
      .version = note.version,
      .ndims = noted ? note.rank : layout.rank,
      .dtype = note.dtype,
      .manual_dep = note.manual_dep,
      .is_contiguous = note.contiguous,
      .address_space = ::AddressSpace::DEVICE};
  tensor.buffer = {address_of(context, arg) + note.skew -
                       tensor.start_offset * element_bytes(to_native(note.dtype)),
                   note.buffer_bytes};
  std::ranges::copy(noted ? note.shapes : layout.sizes, tensor.shapes);
  std::ranges::copy(noted ? note.strides : layout.strides, tensor.strides);
  return tensor;
}

}  // namespace

void* Pipes::state(std::uint64_t key, std::size_t bytes) {
  const std::size_t lines = bytes / kCacheLine + 1;
  const std::scoped_lock lock(mutex_);
  auto [first, end] = states_.equal_range(key);
  if (first != end && std::prev(end)->second.size() >= lines) return std::prev(end)->second.data();
  return states_.emplace(key, lines)->second.data();
}

void Pipes::clear() {
  const std::scoped_lock lock(mutex_);
  states_.clear();
}

Position position_of(const KernelContext& context, const TaskNote& note) {
  const std::span<const ScalarRecord> scalars = context.call().scalars;
  const auto number = static_cast<std::uint32_t>(scalars.back().bits >> 32);
  const std::uint32_t block = context.block_count() > 1 ? context.block_index() : kNoIndex;
  if (note.traits.is_node == 0) return {number, kNoIndex, block};
  return {static_cast<std::uint32_t>(scalars[scalars.size() - 2].bits), number, block};
}

TaskFrame::TaskFrame(const KernelContext& context, const TaskNote& task_note)
    : note(task_note),
      position(position_of(context, task_note)),
      blocks(context.block_count()),
      lane_mask(context.call().lane_mask) {
  position.block = kNoIndex;
  std::size_t arg = 0;
  for (const TensorNote& tensor : note.tensors) {
    tensors_[arg] = descriptor_of(context, arg, tensor);
    ++arg;
  }
  const std::span<const ScalarRecord> scalars = context.call().scalars;
  const std::size_t carried = scalars.size() - layer_scalars(note.traits.is_node != 0);
  for (std::size_t index = 0; index < note.traits.scalar_count; ++index) {
    scalars_[index] = index < carried ? scalars[index].bits : note.traits.spilled[index - carried];
    if ((note.traits.addresses >> index & 1) != 0) scalars_[index] += address_of(context, arg++);
  }
}

Block::Block(const KernelSetting& setting, const TaskFrame& frame, std::uint32_t index, Lane lane,
             Pipes& pipes)
    : setting_(setting), frame_(frame), index_(index), lane_(lane), pipes_(pipes) {
  conditions_.count = 0;
  conditions_.fault = abi::Conditions::Fault::kNone;
}

const LoadedKernel& Block::kernel() const {
  return setting_.kernels[frame_.note.traits.kernels[std::to_underlying(lane_)]];
}

const Block* Block::on_this_thread() { return running_block; }

void Block::run() noexcept {
  const abi::BlockContext context{static_cast<std::int32_t>(index_),
                                  static_cast<std::int32_t>(frame_.blocks),
                                  static_cast<std::int32_t>(sub_block()), &conditions_};
  std::array<std::int64_t, abi::kKernelSlots> slots{};
  const std::size_t tensors = frame_.note.tensors.size();
  for (std::size_t arg = 0; arg < tensors; ++arg) {
    slots[arg] = std::bit_cast<std::int64_t>(&frame_.tensors_[arg]);
  }
  std::copy_n(frame_.scalars_.begin(), frame_.note.traits.scalar_count, &slots[tensors]);
  slots[abi::kLocalContextSlot] = std::bit_cast<std::int64_t>(&context);
  slots[abi::kGlobalContextSlot] = slots[abi::kLocalContextSlot];

  Position position = frame_.position;
  if (frame_.blocks > 1) position.block = index_;
  const LoadedKernel& code = kernel();
  const Monitor::Visit visit(setting_.monitor, Monitor::Activity::kKernel, code.name,
                             frame_.note.site, position);
  running_block = this;
  if (code.guard != nullptr) {
    threw_ = !code.guard(code.entry, slots.data(), &thrown_);
  } else {
    std::bit_cast<void (*)(std::int64_t*)>(code.entry)(slots.data());
  }
  running_block = nullptr;
  if (threw_ && setting_.monitor != nullptr) setting_.monitor->note_exception(visit, thrown_.text);
}

void Block::hand_over(const KernelContext& context) const {
  const auto failure = [&](ErrorCode code, std::string_view what) {
    const bool is_callers = index_ == context.block_index() && lane_ == context.lane();
    const std::string who =
        is_callers ? "it" : fmt::format("block {} of {}", index_, in_quotes(kernel().name));
    return KernelError(code, fmt::format("{} {}", who, what));
  };
  if (threw_)
    throw failure(ErrorCode::kKernelFailed,
                  fmt::format("threw: {}", static_cast<const char*>(thrown_.text)));
  if (conditions_.fault == abi::Conditions::Fault::kTooMany) {
    throw failure(ErrorCode::kInvalidProgram,
                  fmt::format("registers over {} completion conditions", abi::kMostConditions));
  }
  if (conditions_.fault != abi::Conditions::Fault::kNone) {
    throw failure(ErrorCode::kInvalidProgram,
                  "registers a completion condition that is not an aligned 32-bit counter");
  }
  for (const abi::Condition& condition : std::span(conditions_.entries, conditions_.count)) {
    context.services().defer_until_counter(std::bit_cast<std::uint32_t*>(condition.counter),
                                           condition.expected);
  }
}

}  // namespace lockstep::pto

// The linker is told to export these; see CMakeLists.txt.
extern "C" {

std::uint32_t pto_sim_get_subblock_id() {
  const lockstep::pto::Block* block = lockstep::pto::Block::on_this_thread();
  return block != nullptr ? block->sub_block() : 0;
}

void* pto_sim_get_pipe_shared_state(std::uint64_t key, std::size_t bytes) noexcept {
  const lockstep::pto::Block* block = lockstep::pto::Block::on_this_thread();
  return block != nullptr ? block->pipes().state(key, bytes) : nullptr;
}

std::uint64_t lockstep_pto_system_counter() {
  const lockstep::pto::Block* block = lockstep::pto::Block::on_this_thread();
  const lockstep::Arch& arch =
      block != nullptr ? block->arch() : *lockstep::architectures().front();
  const std::chrono::duration<long double> now =
      std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(now.count() * arch.counter_hz);
}

}  // extern "C"
