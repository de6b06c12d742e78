#include "runtime/ring/streamer.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "runtime/base/sanitizers.h"
#include "runtime/ring/task_record.h"
#include "runtime/schedule/outcome.h"

namespace lockstep {
namespace {

// Forgetting has a fixed cost, but small rings should mean small memory.
std::uint64_t calls_between_forgettings(const RingSizes& rings) {
  constexpr std::uint64_t kMost = 2048;
  const std::uint64_t window = std::ranges::max(rings, {}, &RingSize::slots).slots;
  return std::min(kMost, (window * window + 3) / 4);
}

}  // namespace

Status Streamer::begin(Recorder& recorder, const KernelTable& kernels,
                       std::span<std::byte* const> arguments, const RunOptions& options) {
  recorder_ = &recorder;
  kernels_ = &kernels;
  options_ = &options;
  state_ = State::kLaunching;
  error_.reset();
  shortage_.reset();
  awaited_element_.clear();
  is_cut_short_ = false;
  calls_after_failure_ = tasks_ = nodes_ = 0;
  blocks_ = 0;
  scopes_.assign(1, {});
  scope_events_.clear();
  ledger_.begin(recorder, options.trace ? std::nullopt
                                        : std::optional(calls_between_forgettings(options.rings)));
  for (std::byte* address : arguments) ledger_.add_unmanaged(address);
  return rings_.begin(options.rings);
}

void Streamer::disconnect(bool is_sound) noexcept {
  if (!is_launching()) return;
  if (!is_sound)
    stop(State::kFailed);
  else if (!rings_.wait_until([this] { return rings_.is_drained(); }))
    stop(State::kStalled);
}

void Streamer::stop(State state) {
  state_ = state;
  ledger_.abandon_tasks();
  // A stall is left as it is, to be described.
  if (state != State::kStalled) rings_.abort();
}

void Streamer::cut_short() {
  is_cut_short_ = true;
  recorder_->refuse({ErrorCode::kInvalidState, "cut short"});
}

template <class T>
bool Streamer::accept(const Result<T>& result) {
  if (result) [[likely]]
    return true;
  error_ = result.error();
  stop(State::kFailed);
  return false;
}

void Streamer::end_call() {
  if (!is_launching() && ++calls_after_failure_ == kMostCallsAfterFailure) cut_short();
  ledger_.tick();
}

template <class Condition>
bool Streamer::wait_until(Probe probe, const Condition& holds) {
  machine_.run().reach(probe);
  if (!rings_.wait_until(holds)) stop(State::kStalled);
  return is_launching();
}

// A ring that the device has no memory to enlarge may have room once more tasks have completed.
template <class Take>
Result<std::byte*> Streamer::take_memory(const Take& take) {
  Result<std::byte*> memory = take();
  if (!memory && memory.error().code == ErrorCode::kOutOfMemory) [[unlikely]]
    std::ignore = rings_.wait_until([&] { return (memory = take()).has_value(); });
  return memory;
}

void Streamer::note_shortage(std::uint32_t ring, Resource resource, std::uint64_t amount,
                             std::string name) {
  const Meter& meter = rings_[ring].meter(resource);
  Shortage shortage{ring, resource, amount, std::move(name), meter.in_use()};
  if (const std::optional<Meter::Pin>& pin = meter.pin()) {
    shortage.pinned = meter.head() - pin->position;
    shortage.holder = {pin->depth, scopes_[pin->depth].site, scopes_[pin->depth].first_task};
  }
  shortage_ = std::move(shortage);
}

template <class Name>
bool Streamer::make_room(std::uint32_t ring, Resource resource, std::uint64_t amount,
                         const Name& requester) {
  const Meter& meter = rings_[ring].meter(resource);
  if (meter.holds_now(amount)) [[likely]]
    return is_launching();
  if (!meter.can_ever_hold(amount)) {
    // This does not depend on the schedule, so it takes the place of any failure that does.
    if (state_ == State::kExhausted) return false;
    machine_.run().reach(Probe::kRingExhausted);
    stop(State::kExhausted);
  } else {
    const Probe probe =
        resource == Resource::kSlots ? Probe::kWaitedForSlot : Probe::kWaitedForHeap;
    if (!is_launching() || wait_until(probe, [&] { return meter.holds_now(amount); }))
      return is_launching();
  }
  note_shortage(ring, resource, amount, requester());
  return false;
}

void Streamer::drop_completed_producers() {
  std::erase_if(producers_, [this](StreamedId task) { return rings_.has_completed(task); });
}

// To look at them all whenever any task completes would take quadratic time. This may wait longer
// than it must, and proves nothing if the device goes quiet.
template <class Condition>
void Streamer::wait_for_many_producers(const Condition& fits) {
  std::size_t looks = 0;
  std::ignore = rings_.wait_until([&] {
    if (looks >= kProducersPerLook) {
      looks -= kProducersPerLook;
      return false;
    }
    looks = producers_.size();
    return fits();
  });
}

// A call's record holds the state of all its nodes, which no ring's size limits. So this is never a
// deadlock: if the device goes quiet, the records grow.
void Streamer::slow_down_calls(std::uint32_t ring) {
  const auto are_few = [&] { return rings_[ring].record_bytes() <= kRecordBytesAhead; };
  if (is_launching() && !are_few()) std::ignore = rings_.wait_until(are_few);
}

// A producer that has completed needs no record, so even a fan-in larger than the ring gets in.
bool Streamer::make_room_for_producers(std::uint32_t ring, const TaskSink::Task& task) {
  const OwnedImage& image = recorder_->image();
  const TaskRecord& record = image.tasks.back();
  ledger_.find_unfinished(std::span(image.edges).subspan(record.first_edge, record.edge_count),
                          producers_);
  const Meter& meter = rings_[ring].meter(Resource::kDependencies);
  if (meter.holds_now(producers_.size())) [[likely]]
    return true;
  const auto fits = [&] {
    drop_completed_producers();
    return meter.holds_now(producers_.size());
  };
  if (producers_.size() > kProducersPerLook) wait_for_many_producers(fits);
  if (wait_until(Probe::kWaitedForDependencies, fits)) return true;
  note_shortage(ring, Resource::kDependencies, producers_.size(), name_of(task));
  return false;
}

template <class Name>
std::byte* Streamer::take_block(std::uint32_t ring, std::uint64_t bytes, const Name& requester) {
  const std::uint64_t taken = std::max(kHeapAlignment, align_up(bytes, kHeapAlignment));
  if (make_room(ring, Resource::kHeap, taken, requester)) {
    const Result<std::byte*> block = take_memory([&] { return rings_[ring].add_block(taken); });
    if (accept(block)) {
      mark_live({*block, bytes});
      if (options_->poison) poison({*block, bytes}, *options_->poison - blocks_++);
      return *block;
    }
  }
  rings_[ring].meter(Resource::kHeap).count(taken);
  return nullptr;
}

void Streamer::place_temporaries() {
  const std::vector<BufferRecord>& buffers = recorder_->image().buffers;
  const std::uint32_t ring = RingSet::ring_at(depth());
  for (std::uint32_t index = size32(ledger_.addresses()); index < buffers.size(); ++index) {
    const BufferRecord& buffer = buffers[index];
    rings_[ring].meter(Resource::kHeap).pin_for(depth());
    const std::uint64_t block = rings_[ring].next_block();
    std::byte* address = take_block(ring, buffer.bytes(), [&] {
      return fmt::format("{}, allocated after {} task{},",
                         recorder_->buffers().name_of_buffer(index), tasks_,
                         tasks_ == 1 ? "" : "s");
    });
    ledger_.add_block(address, ring, block);
    ledger_.note_temporary(buffer.elements);
    if (address != nullptr && buffer.filled != 0)
      fill_elements({address, buffer.bytes()}, buffer.fill_bits, buffer.dtype);
  }
}

void Streamer::take_temporaries() {
  rings_.reclaim();
  place_temporaries();
  end_call();
}

void Streamer::take_task(const TaskSink::Task& task) {
  if (is_launching() && rings_.has_failed()) [[unlikely]]
    stop(State::kFailed);
  rings_.reclaim();
  place_temporaries();
  launch(task);
  ++tasks_;
  end_call();
}

void Streamer::launch(const TaskSink::Task& task) {
  const OwnedImage& image = recorder_->image();
  const std::uint32_t ring = RingSet::ring_at(depth());
  const StreamedId id(ring, rings_[ring].submitted());
  const auto name = [&] { return name_of(task); };
  Meter& slots = rings_[ring].meter(Resource::kSlots);
  slots.pin_for(depth());
  make_room(ring, Resource::kSlots, 1, name);

  TaskCopy copy{image, recorder_->kernel_specs(), task, {}, recorder_->last_task_serial()};
  LinkedGraph* graph = nullptr;
  Ring::Block* scratch = nullptr;
  if (image.tasks.back().kind == TaskKind::kGraph) [[unlikely]] {
    const std::shared_ptr<const Definition>& callee = recorder_->callees().back();
    slow_down_calls(ring);
    // Only the calls in flight take room.
    if (!options_->trace) recorder_->called_nodes() = 0;
    // As if the body were a scope that closes at once.
    const std::uint32_t inner = RingSet::ring_at(depth() + 1);
    if (const std::uint64_t bytes = callee->view.image.heap_bytes; bytes != 0)
      copy.callee_heap = take_block(inner, bytes, name);
    if (copy.callee_heap != nullptr) {
      scratch = &rings_[inner].block(rings_[inner].next_block() - 1);
      scratch->used_until[ring] = id.position() + 1;
      mark_dead({copy.callee_heap, callee->view.image.heap_bytes});
    }
    if (is_launching()) {
      if (const Result<LinkedGraph*> linked = graphs_.link(callee, *kernels_); accept(linked)) {
        graph = *linked;
        copy.callee = &graph->linkage;
        copy.first_node_number = kFirstStreamedNode | nodes_;
        nodes_ += copy.callee->root().census.tasks;
      }
    }
  }

  if (is_launching() && make_room_for_producers(ring, task)) {
    copy.producers = producers_;
    const Result<std::byte*> storage =
        take_memory([&] { return rings_[ring].add_task(copy.bytes(), size32(producers_), graph); });
    if (accept(storage)) {
      ledger_.note_uses(std::span(image.args).last(image.tasks.back().arg_count), id);
      ledger_.add_task(id, task);
      rings_.publish(ring, copy.write(*storage, ledger_.addresses()));
      if (scratch != nullptr) scratch->call = id;
      return;
    }
  }
  slots.count(1);
}

std::string Streamer::name_of(const TaskSink::Task& task) const {
  const TaskRecord& record = recorder_->image().tasks.back();
  std::array<const KernelSpec*, kLanes> kernels{};
  all_lanes(record.lane_mask(), [&](std::uint8_t lane) {
    kernels[lane] = recorder_->kernel_specs()[record.kernels[lane]];
    return true;
  });
  const DefinitionView* callee =
      record.kind == TaskKind::kGraph ? &recorder_->callees().back()->view : nullptr;
  return describe_streamed_task(task.submission, record.kind, kernels, callee, task.label);
}

std::byte* Streamer::await_element(const ArgRecord& element) {
  const BufferRecord buffer = recorder_->image().buffers[element.buffer];
  if (is_launching() && buffer.direction != Direction::kIn) {
    ledger_.find_unfinished(recorder_->dependencies().producers_for(element), producers_);
    const auto is_clear = [this] {
      while (!producers_.empty() && rings_.has_completed(producers_.back())) producers_.pop_back();
      return producers_.empty();
    };
    if (!producers_.empty() && !wait_until(Probe::kWaitedForElement, is_clear))
      awaited_element_ = recorder_->buffers().describe_elements(element.buffer, 1, element.offset);
  }
  std::byte* address = nullptr;
  const std::size_t start = std::size_t{element.offset} * element_bytes(buffer.dtype);
  if (is_launching() || buffer.direction == Direction::kIn)
    address = ledger_.addresses()[element.buffer] + start;
  else if (reads(element.access()))
    cut_short();
  end_call();
  return address;
}

// A quiet device is no stall here: the orchestration may yet raise what the tasks wait for.
void Streamer::let_tasks_run() {
  if (is_launching()) {
    std::ignore = rings_.wait_until([this] { return rings_.is_drained(); });
    if (rings_.has_failed()) stop(State::kFailed);
  }
  if (!is_launching()) cut_short();
}

void Streamer::record_scope_event(bool opens) {
  scope_events_.push_back({opens, depth(), scopes_.back().site, tasks_, rings_.now_ns(),
                           rings_[RingSet::ring_at(depth())].read(&Meter::in_use)});
}

void Streamer::open_scope(std::source_location site) {
  // Closing must not allocate.
  const std::size_t events = scope_events_.size() + scopes_.size() + 1;
  if (options_->trace && events > scope_events_.capacity()) scope_events_.reserve(2 * events);
  scopes_.push_back({site, tasks_});
  if (options_->trace) record_scope_event(true);
}

void Streamer::close_scopes(std::uint32_t to_depth) noexcept {
  // A Scope may outlive its run.
  if (options_ == nullptr) return;
  for (; depth() > to_depth; scopes_.pop_back()) {
    if (options_->trace) record_scope_event(false);
  }
  rings_.close_scopes(to_depth);
}

Status Streamer::verdict() {
  const LabelSource labels = [this](const DefinitionHeader* graph) {
    return graphs_.labels_of(graph);
  };
  if (error_) return std::unexpected(*error_);
  if (state_ == State::kExhausted && shortage_)
    return fail(ErrorCode::kDeadlock, describe_exhaustion(*shortage_, rings_, !is_cut_short_));
  LOCKSTEP_TRY(check_no_failure(machine_.run(), labels));
  if (is_launching()) return {};
  std::string stall = describe_stall(machine_, rings_.tasks_in_flight(), labels);
  if (shortage_) {
    stall = describe_vain_wait(*shortage_, rings_, !is_cut_short_, stall);
  } else if (!awaited_element_.empty()) {
    stall = fmt::format("the orchestration waits for {}, and {}", awaited_element_, stall);
  }
  return fail(ErrorCode::kDeadlock, std::move(stall));
}

}  // namespace lockstep
