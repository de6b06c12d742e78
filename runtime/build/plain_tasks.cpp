// The recorder's short way, for the usual task: one block of a kernel that the image already has,
// on views that it may use. It only accepts. Whatever it cannot tell is sound goes the long way.
#include "runtime/build/recorder.h"

namespace lockstep {
namespace {

// The long way also checks the size of the image, whose limit leaves room for this many tasks.
constexpr std::uint32_t kMostPlainInARow = 512;
constexpr LooseAccesses kNoneLoose;

// Whether a view that the task writes reaches into another of its own. Only then can they clash.
[[gnu::always_inline]] inline bool may_clash(Aliasing aliasing, std::span<const ArgRecord> args,
                                             const LayoutRecord* layouts) {
  for (const ArgRecord& written : args) {
    if (!writes(written.access())) continue;
    const std::uint64_t length = layouts[written.layout()].extent;
    const std::uint64_t last = written.offset + length - 1;
    for (const ArgRecord& other : args) {
      // One comparison for both ends, since a processor could not guess which lies first.
      if (other.buffer != written.buffer ||
          last - other.offset >= layouts[other.layout()].extent + length - 1)
        continue;
      const bool is_same_view =
          other.offset == written.offset && other.layout() == written.layout();
      if (aliasing == Aliasing::kNone ? &other != &written : !is_same_view) return true;
    }
  }
  return false;
}

}  // namespace

[[gnu::noinline]] bool Recorder::fits_plainly(const KernelSpec& kernel, TaskRecord task) {
  const KernelCall call =
      KernelCall::of(image_.args.data(), image_.scalars.data(), image_.layouts.data(), task,
                     static_cast<Lane>(task.first_lane()));
  if (!kernel.takes(task.arg_count, task.scalar_count) ||
      !check_fit(kernel, call, layouts_, buffers_))
    return false;
  if (kernel.fits_in_any_place()) fitted_.add(task);
  return true;
}

[[gnu::always_inline]] inline bool Recorder::append_plain(const KernelSpec& kernel,
                                                          const TaskArgs& args,
                                                          const TaskRecord& task) {
  bool writes_new = false;
  if (!buffers_.append_records({args.tensors().data(), task.arg_count}, writes_new)) return false;
  for (const TaskScalar& scalar : args.scalars()) {
    if (scalar.owner_ != BuildId{}) return false;
    append_record(image_.scalars, ScalarRecord::of(scalar.value_));
  }
  if (kernel.signature) {
    const Aliasing aliasing = kernel.signature->aliasing;
    const ArgRecord* records = image_.args.data();
    const bool surely_fits =
        fitted_.has_one_like(task, records, image_.scalars.data()) &&
        (aliasing == Aliasing::kAny ||
         !may_clash(aliasing, {records + task.first_arg, task.arg_count}, image_.layouts.data()));
    if (!surely_fits && !fits_plainly(kernel, task)) return false;
  }
  if (writes_new) mark_written(task.first_arg);
  return true;
}

[[gnu::noinline]] Submitted Recorder::submit_the_long_way(KernelId kernel, const TaskArgs& args,
                                                          std::source_location site) {
  const KernelSpec* spec = kernels_.spec(kernel);
  const Lane lane = spec != nullptr ? spec->own_lane() : Lane::kAiv0;
  const Submitted submitted = submit(
      {TaskKind::kKernel, {kernel, kernel, kernel}, 1U << std::to_underlying(lane)}, args, site);
  // A sink may have had the kernel forgotten again.
  const std::size_t position = position_of(kernel);
  if (error_ || level_ != Level::kTask || image_kernels_[position] == kNoKernel) return submitted;
  if (position >= plain_kernels_.size()) plain_kernels_.resize(position + 1);
  plain_kernels_[position] = {kernel, spec, {kNoKernel, kNoKernel, kNoKernel}};
  plain_kernels_[position].lanes[std::to_underlying(lane)] = image_kernels_[position];
  return submitted;
}

Submitted Recorder::submit(KernelId kernel, const TaskArgs& args, std::source_location site) {
  const std::size_t position = position_of(kernel);
  if (position >= plain_kernels_.size() || plain_kernels_[position].id != kernel ||
      !args.is_plain() || error_ || buffers_.in_manual_scope() ||
      (shown_number_ + 1) % kMostPlainInARow == 0) [[unlikely]] {
    return submit_the_long_way(kernel, args, site);
  }
  const KernelSpec* spec = plain_kernels_[position].spec;
  TaskRecord task = start(TaskKind::kKernel).task;
  task.kernels = plain_kernels_[position].lanes;
  task.blocks = 1;
  task.arg_count = static_cast<std::uint8_t>(args.tensors().size());
  task.scalar_count = static_cast<std::uint8_t>(args.scalars().size());
  if (!append_plain(*spec, args, task)) [[unlikely]] {
    image_.args.resize(task.first_arg);
    image_.scalars.resize(task.first_scalar);
    return submit_the_long_way(kernel, args, site);
  }

  labels_.add({args.name(), site});
  ++shown_number_;
  const std::span<const ArgRecord> accesses(image_.args.data() + task.first_arg, task.arg_count);
  const TaskId id = id_of(task_serials_.serial_of_recent(dependencies_.append(task, accesses)));
  if (sink_ != nullptr)
    sink_->take_task({accesses,
                      kNoneLoose,
                      {args.name(), site},
                      shown_number_ - 1,
                      args.allows_early_dispatch()});
  return {*this, id, 0, 0};
}

}  // namespace lockstep
