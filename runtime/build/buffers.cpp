#include "runtime/build/buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/base/random.h"
#include "runtime/tensor/part_label.h"

namespace lockstep {

void Buffers::clear() {
  written_.clear();
  states_.clear();
  serials_.clear();
  scopes_.assign(1, {.open = true});
  scoped_buffers_.clear();
  boundary_buffers_ = 0;
  boundary_events_.clear();
  boundary_reads_.clear();
  // Each builder counts from its own start, so that other builders' tensors are told apart too.
  const std::uint64_t start = Random(std::bit_cast<std::uintptr_t>(this)).next();
  build_ = BuildId{static_cast<std::uint32_t>(start + ++builds_) << 1 | 1};
}

Status Buffers::add(std::string_view name, DType dtype, const Shape& shape, Direction direction) {
  const auto refuse = [&](const std::string& why) {
    return fail(
        direction == Direction::kTemp ? ErrorCode::kInvalidProgram : ErrorCode::kInvalidArgument,
        fmt::format("tensor {}: {}", in_quotes(name.substr(0, kMaxNameBytes)), why));
  };
  const std::optional<Layout> layout = Layout::dense(dtype, shape);
  if (!layout) {
    return refuse(fmt::format("it needs a known dtype, 1 to {} dimensions and at most {} elements",
                              kMaxRank, kMaxElements));
  }
  if (name.size() > kMaxNameBytes) {
    return refuse(fmt::format("its name is over {} bytes", kMaxNameBytes));
  }
  if (std::max(states_.size(), image_.text.size() + name.size()) >= kMaxSectionRecords) {
    return refuse("the program has too many tensors");
  }
  image_.buffers.push_back({.name = image_.add_text(name),
                            .elements = layout->elements(),
                            .dtype = dtype,
                            .direction = direction});
  states_.push_back({.whole = {build_, BufferId{serial_of(size32(states_))}, *layout}});
  states_.back().forget_recent();
  if (depth() != 0) scoped_buffers_.push_back(size32(states_) - 1);
  return {};
}

void Buffers::track_last(bool written) {
  dependencies_.add_buffer(image_.buffers.back());
  written_.add_buffer(image_.buffers.back().elements, written || assumes_written_);
  if (const std::uint32_t buffer = size32(states_) - 1; written_.is_complete(buffer))
    settle(buffer);
}

void Buffers::settle(std::uint32_t buffer) {
  const bool is_input = image_.buffers[buffer].direction == Direction::kIn;
  states_[buffer].settled_up_to = is_input ? Access::kRead : Access::kReduce;
}

bool Buffers::use_like(const Tensor& view) {
  if (!is_usable(view)) return false;
  State& state = states_[index_of(view)];
  state.recent_layout = layouts_.intern(view.layout());
  state.recent = view;
  state.offset_mask = image_.layouts[state.recent_layout].elements == 0 ? 0 : ~0U;
  return true;
}

ArgRecord Buffers::record_of(const Tensor& view, Access access) {
  const std::uint32_t buffer = index_of(view);
  if (!view.is_like(states_[buffer].recent)) invariant(use_like(view), "the view is usable");
  return states_[buffer].record_of(buffer, view, access);
}

bool Buffers::allows_unsettled(ArgRecord view) {
  return (!reads(view.access()) || can_read(view)) && (!writes(view.access()) || can_write(view));
}

Status Buffers::add_argument(const RunTensor& argument) {
  if (argument.direction >= Direction::kTemp) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("tensor {}: a run argument is in, out or inout", in_quotes(argument.name)));
  }
  LOCKSTEP_TRY(add(argument.name, argument.dtype, argument.shape, argument.direction));
  ++image_.argument_count;
  track_last(is_staged(argument.direction));
  return {};
}

void Buffers::add_boundary(DType dtype, std::uint32_t elements) {
  invariant(add("", dtype, {elements}, Direction::kInOut).has_value(),
            "part of a buffer is a buffer");
  boundary_buffers_ = ++image_.argument_count;
  track_last(false);
}

void Buffers::note_boundary_event(const ArgRecord& view, Access access) {
  if (layouts_[view.layout()].elements == 0) return;
  if (!written_.is_untouched(view.buffer) && !written_.gap_in(view)) return;
  if (reads(access) && !boundary_reads_.insert({view.buffer, view.offset, view.layout()}).second)
    return;
  boundary_events_.push_back(ArgRecord::of(view.buffer, view.offset, view.layout(), access));
}

void Buffers::merge_boundary_writes() {
  for (std::uint32_t buffer = 0; buffer < boundary_buffers_; ++buffer) {
    const auto is_here = [buffer](const ArgRecord& event) { return event.buffer == buffer; };
    const auto is_read_here = [&](const ArgRecord& event) {
      return is_here(event) && reads(event.access());
    };
    if (!written_.is_complete(buffer) || std::ranges::count_if(boundary_events_, is_here) < 2 ||
        std::ranges::any_of(boundary_events_, is_read_here)) {
      continue;
    }
    std::erase_if(boundary_events_, is_here);
    boundary_events_.push_back(record_of(whole(buffer), Access::kWrite));
  }
}

Result<Tensor> Buffers::add_temporary(const NewTensor& request) {
  LOCKSTEP_TRY(add(request.name, request.dtype, request.shape, Direction::kTemp));
  track_last(request.initial_value.has_value());
  const std::uint32_t buffer = size32(states_) - 1;
  BufferRecord& record = image_.buffers.back();
  record.heap_offset = image_.heap_bytes;
  image_.heap_bytes += align_up(record.bytes(), kHeapAlignment);
  if (image_.heap_bytes > kMaxHeapBytes) {
    return fail(ErrorCode::kOutOfMemory, fmt::format("{} takes the temporaries past {} bytes",
                                                     name_of_buffer(buffer), kMaxHeapBytes));
  }
  if (request.initial_value) {
    const auto bits = encode_element(*request.initial_value, request.dtype);
    if (!bits) {
      return fail(
          ErrorCode::kInvalidProgram,
          fmt::format("the initial value of {}, {}, is not a value of {}", name_of_buffer(buffer),
                      to_string(*request.initial_value), name_of(request.dtype)));
    }
    record.fill_bits = *bits;
    record.filled = 1;
  }
  return whole(buffer);
}

std::uint32_t Buffers::open_scope(bool manual) {
  scopes_.push_back({size32(scoped_buffers_), true, manual});
  return depth();
}

void Buffers::close_scope(std::uint32_t depth) {
  // A Scope may outlive its build.
  if (depth >= scopes_.size()) return;
  scopes_[depth].open = false;
  const std::uint32_t end =
      depth + 1 < scopes_.size() ? scopes_[depth + 1].first_buffer : size32(scoped_buffers_);
  for (std::uint32_t at = scopes_[depth].first_buffer; at < end; ++at) {
    const std::uint32_t buffer = std::exchange(scoped_buffers_[at], kNoIndex);
    if (buffer == kNoIndex) continue;
    states_[buffer].in_scope = false;
    states_[buffer].forget_recent();
  }
  for (; !scopes_.back().open; scopes_.pop_back())
    scoped_buffers_.resize(scopes_.back().first_buffer);
}

std::uint32_t Buffers::creator_of(const Tensor& view) const {
  const bool is_known = view.build() == build_ && index_of(view) < states_.size();
  return is_known ? states_[index_of(view)].creator : kNoIndex;
}

const Buffers::Forgotten* Buffers::find_forgotten(std::uint32_t serial) const {
  const std::size_t place = serial % kRememberedNames;
  const bool found = place < forgotten_.size() && forgotten_[place].build == build_ &&
                     forgotten_[place].serial == serial;
  return found ? &forgotten_[place] : nullptr;
}

Tensor Buffers::whole_by_serial(std::uint32_t serial) const {
  if (const std::uint32_t buffer = serials_.index_of(serial); buffer < states_.size())
    return whole(buffer);
  const Forgotten* forgotten = find_forgotten(serial);
  return {build_, BufferId{serial}, forgotten != nullptr ? forgotten->layout : Layout{}};
}

std::string Buffers::name_of_buffer(std::uint32_t buffer) const {
  const Image image = image_.view();
  return describe_buffer(image.text_of(image.buffers[buffer].name), serial_of(buffer),
                         image.argument_count);
}

std::string Buffers::describe_elements(std::uint32_t buffer, std::uint64_t count,
                                       std::uint32_t first) const {
  return describe_part(name_of_buffer(buffer), whole(buffer).layout(), count, first);
}

Error Buffers::why_unusable(const Tensor& view) const {
  const std::uint32_t buffer = index_of(view);
  if (view.build() != build_ || (buffer != kNoIndex && buffer >= states_.size())) {
    return {
        ErrorCode::kInvalidProgram,
        "is not a tensor of this run or graph body; take tensors from whatever submits the task"};
  }
  const std::uint32_t serial = std::to_underlying(view.buffer());
  const Forgotten* forgotten = find_forgotten(serial);
  const std::string name = buffer != kNoIndex
                               ? name_of_buffer(buffer)
                               : describe_buffer(forgotten != nullptr ? forgotten->name : "",
                                                 serial, image_.argument_count);
  const Layout layout = whole_by_serial(serial).layout();
  // Of a buffer that ended long ago, not even the shape is left.
  const bool has_shape = layout.rank != 0;
  if (const Status status = view.status(); !status && has_shape) {
    return {status.error().code,
            fmt::format("is a bad view of {}: {}", name, status.error().message)};
  }
  return {
      ErrorCode::kInvalidProgram,
      fmt::format(
          "uses {}, after its scope closed; allocate it in an enclosing scope",
          has_shape ? describe_part(name, layout, view.layout().elements(), view.offset()) : name)};
}

Error Buffers::why_unreadable(const ArgRecord& view) {
  const WrittenElements::Gap gap = written_.gap_in(view).value_or(WrittenElements::Gap{});
  const std::string name = name_of_buffer(view.buffer);
  const std::string remedy =
      image_.buffers[view.buffer].direction == Direction::kOut
          ? fmt::format(
                "An OUT tensor is not copied to the device: declare {} INOUT to start from "
                "the caller's values, or write the elements first",
                name)
          : fmt::format(
                "A temporary starts undefined: give {} an initial value, or write the "
                "elements first",
                name);
  return {ErrorCode::kUninitializedRead,
          fmt::format("reads {}, which nothing has written. {}",
                      describe_elements(view.buffer, gap.elements, gap.first), remedy)};
}

Error Buffers::why_unwritable(const ArgRecord& view) const {
  return {ErrorCode::kWriteToInput,
          fmt::format("writes {}. An IN tensor is not copied back: declare {} INOUT, or write to "
                      "another tensor",
                      describe_elements(view.buffer, layouts_[view.layout()].elements, view.offset),
                      name_of_buffer(view.buffer))};
}

Status Buffers::check_outputs() const {
  for (std::uint32_t buffer = 0; buffer < image_.argument_count; ++buffer) {
    if (const auto gap = written_.gap_in_buffer(buffer)) {
      return fail(ErrorCode::kUnwrittenOutput,
                  fmt::format("no task writes {}. An OUT tensor is copied back whole: write all of "
                              "it, or declare {} INOUT to keep the caller's values",
                              describe_elements(buffer, gap->elements, gap->first),
                              name_of_buffer(buffer)));
    }
  }
  return {};
}

}  // namespace lockstep
