#include "runtime/build/launch_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/build/buffers.h"
#include "runtime/packet/task_shape.h"

namespace lockstep {
namespace {

template <class... Values>
[[gnu::cold, gnu::noinline]] std::unexpected<Error> invalid(fmt::format_string<Values...> text,
                                                            Values&&... values) {
  return fail(ErrorCode::kInvalidProgram, fmt::format(text, std::forward<Values>(values)...));
}

Status check_coreless_form(TaskKind kind, const TaskArgs& args) {
  if (args.blocks() != 1 || args.starts_in_sync() || args.predicate() != nullptr) {
    return invalid("only a kernel task has blocks, sync_start or a predicate");
  }
  if (kind != TaskKind::kGraph && !args.scalars().empty()) return invalid("it takes no scalars");
  const bool only_allocates = !args.tensors().empty() && args.after().empty() &&
                              args.tensors().size() == args.new_tensors().size();
  if (kind == TaskKind::kAllocation && !only_allocates) {
    return invalid("it takes one or more new tensors and nothing else");
  }
  return {};
}

[[gnu::cold]] Status explain_bad_kernel(KernelId id, const KernelSpec* kernel, Lane lane,
                                        const TaskArgs& args) {
  if (kernel == nullptr) {
    return invalid("kernel id {} is unknown; use an id that this worker's registration gave",
                   std::to_underlying(id));
  }
  if (!kernel->runs_on(lane)) {
    return invalid("{} is a kernel for {} cores; name it on such a lane", in_quotes(kernel->name),
                   lane == Lane::kAic ? "AIV" : "AIC");
  }
  return invalid("{} takes {} tensors and {} scalars, not {} and {}", in_quotes(kernel->name),
                 kernel->signature->tensors.size(), kernel->signature->scalars,
                 args.tensors().size(), args.scalars().size());
}

Status check_width(const Work& work, const TaskArgs& args, const Arch& arch) {
  const std::uint32_t places = arch.clusters * blocks_per_cluster(shape_of(work.lane_mask));
  if (args.blocks() <= places) return {};
  return fail(
      ErrorCode::kSyncStartTooWide,
      fmt::format("its {} blocks must start together, and {} holds {} at once; use fewer, or "
                  "size it from the core counts",
                  args.blocks(), arch.name, places));
}

[[gnu::cold]] Status explain_misfit(const KernelSpec& kernel, const KernelCall& call,
                                    const char* misfit, const Buffers& buffers) {
  std::string given;
  for (std::size_t arg = 0; arg < call.args.size(); ++arg) {
    const Access access = call.args[arg].access();
    const Access needed = kernel.signature->tensors[arg];
    if (!allows(access, needed)) {
      return invalid("argument {3} was added with add_{0}, but {1} uses it as its {2}; use add_{2}",
                     name_of(access), in_quotes(kernel.name), name_of(needed), arg);
    }
    given +=
        fmt::format("{}{} {}", arg == 0 ? "" : ", ", buffers.name_of_buffer(call.args[arg].buffer),
                    to_string(call.view(arg).layout));
  }
  for (const ScalarRecord& scalar : call.scalars) given += ", " + to_string(scalar.value());
  return invalid("{}; it was given {}", misfit, given);
}

bool clash(Aliasing aliasing, const KernelCall& call, std::size_t written, std::size_t other,
           const ViewTable& layouts) {
  const ViewGeometry& ours = layouts[call.args[written].layout()];
  const ViewGeometry& theirs = layouts[call.args[other].layout()];
  const std::int64_t distance = std::int64_t{call.args[other].offset} - call.args[written].offset;
  if (ours.elements == 0 || theirs.elements == 0) return false;
  if (!ours.footprint.overlaps(theirs.footprint, distance)) return false;
  return aliasing == Aliasing::kNone || distance != 0 ||
         !call.view(written).layout.walks_like(call.view(other).layout);
}

}  // namespace

Error about_argument(std::size_t arg, const Error& error) {
  return {error.code, fmt::format("argument {} {}", arg, error.message)};
}

Status check_form(const Work& work, const TaskArgs& args, const KernelTable& kernels,
                  const Arch& arch) {
  const std::size_t tensors = args.tensors().size();
  const std::size_t scalars = args.scalars().size();
  const bool is_call = work.kind == TaskKind::kGraph;
  const std::uint32_t most_tensors = is_call ? kMaxCallTensors : kMaxTaskTensors;
  const std::uint32_t most_scalars = is_call ? kMaxCallScalars : kMaxTaskScalars;
  if (tensors > most_tensors || scalars > most_scalars) {
    return invalid("it has {} tensors and {} scalars; the limits are {} and {}", tensors, scalars,
                   most_tensors, most_scalars);
  }
  if (work.kind != TaskKind::kKernel) return check_coreless_form(work.kind, args);
  if (work.lane_mask == 0)
    return invalid("it names no kernel; submit_dummy takes a task without one");
  if (args.predicates() > 1)
    return invalid("it has {} predicates; combine them into one element with a task",
                   args.predicates());
  if (args.blocks() < 1 || args.blocks() > kMaxBlocks) {
    return invalid("it has {} blocks; use 1 to {}", args.blocks(), kMaxBlocks);
  }
  for (std::uint32_t lanes = work.lane_mask; lanes != 0; lanes &= lanes - 1) {
    const auto lane = static_cast<std::uint8_t>(std::countr_zero(lanes));
    const KernelSpec* kernel = kernels.spec(work.kernels[lane]);
    if (kernel == nullptr || !kernel->runs_on(Lane{lane}) || !kernel->takes(tensors, scalars)) {
      return explain_bad_kernel(work.kernels[lane], kernel, Lane{lane}, args);
    }
  }
  return args.starts_in_sync() ? check_width(work, args, arch) : Status();
}

Status check_fit(const KernelSpec& kernel, const KernelCall& call, const ViewTable& layouts,
                 const Buffers& buffers) {
  if (const char* misfit = kernel.misfit(call))
    return explain_misfit(kernel, call, misfit, buffers);
  const Aliasing aliasing = kernel.signature->aliasing;
  if (aliasing == Aliasing::kAny) return {};
  for (std::size_t written = 0; written < call.args.size(); ++written) {
    if (!writes(call.args[written].access())) continue;
    const std::uint32_t buffer = call.args[written].buffer;
    for (std::size_t other = 0; other < call.args.size(); ++other) {
      if (other == written || call.args[other].buffer != buffer) continue;
      if (!clash(aliasing, call, written, other, layouts)) continue;
      return invalid(
          "argument {} writes elements of {} that argument {} also uses{}; write to a temporary",
          written, buffers.name_of_buffer(buffer), other,
          aliasing == Aliasing::kNone ? "" : ", through a different view");
    }
  }
  return {};
}

}  // namespace lockstep
