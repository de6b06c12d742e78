#include "runtime/build/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace lockstep {
namespace {

// Calls check(lane) for each lane of the mask, until one returns false.
template <class Check>
bool all_lanes(std::uint32_t mask, const Check& check) {
  for (; mask != 0; mask &= mask - 1) {
    if (!check(static_cast<std::uint8_t>(std::countr_zero(mask)))) return false;
  }
  return true;
}

template <class... Values>
[[gnu::cold, gnu::noinline]] Error invalid(fmt::format_string<Values...> text, Values&&... values) {
  return {ErrorCode::kInvalidProgram, fmt::format(text, std::forward<Values>(values)...)};
}

}  // namespace

Result<const HostBuild*> Builder::build(const RunArgs& args, const Orchestrate& orchestrate) {
  if (!orchestrate) return fail(ErrorCode::kInvalidArgument, "the orchestration is empty");
  run_args_ = &args;
  error_.reset();
  build_.clear();
  layouts_.clear();
  dependencies_.clear();
  buffers_.clear();
  image_kernels_.assign(kernels_.size(), kNoKernel);
  for (const RunTensor& tensor : args.tensors()) LOCKSTEP_TRY(buffers_.add_argument(tensor));

  Orchestration orchestration(*this);
  orchestrate(orchestration);
  if (error_) return std::unexpected(std::move(*error_));
  LOCKSTEP_TRY(buffers_.check_outputs());
  return &build_;
}

bool Builder::refuse(Error error) {
  if (!error_) error_ = std::move(error);
  return false;
}

bool Builder::refuse_argument(std::size_t arg, const Error& why) {
  return refuse({why.code, fmt::format("argument {} {}", arg, why.message)});
}

inline bool Builder::check_launch(const Lanes& lanes, const TaskArgs& args) {
  const std::size_t tensors = args.tensors().size();
  const std::size_t scalars = args.scalars().size();
  if (lanes.mask == 0) return refuse(invalid("it names no kernel"));
  if (tensors > kMaxTaskTensors || scalars > kMaxTaskScalars) {
    return refuse(invalid("it has {} tensors and {} scalars; the limits are {} and {}", tensors,
                          scalars, kMaxTaskTensors, kMaxTaskScalars));
  }
  if (args.blocks() < 1 || args.blocks() > kMaxBlocks) {
    return refuse(invalid("it has {} blocks; use 1 to {}", args.blocks(), kMaxBlocks));
  }
  return all_lanes(lanes.mask, [&](std::uint8_t lane) {
    const KernelSpec* kernel = kernels_.spec(lanes.kernels[lane]);
    if (kernel == nullptr) {
      return refuse(
          invalid("kernel id {} is unknown; use an id that this worker's registration gave",
                  static_cast<std::uint32_t>(lanes.kernels[lane])));
    }
    if (!kernel->runs_on(Lane{lane})) {
      return refuse(invalid("{} is a kernel for {} cores; name it on such a lane",
                            in_quotes(kernel->name), lane == 0 ? "AIV" : "AIC"));
    }
    if (kernel->signature && !kernel->takes(tensors, scalars)) {
      return refuse(invalid("{} takes {} tensors and {} scalars, not {} and {}",
                            in_quotes(kernel->name), kernel->signature->tensors.size(),
                            kernel->signature->scalars, tensors, scalars));
    }
    return true;
  });
}

inline bool Builder::check_explicit_edges(const TaskArgs& args) {
  named_producers_.clear();
  for (const TaskId id : args.after()) {
    const auto index = static_cast<std::uint32_t>(id);
    if (index >= build_.image.tasks.size() || build_.image.tasks[index].kind == TaskKind::kJoin) {
      return refuse(invalid("it waits for an id that no earlier task of this run has"));
    }
    named_producers_.push_back(index);
  }
  return true;
}

inline bool Builder::append_tensors(const TaskArgs& args) {
  std::vector<ArgRecord>& records = build_.image.args;
  const NewTensor* request = args.new_tensors().data();
  // Reads are judged before writes, so the first bad write waits for the end.
  std::size_t bad_write = kNoIndex;
  for (std::size_t arg = 0; arg < args.tensors().size(); ++arg) {
    const auto& [view, access, is_new] = args.tensors()[arg];
    if (is_new) {
      Result<Tensor> output = buffers_.add_temporary(*request++);
      if (!output) return refuse(std::move(output).error());
      records.push_back(buffers_.record_of(*output, access));
    } else if (buffers_.is_usable(view)) [[likely]] {
      const ArgRecord record = buffers_.record_of(view, access);
      records.push_back(record);
      if (reads(access) && !buffers_.can_read(record)) {
        return refuse_argument(arg, buffers_.why_unreadable(record));
      }
      if (writes(access) && !buffers_.can_write(record)) bad_write = std::min(bad_write, arg);
    } else if (reads(access)) {
      return refuse_argument(arg, buffers_.why_unusable(view));
    } else {
      bad_write = std::min(bad_write, arg);
    }
  }
  if (bad_write == kNoIndex) return true;
  const Tensor& view = args.tensors()[bad_write].tensor;
  return refuse_argument(bad_write,
                         buffers_.is_usable(view)
                             ? buffers_.why_unwritable(buffers_.record_of(view, Access::kWrite))
                             : buffers_.why_unusable(view));
}

bool Builder::refuse_misfit(const KernelSpec& kernel, const KernelCall& call, const char* misfit) {
  std::string given;
  for (std::size_t arg = 0; arg < call.args.size(); ++arg) {
    const Access access = call.args[arg].access();
    const Access needed = kernel.signature ? kernel.signature->tensors[arg] : access;
    if (!allows(access, needed)) {
      return refuse_argument(
          arg, invalid("was added with add_{0}, but {1} uses it as an {2}; use add_{2}",
                       name_of(access), in_quotes(kernel.name), name_of(needed)));
    }
    given += fmt::format("{}{} {}", arg == 0 ? "" : ", ",
                         build_.image.view().buffer_name(call.args[arg].buffer),
                         to_string(call.view(arg).layout));
  }
  for (const ScalarRecord& scalar : call.scalars) given += ", " + to_string(scalar.value());
  return refuse(invalid("{}; it was given {}", misfit, given));
}

inline bool Builder::check_aliasing(Aliasing aliasing, std::span<const ArgRecord> args) {
  const auto clash = [&](const ArgRecord& written, const ArgRecord& other) {
    const ViewGeometry& ours = layouts_[written.layout()];
    const ViewGeometry& theirs = layouts_[other.layout()];
    const std::int64_t distance = std::int64_t{other.offset} - written.offset;
    if (ours.elements == 0 || theirs.elements == 0) return false;
    if (!ours.footprint.overlaps(theirs.footprint, distance)) return false;
    const auto& records = build_.image.layouts;
    return aliasing == Aliasing::kNone || distance != 0 ||
           !records[written.layout()].layout.walks_like(records[other.layout()].layout);
  };
  for (std::size_t written = 0; written < args.size(); ++written) {
    if (!writes(args[written].access())) continue;
    for (std::size_t other = 0; other < args.size(); ++other) {
      if (other == written || args[other].buffer != args[written].buffer) continue;
      if (!clash(args[written], args[other])) continue;
      return refuse_argument(
          written,
          invalid("writes elements of {} that argument {} also uses{}; write to a temporary",
                  build_.image.view().buffer_name(args[written].buffer), other,
                  aliasing == Aliasing::kNone ? "" : ", through a different view"));
    }
  }
  return true;
}

inline bool Builder::check_fit(const Lanes& lanes, const KernelCall& call) {
  return all_lanes(lanes.mask, [&](std::uint8_t lane) {
    const KernelSpec& kernel = *kernels_.spec(lanes.kernels[lane]);
    if (!kernel.signature) return true;
    KernelCall on_lane = call;
    on_lane.lane = Lane{lane};
    if (const char* misfit = kernel.misfit(on_lane)) return refuse_misfit(kernel, call, misfit);
    const Aliasing aliasing = kernel.signature->aliasing;
    return aliasing == Aliasing::kAny || check_aliasing(aliasing, call.args);
  });
}

inline std::uint16_t Builder::image_kernel(KernelId kernel) {
  const auto id = static_cast<std::size_t>(kernel);
  // An orchestration may register kernels as it goes.
  if (id >= image_kernels_.size()) image_kernels_.resize(id + 1, kNoKernel);
  if (image_kernels_[id] == kNoKernel) [[unlikely]] {
    image_kernels_[id] = static_cast<std::uint16_t>(build_.image.kernels.size());
    build_.image.kernels.push_back(build_.image.add_text(kernels_.spec(kernel)->name));
  }
  return image_kernels_[id];
}

std::string Builder::kernel_names(const Lanes& lanes) const {
  std::string names;
  all_lanes(lanes.mask, [&](std::uint8_t lane) {
    if (const KernelSpec* kernel = kernels_.spec(lanes.kernels[lane])) {
      names += (names.empty() ? "" : "+") + in_quotes(kernel->name);
    }
    return true;
  });
  return names;
}

Submitted Builder::submit(const Lanes& lanes, const TaskArgs& args, std::source_location site) {
  if (error_) return {*this, TaskId::kNone, 0, 0};
  OwnedImage& image = build_.image;
  const std::uint32_t first_output = size32(image.buffers);
  TaskRecord task{.first_arg = size32(image.args),
                  .first_scalar = size32(image.scalars),
                  .blocks = static_cast<std::uint32_t>(args.blocks()),
                  .kernels = {kNoKernel, kNoKernel, kNoKernel},
                  .kind = TaskKind::kKernel,
                  .arg_count = static_cast<std::uint8_t>(args.tensors().size()),
                  .scalar_count = static_cast<std::uint8_t>(args.scalars().size())};
  const auto accept = [&] {
    if (!check_launch(lanes, args) || !check_explicit_edges(args) || !append_tensors(args)) {
      return false;
    }
    for (const Scalar scalar : args.scalars()) image.scalars.push_back(ScalarRecord::of(scalar));
    if (std::max({image.tasks.size(), image.args.size(), image.scalars.size(),
                  image.edges.size()}) > kMaxSectionRecords / 2) {
      return refuse(invalid("the program is too large: over {} tasks, arguments, scalars or edges",
                            kMaxSectionRecords / 2));
    }
    return check_fit(lanes, {std::span(image.args).subspan(task.first_arg),
                             std::span(image.scalars).subspan(task.first_scalar),
                             image.layouts.data(), task.blocks, Lane::kAic, lanes.mask});
  };
  if (!accept() && error_) [[unlikely]] {
    const std::string culprit =
        describe_task(build_.submitted(), kernel_names(lanes), {args.name(), site});
    error_->message = fmt::format("{}: {}", culprit, error_->message);
    return {*this, TaskId::kNone, 0, 0};
  }

  all_lanes(lanes.mask, [&](std::uint8_t lane) {
    task.kernels[lane] = image_kernel(lanes.kernels[lane]);
    return true;
  });
  for (const ArgRecord& arg : std::span(image.args).subspan(task.first_arg)) {
    if (writes(arg.access())) buffers_.mark_written(arg);
  }
  build_.add_label({args.name(), site});
  const TaskId id{dependencies_.append(task, named_producers_)};
  return {*this, id, first_output, size32(image.buffers) - first_output};
}

}  // namespace lockstep
