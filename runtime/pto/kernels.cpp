#include "runtime/pto/kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/base/checksum.h"
#include "runtime/build/launch_rules.h"
#include "runtime/pto/object.h"

namespace lockstep::pto {
namespace {

std::uint32_t mask_of(Lane lane) { return 1U << std::to_underlying(lane); }

}  // namespace

std::vector<std::byte> contents_of(const KernelContext& context, std::size_t arg) {
  const LayoutRecord& view = context.call().view(arg);
  const std::byte* first = context.address(arg, context.call().args[arg].access());
  const std::size_t width = element_bytes(view.layout.dtype);
  if (view.contiguous != 0) return {first, first + view.elements * width};
  std::vector<std::byte> bytes(view.elements * width);
  for (std::size_t position = 0; position < view.elements; ++position) {
    copy_bytes(&bytes[position * width], {first + view.layout.offset_of(position) * width, width});
  }
  return bytes;
}

Kernels::Kernels(const Arch& arch, Monitor* monitor, std::vector<std::string> argument_names)
    : setting_{&arch, monitor, {}},
      argument_names_(std::move(argument_names)),
      pipes_(arch.clusters) {}

Status Kernels::load(const KernelObject& object) {
  const Monitor::Visit visit(setting_.monitor, Monitor::Activity::kLoading, object.name);
  Result<Object> loaded = Object::load(object.path, object.name);
  LOCKSTEP_TRY(loaded);
  void* entry = loaded->symbol("kernel_entry");
  if (entry == nullptr) {
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("{} does not define extern \"C\" void kernel_entry(int64_t* args)",
                            in_quotes(object.name)));
  }
  setting_.kernels.emplace_back(
      object.name, entry,
      std::bit_cast<abi::RunKernel>(loaded->symbol("lockstep_pto_run_kernel_v1")),
      loaded->may_wait());
  return {};
}

Status Kernels::add(std::span<const KernelObject> objects, KernelTable& table) {
  for (const KernelObject& object : objects) LOCKSTEP_TRY(load(object));
  const bool any_may_wait = std::ranges::any_of(setting_.kernels, &LoadedKernel::may_wait);
  const std::shared_ptr<Kernels> self = shared_from_this();
  for (const KernelObject& object : objects) {
    Result<KernelId> alone =
        table.add({object.name, object.core, [self](const KernelContext& task) {
                     self->run_lanes(task, mask_of(task.lane()));
                   }});
    LOCKSTEP_TRY(alone);
    Result<KernelId> with_peers = KernelId::kNone;
    if (any_may_wait) {
      with_peers =
          table.add({.name = object.name + " (MIX)",
                     .core = object.core,
                     .function = [self](const KernelContext& task) { self->run_with_peers(task); },
                     .waits_for_peers = true});
    }
    LOCKSTEP_TRY(with_peers);
    const Entry entry{static_cast<std::uint16_t>(entries_.size()), *alone, *with_peers};
    if (!entries_.emplace(object.id, entry).second) {
      return fail(ErrorCode::kInvalidProgram, fmt::format("two kernels have id {}", object.id));
    }
  }
  return {};
}

void Kernels::begin_run() {
  for (Pipes& pipes : pipes_) pipes.clear();
  stragglers_.begin_run();
}

const Kernels::Entry* Kernels::find(std::int32_t id) const {
  const auto found = entries_.find(id);
  return found != entries_.end() ? &found->second : nullptr;
}

// The first lane runs them all, while the others hold their cores. So no other task can be using
// the cluster's pipes, and the executor's threads never wait for each other.
void Kernels::run_with_peers(const KernelContext& context) {
  const std::uint32_t lanes = context.call().lane_mask;
  context.cluster_barrier();
  if (std::countr_zero(lanes) == std::to_underlying(context.lane())) run_lanes(context, lanes);
  context.cluster_barrier();
}

void Kernels::run_lanes(const KernelContext& context, std::uint32_t lanes) {
  const TaskFrame frame(context, notes_.of(context.call()));
  const std::span<const TensorNote> tensors = frame.note.tensors;
  std::vector<std::pair<std::size_t, std::uint64_t>> inputs;
  for (std::size_t arg = 0; arg < tensors.size(); ++arg) {
    if (tensors[arg].guarded_input == kNoIndex) continue;
    inputs.emplace_back(arg, checksum(contents_of(context, arg)));
  }

  if (frame.blocks == 1 && lanes == frame.lane_mask) {
    run_blocks(context, frame, lanes);
  } else {
    Stragglers::Watch watch(
        stragglers_, frame, context.block_index(), lanes,
        setting_.kernels[frame.note.traits.kernels[std::to_underlying(context.lane())]]);
    if (!watch.was_run()) run_blocks(context, frame, lanes);
    watch.finish(context);
  }

  for (const auto& [arg, before] : inputs) {
    if (checksum(contents_of(context, arg)) == before) continue;
    throw KernelError(ErrorCode::kWriteToInput,
                      fmt::format("it changed {0}, its argument {1}. An IN tensor is not copied "
                                  "back: declare {0} INOUT, or write to another tensor",
                                  in_quotes(argument_names_[tensors[arg].guarded_input]), arg));
  }
}

void Kernels::run_blocks(const KernelContext& context, const TaskFrame& frame,
                         std::uint32_t lanes) {
  Pipes& pipes = pipes_[std::to_underlying(context.core()) / kLanes];
  if (std::has_single_bit(lanes)) {
    Block block(setting_, frame, context.block_index(), context.lane(), pipes);
    block.run();
    block.hand_over(context);
    return;
  }
  std::vector<Block> blocks;
  blocks.reserve(kLanes);
  all_lanes(lanes, [&](std::uint8_t lane) {
    blocks.emplace_back(setting_, frame, context.block_index(), Lane{lane}, pipes);
    return true;
  });
  {
    const ThreadPool::Batch running(threads_, blocks.size(),
                                    [&blocks](std::size_t index) { blocks[index].run(); });
  }
  for (const Block& block : blocks) block.hand_over(context);
}

}  // namespace lockstep::pto
