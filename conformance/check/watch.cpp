#include "conformance/check/watch.h"

#include <algorithm>

#include "conformance/check/fence.h"
#include "runtime/base/checksum.h"
#include "runtime/kernel/builtin/kernels.h"

namespace lockstep::conformance {
namespace {

using Kind = Incident::Kind;

Definedness initial_definedness(const FlatGraph& graph, const CheckOptions& options) {
  Definedness definedness(graph.tensors().size());
  for (std::uint32_t tensor = 0; tensor < graph.tensors().size(); ++tensor) {
    const BufferRecord& record = *graph.tensors()[tensor].record;
    const std::uint32_t argument = tensor < graph.top().argument_count ? tensor : kNoIndex;
    if (options.starts_undefined ? options.starts_undefined(record, argument)
                                 : !is_staged(record.direction) && record.filled == 0) {
      definedness.spoil(tensor, {{0, record.elements}}, Definedness::kUnwritten);
    }
  }
  const auto define = [&](std::uint32_t tensor, std::int64_t element) {
    definedness.define(tensor, {{element, element + 1}});
  };
  for (const ElementRecord& element : graph.top().elements) {
    if (element.kind == ElementRecord::Kind::kSet) define(element.buffer, element.offset);
  }
  for (const ElementWait& wait : graph.build().labels.element_waits) {
    if (writes(wait.element.access())) define(wait.element.buffer, wait.element.offset);
  }
  return definedness;
}

// A streamed program with a race may submit other tasks from one run to the next.
bool is_in_graph(const FlatGraph& graph, std::uint32_t task, const KernelCall& call) {
  if (task >= graph.tasks().size()) return false;
  const TaskRecord& record = *graph.task(task).record;
  if (!graph.task(task).has_kernels() ||
      record.arg_count - record.predicate_operands() != call.args.size()) {
    return false;
  }
  for (std::uint32_t arg = 0; arg < call.args.size(); ++arg) {
    const FlatUse use = graph.use(task, arg);
    if (use.offset - use.shift != call.args[arg].offset ||
        use.view->layout != call.view(arg).layout)
      return false;
  }
  return true;
}

// These touch just what their signatures declare, in blocks that do not meet.
bool is_plain_builtin(const KernelSpec& kernel) {
  using Function = void (*)(const KernelContext&);
  constexpr std::array<Function, 7> kPlain{builtin::fill,  builtin::copy,       builtin::add,
                                           builtin::mul,   builtin::add_scalar, builtin::accumulate,
                                           builtin::matmul};
  const Function* function = kernel.function.target<Function>();
  return kernel.signature && function != nullptr && std::ranges::count(kPlain, *function) != 0;
}

}  // namespace

Watch::Watch(const Arch& arch, const CheckOptions& options, const FlatGraph* graph,
             const Questions& questions)
    : arch_(arch),
      options_(options),
      graph_(graph),
      questions_(questions),
      loose_(options.declarations == Declarations::kLoose),
      trusts_builtins_(!loose_ && !options.portable && !options.run.kernel_wrapper &&
                       questions.empty()),
      examiner_({loose_, options.portable, questions.thorough}) {
  if (loose_) seen_.definedness = initial_definedness(*graph, options);
}

KernelWrapper Watch::wrapper() {
  return [this](std::uint32_t task, const KernelSpec& kernel, const KernelContext& context) {
    arrive(task, kernel, context);
  };
}

Observations Watch::finish() {
  seen_.missed_a_write = examiner_.missed_a_write();
  for (const auto& [tensor, loan] : loans_)
    seen_.missed_a_write |= checksum(loan.bytes) != loan.checksum;
  return std::move(seen_);
}

// The task runs as soon as all its kernels are known. The members that come later only pass on its
// waits for counters, or the failure that is theirs.
void Watch::arrive(std::uint32_t task, const KernelSpec& kernel, const KernelContext& context) {
  Launch launch{task, context.call(), {}, arch_.clusters, &options_.run.kernel_wrapper};
  Gathering alone;
  Gathering& gathering = launch.members() == 1 ? alone : gatherings_[task];
  const std::uint8_t lane = std::to_underlying(context.lane());
  const bool is_last = ++gathering.arrived == launch.members();
  if (gathering.lanes_seen != launch.call.lane_mask) {
    gathering.kernels[lane] = &kernel;
    gathering.lanes_seen |= 1U << lane;
    if (gathering.lanes_seen != launch.call.lane_mask) return;
    launch.kernels = gathering.kernels;
    gathering.outcome = execute(launch, context.buffers());
  }
  Crew::Outcome& outcome = gathering.outcome;
  if (outcome.failure &&
      (is_last || outcome.failed_member / launch.lanes() == context.block_index())) {
    std::rethrow_exception(outcome.failure);
  }
  for (std::uint32_t set = 0; set < kMaxConditionsPerBlock && !outcome.waits.empty(); ++set) {
    const Crew::CounterWait wait = outcome.waits.back();
    outcome.waits.pop_back();
    context.services().defer_until_counter(wait.counter, wait.expected);
  }
  if (is_last && launch.members() > 1) gatherings_.erase(task);
}

// An empty buffer may have the address of the next one.
std::size_t Watch::choose_window(const Launch& launch, std::uint32_t arg,
                                 std::byte* const* buffers) const {
  const std::uint32_t buffer = launch.call.args[arg].buffer;
  for (std::uint32_t earlier = 0; earlier < arg; ++earlier) {
    const std::uint32_t other = launch.call.args[earlier].buffer;
    if (other == buffer ||
        (buffers[other] == buffers[buffer] && launch.call.view(arg).elements != 0 &&
         launch.call.view(earlier).elements != 0)) {
      return window_of_[earlier];
    }
  }
  return window_count_;
}

void Watch::open_windows(const Launch& launch, std::byte* const* buffers) {
  window_count_ = 0;
  for (std::uint32_t arg = 0; arg < launch.call.args.size(); ++arg) {
    const ArgRecord& record = launch.call.args[arg];
    const LayoutRecord& view = launch.call.view(arg);
    const std::size_t index = window_of_[arg] = choose_window(launch, arg, buffers);
    if (index == windows_.size()) windows_.emplace_back();
    Window& window = windows_[index];
    if (index == window_count_) {
      ++window_count_;
      const FlatUse use = task_ != kNoIndex ? graph_->use(task_, arg) : FlatUse{kNoIndex};
      window.buffers.clear();
      window.arg = arg;
      window.dtype = view.layout.dtype;
      window.real = {buffers[record.buffer], element_bytes(window.dtype)};
      window.tensor = use.tensor;
      window.shift = use.shift;
      for (Runs* runs : {&window.declared, &window.readable, &window.writable, &window.reduced})
        runs->clear();
    }
    window.buffers.push_back(record.buffer);
    const auto known = std::ssize(window.declared);
    add_view(window.declared, view, record.offset);
    const auto add_to = [&](Runs& runs) {
      runs.insert(runs.end(), window.declared.begin() + known, window.declared.end());
    };
    if (reads(record.access())) add_to(window.readable);
    if (writes(record.access())) add_to(window.writable);
    if (record.access() == Access::kReduce) add_to(window.reduced);
  }
  for (Window& window : windows()) {
    for (Runs* runs : {&window.declared, &window.readable, &window.writable, &window.reduced})
      normalise(*runs);
    fill_window(window, /*whole=*/false);
  }
}

void Watch::fill_window(Window& window, bool whole) {
  constexpr std::uint64_t kLeastBorrowed = std::uint64_t{256} << 10;
  constexpr std::uint64_t kAlwaysWhole = std::uint64_t{64} << 10;
  constexpr std::uint64_t kManyTimes = 4;
  window.borrowed = false;
  window.reach = window.declared.empty() ? 0 : window.declared.back().end * window.real.width;
  window.undefined.clear();
  if (!loose_) subtract(window.writable, window.readable, window.undefined);
  if (window.tensor == kNoIndex) {
    window.surround(window.declared);
    return;
  }

  const FlatTensor& tensor = graph_->tensors()[window.tensor];
  const BufferRecord& record = *tensor.record;
  window.reach = static_cast<std::int64_t>(record.bytes());
  // Weights that task after task reads are compared once, at the end.
  window.borrowed = !questions_.thorough && (loose_ || !kCanFence) && !tensor.written &&
                    is_staged(record.direction) && record.bytes() >= kLeastBorrowed &&
                    (loose_ || tensor.declared_elements > kManyTimes * record.elements);
  if (window.borrowed && !loans_.contains(window.tensor)) {
    const std::span bytes(window.real.at(-window.shift), record.bytes());
    loans_[window.tensor] = {bytes, checksum(bytes)};
  }
  if (!loose_ || window.borrowed) {
    window.surround(window.declared);
    return;
  }

  whole |=
      record.bytes() <= kAlwaysWhole + kManyTimes * count_of(window.declared) * window.real.width;
  Runs held = whole ? Runs() : window.declared;
  if (whole) append(held, {-window.shift, record.elements - window.shift});
  for (const auto& stretch : seen_.definedness.within(window.tensor, shifted(held, window.shift)))
    append(window.undefined, {stretch.run.begin - window.shift, stretch.run.end - window.shift});
  window.surround(held);
}

std::uint32_t Watch::argument_at(const Launch& launch, const Window& window, const Runs& elements,
                                 bool written) const {
  const std::int64_t near = std::int64_t{kCacheLine} / window.real.width;
  // A stray access is put down to the view that it lies next to.
  for (const std::int64_t slack : {std::int64_t{0}, near}) {
    for (std::uint32_t arg = window.arg; arg < launch.call.args.size(); ++arg) {
      const ArgRecord& record = launch.call.args[arg];
      if (window_of_[arg] != window_of_[window.arg] || (written && !writes(record.access())))
        continue;
      Runs own;
      add_view(own, launch.call.view(arg), record.offset);
      for (Run& run : own) run = {run.begin - slack, run.end + slack};
      normalise(own);
      if (!common(own, elements).empty()) return arg;
    }
  }
  return window.arg;
}

// Also turns them into waits for the real counters, one for each.
void Watch::note_waits(const Launch& launch, std::vector<Crew::CounterWait>& waits) {
  if (waits.empty()) return;
  std::map<std::pair<std::size_t, std::int64_t>, std::uint32_t> highest;
  for (const Crew::CounterWait& wait : waits) {
    for (std::size_t index = 0; index < window_count_; ++index) {
      const Window& window = windows_[index];
      const std::byte* origin =
          window.borrowed ? window.real.origin : examiner_.result(index).origin;
      const std::int64_t element =
          (std::bit_cast<std::intptr_t>(wait.counter) - std::bit_cast<std::intptr_t>(origin)) /
          window.real.width;
      if (element < window.all.front().begin || element >= window.all.back().end) continue;
      std::uint32_t& expected = highest[{index, element}];
      expected = std::max(expected, wait.expected);
    }
  }
  waits.clear();
  for (const auto& [place, expected] : highest) {
    const auto& [index, element] = place;
    const Window& window = windows_[index];
    waits.push_back({records_at<std::uint32_t>(window.real.at(element)), expected});
    seen_.waits.push_back({launch.task,
                           argument_at(launch, window, {{element, element + 1}}, false), element,
                           expected});
  }
}

Crew::Outcome Watch::execute(const Launch& launch, std::byte* const* buffers) {
  if (trusts_builtins_ &&
      is_plain_builtin(*launch.kernels[std::to_underlying(launch.lane_of(0))])) {
    seen_.tasks_run.push_back(launch.task);
    return unwatched_.run_all(launch, buffers, /*backwards=*/false);
  }
  task_ = graph_ != nullptr ? graph_->task_numbered(launch.task) : kNoIndex;
  if (task_ != kNoIndex && !is_in_graph(*graph_, task_, launch.call)) task_ = kNoIndex;
  open_windows(launch, buffers);
  Examiner::Verdict verdict = examiner_.examine(launch, windows());
  std::vector<Incident>& incidents = verdict.incidents;
  if (loose_ && std::ranges::count(incidents, Kind::kStrayRead, &Incident::kind) > 0) {
    // It may load from anywhere in its tensors, so show it all of them.
    examiner_.finish(incidents);
    for (Window& window : windows()) fill_window(window, /*whole=*/true);
    verdict = examiner_.examine(launch, windows());
  }

  if (!verdict.outcome.failure) {
    seen_.tasks_run.push_back(launch.task);
    note_waits(launch, verdict.outcome.waits);
    if (task_ != kNoIndex) {
      trace_writes(launch, incidents);
      trace_counters();
      try_suspicions();
      if (loose_) follow_definedness(launch, incidents);
    }
    for (std::size_t index = 0; index < window_count_; ++index)
      windows_[index].real.copy_from(examiner_.result(index), windows_[index].writable);
    // Other tasks may be waiting for these values.
    for (const Incident& incident : incidents) {
      if (incident.kind != Kind::kWrittenInput) continue;
      const std::size_t index = window_of_[incident.arg];
      windows_[index].real.copy_from(examiner_.result(index), incident.elements);
    }
  } else {
    verdict.outcome.waits.clear();
  }
  examiner_.finish(incidents);
  for (Incident& incident : incidents) {
    incident.arg = argument_at(launch, windows_[window_of_[incident.arg]], incident.elements,
                               incident.kind != Kind::kWrittenInput);
    if (incident.kind == Kind::kUndefinedRead) {
      const Window& source = windows_[window_of_[incident.source]];
      incident.source = argument_at(launch, source, source.undefined, !loose_);
    }
    seen_.incidents.push_back(std::move(incident));
  }
  return std::move(verdict.outcome);
}

}  // namespace lockstep::conformance
