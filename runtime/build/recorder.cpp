#include "runtime/build/recorder.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {
namespace {

using Form = TaskArgs::TensorArg::Form;

[[gnu::cold]] Error invalid(const char* why) { return {ErrorCode::kInvalidProgram, why}; }

[[gnu::cold, gnu::noinline]] std::string describe(const Work& work, const KernelTable& kernels) {
  std::array<std::string_view, kLanes> names;
  all_lanes(work.lane_mask, [&](std::uint8_t lane) {
    if (const KernelSpec* kernel = kernels.spec(work.kernels[lane])) names[lane] = kernel->name;
    return true;
  });
  return describe_work(work.kind, names);
}

}  // namespace

Recorder::AsNodes::AsNodes(Recorder& recorder)
    : recorder_(recorder),
      level_(std::exchange(recorder.shown_level_, Level::kNode)),
      number_(std::exchange(recorder.shown_number_, 0)),
      scope_(recorder.buffers_.open_scope(false)),
      sink_(std::exchange(recorder.sink_, nullptr)) {}

Recorder::AsNodes::~AsNodes() {
  recorder_.shown_level_ = level_;
  recorder_.shown_number_ = number_;
  recorder_.buffers_.close_scope(scope_);
  recorder_.sink_ = sink_;
}

void Recorder::forget_tasks() {
  labels_.clear();
  layouts_.clear();
  dependencies_.clear();
  image_kernels_.assign(kernels_.size(), kNoKernel);
  kernel_specs_.clear();
  plain_kernels_.clear();
  fitted_.clear();
  callees_.clear();
  called_nodes_ = 0;
}

void Recorder::clear(TaskSink* sink) {
  sink_ = sink;
  error_.reset();
  shown_level_ = level_;
  shown_number_ = 0;
  image_.clear();
  forget_tasks();
  task_serials_.clear();
  buffers_.clear();
  if (level_ == Level::kNode) parameter_accesses_.fill(std::nullopt);
}

[[gnu::cold, gnu::noinline]] bool Recorder::refuse(Error error) {
  if (!error_) error_ = std::move(error);
  return false;
}

std::optional<TaskId> Recorder::creator_of(const Tensor& tensor) {
  const std::uint32_t creator = buffers_.creator_of(tensor);
  return creator == kNoIndex ? std::nullopt : std::optional(id_of(creator));
}

void Recorder::name_producer(std::uint32_t serial) {
  // One that has been forgotten has completed.
  const std::uint32_t index = task_serials_.index_of(serial);
  if (index != kNoIndex) named_producers_.push_back(index);
}

bool Recorder::check_form_and_edges(const Work& work, const TaskArgs& args) {
  if (!accept(check_form(work, args, kernels_, arch_))) return false;
  if (std::max({image_.tasks.size(), image_.args.size(), image_.scalars.size(), image_.edges.size(),
                dependencies_.links() / 4}) > kMaxSectionRecords / 2) {
    return refuse(
        invalid("the program is too large: over 2^28 tasks, arguments, scalars or edges"));
  }
  named_producers_.clear();
  loose_.reset();
  if (buffers_.in_manual_scope()) loose_.set();
  for (const TaskId id : args.after()) {
    const auto serial = static_cast<std::uint32_t>(id);
    if (id != id_of(serial) || serial >= task_serials_.serial_of(size32(image_.tasks))) {
      return refuse(
          invalid("it waits for an id that no earlier task of this run or graph body has"));
    }
    name_producer(serial);
  }
  return true;
}

void Recorder::note_access(std::size_t index, const Tensor& view, Access access, bool no_dep) {
  if (view.parameter()) {
    std::optional<Access>& seen = parameter_accesses_[*view.parameter()];
    seen = seen.value_or(access) == access ? access : Access::kReadWrite;
  }
  if (no_dep && !loose_[index]) [[unlikely]] {
    loose_[index] = true;
    const std::uint32_t creator = buffers_.creator_of(view);
    if (creator != kNoIndex) name_producer(creator);
  }
}

inline bool Recorder::append_tensors(TaskKind kind, const TaskArgs& args) {
  const std::span<const TaskArgs::TensorArg> tensors = args.tensors();
  const NewTensor* request = args.new_tensors().data();
  // Reads are judged before writes, so the first bad write waits for the end.
  std::size_t bad_write = kNoIndex;
  for (std::size_t arg = 0; arg < tensors.size(); ++arg) {
    const auto& [view, access, form, no_dep] = tensors[arg];
    if (form != Form::kView) [[unlikely]] {
      if (form == Form::kDerived) return refuse(invalid("only a graph call takes add_tensors"));
      Result<Tensor> output = buffers_.add_temporary(*request++);
      if (!output) return refuse(std::move(output).error());
      image_.args.push_back(buffers_.record_of(*output, access));
    } else if (buffers_.is_usable(view)) [[likely]] {
      const ArgRecord record = buffers_.record_of(view, access);
      image_.args.push_back(record);
      note_access(arg, view, access, no_dep);
      if (reads(access) && kind == TaskKind::kKernel && !buffers_.can_read(record)) {
        return refuse(about_argument(arg, buffers_.why_unreadable(record)));
      }
      if (writes(access) && !buffers_.can_write(record)) bad_write = std::min(bad_write, arg);
    } else if (reads(access)) {
      return refuse(about_argument(arg, buffers_.why_unusable(view)));
    } else {
      bad_write = std::min(bad_write, arg);
    }
  }
  if (args.predicate() != nullptr && !append_operand(args.predicate()->element, tensors.size()))
    return false;
  if (bad_write == kNoIndex) return true;
  const Tensor& view = tensors[bad_write].tensor;
  return refuse(about_argument(
      bad_write, buffers_.is_usable(view)
                     ? buffers_.why_unwritable(buffers_.record_of(view, Access::kWrite))
                     : buffers_.why_unusable(view)));
}

bool Recorder::append_operand(const Tensor& element, std::size_t index) {
  const auto refuse_operand = [this](const Error& why) {
    return refuse({why.code, "its predicate " + why.message});
  };
  if (!buffers_.is_usable(element)) return refuse_operand(buffers_.why_unusable(element));
  const ArgRecord record = buffers_.record_of(element, Access::kRead);
  image_.args.push_back(record);
  note_access(index, element, Access::kRead, false);
  return buffers_.can_read(record) || refuse_operand(buffers_.why_unreadable(record));
}

bool Recorder::append_scalar(const TaskScalar& scalar) {
  if (scalar.owner_ == BuildId{}) {
    image_.scalars.push_back(ScalarRecord::of(scalar.value_));
    return true;
  }
  if (scalar.owner_ != buffers_.build())
    return refuse(invalid("it takes a boundary scalar of another graph"));
  image_.scalars.push_back({.bits = scalar.index_, .from_boundary = 1});
  return true;
}

inline bool Recorder::check_fits(const Work& work, const TaskArgs& args, const TaskRecord& task) {
  if (const TaskArgs::Predicate* predicate = args.predicate()) {
    if (predicate->element.layout().elements() != 1 ||
        predicate->comparison > Comparison::kGreaterOrEqual) {
      return refuse(invalid("its predicate must compare exactly one element"));
    }
  }
  return all_lanes(work.lane_mask, [&](std::uint8_t lane) {
    const KernelSpec& kernel = *kernels_.spec(work.kernels[lane]);
    if (!kernel.signature) return true;
    std::array<ScalarRecord, kMaxTaskScalars> scalars;
    std::ranges::transform(args.scalars(), scalars.begin(), [](const TaskScalar& scalar) {
      return ScalarRecord::of(scalar.value_);
    });
    const KernelCall call{{image_.args.data() + task.first_arg, args.tensors().size()},
                          {scalars.data(), args.scalars().size()},
                          image_.layouts.data(),
                          task.blocks,
                          Lane{lane},
                          work.lane_mask,
                          args.starts_in_sync()};
    return accept(check_fit(kernel, call, layouts_, buffers_));
  });
}

inline std::uint16_t Recorder::image_kernel(KernelId kernel) {
  const std::size_t id = position_of(kernel);
  // An orchestration may register kernels as it goes.
  if (id >= image_kernels_.size()) image_kernels_.resize(id + 1, kNoKernel);
  if (image_kernels_[id] == kNoKernel) [[unlikely]] {
    image_kernels_[id] = static_cast<std::uint16_t>(image_.kernels.size());
    kernel_specs_.push_back(kernels_.spec(kernel));
    image_.kernels.push_back(image_.add_text(kernel_specs_.back()->name));
  }
  return image_kernels_[id];
}

void Recorder::mark_written(std::uint32_t first_arg) {
  for (const ArgRecord& arg : std::span(image_.args).subspan(first_arg)) {
    if (arg.access() == Access::kWrite) buffers_.mark_written(arg);
  }
}

void Recorder::note_stated_order() {
  for (const std::uint32_t producer : named_producers_)
    labels_.named_edges.push_back({labels_.size(), producer});
  if (loose_.none()) return;
  const auto first_accesses = static_cast<std::uint32_t>((loose_ & LooseAccesses(~0U)).to_ulong());
  labels_.loose_tasks.push_back({labels_.size(), first_accesses, buffers_.in_manual_scope()});
}

void Recorder::note_element_wait(const ArgRecord& element) {
  const std::span<const std::uint32_t> producers = dependencies_.producers_for(element);
  for (const std::uint32_t producer : producers)
    labels_.element_waits.push_back({element, size32(image_.tasks), producer});
  if (producers.empty() && writes(element.access()))
    labels_.element_waits.push_back({element, size32(image_.tasks), kNoIndex});
}

Submitted Recorder::blame(std::string_view what, const TaskLabel& label) {
  error_->message = fmt::format("{}: {}", describe_task(shown_level_, shown_number_, what, label),
                                error_->message);
  return {*this, TaskId::kNone, 0, 0};
}

Submitted Recorder::finish(Draft& draft, std::span<const ArgRecord> accesses, const TaskArgs& args,
                           std::source_location site) {
  const TaskLabel label{args.name(), site};
  TaskRecord& task = draft.task;
  task.arg_count = static_cast<std::uint8_t>(image_.args.size() - task.first_arg);
  task.scalar_count = static_cast<std::uint8_t>(image_.scalars.size() - task.first_scalar);
  if (level_ == Level::kNode && task.kind != TaskKind::kGraph) task.kind = TaskKind::kGraphNode;
  if (!named_producers_.empty() || loose_.any()) [[unlikely]]
    note_stated_order();
  labels_.add(label);
  ++shown_number_;
  const std::uint32_t serial =
      task_serials_.serial_of(dependencies_.append(task, accesses, loose_, named_producers_));
  const std::uint32_t buffers = size32(image_.buffers);
  for (std::uint32_t output = draft.first_output; output < buffers; ++output)
    buffers_.set_creator(output, serial);
  const Submitted submitted(*this, id_of(serial), buffers_.serial_of(draft.first_output),
                            buffers - draft.first_output);
  if (sink_ != nullptr)
    sink_->take_task({accesses, loose_, label, shown_number_ - 1, args.allows_early_dispatch()});
  return submitted;
}

Submitted Recorder::submit(const Work& work, const TaskArgs& args, std::source_location site) {
  if (error_) return {*this, TaskId::kNone, 0, 0};
  Draft draft = start(work.kind);
  TaskRecord& task = draft.task;
  const TaskArgs::Predicate* predicate = args.predicate();
  if (work.kind == TaskKind::kKernel) {
    task.blocks = static_cast<std::uint32_t>(args.blocks());
    task.sync_start = args.starts_in_sync() ? 1 : 0;
    task.predicate = predicate != nullptr ? predicate->comparison : Comparison::kAlways;
  }
  const auto append = [this](const TaskScalar& scalar) { return append_scalar(scalar); };
  if (!check_form_and_edges(work, args) || !append_tensors(work.kind, args) ||
      !std::ranges::all_of(args.scalars(), append) ||
      (predicate != nullptr && !append(predicate->constant)) || !check_fits(work, args, task))
      [[unlikely]] {
    return blame(describe(work, kernels_), {args.name(), site});
  }

  all_lanes(work.lane_mask, [&](std::uint8_t lane) {
    task.kernels[lane] = image_kernel(work.kernels[lane]);
    return true;
  });
  std::span<const ArgRecord> accesses = std::span(image_.args).subspan(task.first_arg);
  if (work.kind == TaskKind::kKernel && predicate == nullptr) mark_written(task.first_arg);
  // An allocation completes at once, so nothing need wait for it.
  if (work.kind == TaskKind::kAllocation) accesses = {};
  return finish(draft, accesses, args, site);
}

}  // namespace lockstep
