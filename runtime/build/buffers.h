#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "runtime/build/run_args.h"
#include "runtime/build/serials.h"
#include "runtime/build/task_args.h"
#include "runtime/infer/dependencies.h"
#include "runtime/infer/written_elements.h"

namespace lockstep {

// The buffers of one build, and the rules for using them: what is in bounds, in scope, writable and
// written. Errors name the tensor, its elements and the remedy; the builder adds the task.
class Buffers {
 public:
  // All must outlive it. It appends to the image and tells `dependencies` of each buffer.
  Buffers(OwnedImage& image, ViewTable& layouts, Dependencies& dependencies)
      : image_(image), layouts_(layouts), dependencies_(dependencies), written_(layouts) {}

  // Tensors from before this call are refused from now on.
  void clear();

  // See RunArgs::assume_written(). It holds for the buffers that are added from now on.
  void assume_written(bool assumes) { assumes_written_ = assumes; }

  // All arguments come before the first temporary.
  [[nodiscard]] Status add_argument(const RunTensor& argument);
  // In a graph body: a stretch of a caller's buffer. What the body needs written there and what it
  // writes are not judged, but noted in boundary_events().
  void add_boundary(DType dtype, std::uint32_t elements);
  [[nodiscard]] Result<Tensor> add_temporary(const NewTensor& request);
  [[nodiscard]] const Tensor& whole(std::uint32_t buffer) const { return states_[buffer].whole; }
  // A Tensor holds its buffer's serial, and the image its index. See Serials.
  [[nodiscard]] std::uint32_t serial_of(std::uint32_t buffer) const {
    return serials_.serial_of(buffer);
  }
  [[nodiscard]] std::uint32_t index_of(const Tensor& view) const {
    return serials_.index_of(std::to_underlying(view.buffer()));
  }
  // By serial. For a buffer that has been forgotten, a tensor that is refused as out of scope.
  [[nodiscard]] Tensor whole_by_serial(std::uint32_t serial) const;
  // Drops the buffers whose scopes have closed, and gives each old index's new one, or kNoIndex.
  // The layouts and the dependencies must just have been cleared.
  void keep_only_open(std::vector<std::uint32_t>& new_indices);

  [[nodiscard]] BuildId build() const { return build_; }

  // Returns its depth, by which it is closed. One that is closed before those inside it keeps its
  // depth until they are.
  std::uint32_t open_scope(bool manual);
  void close_scope(std::uint32_t depth);
  [[nodiscard]] std::uint32_t depth() const { return size32(scopes_) - 1; }
  [[nodiscard]] bool in_manual_scope() const { return scopes_.back().manual; }

  // The serial of the task that allocated the view's buffer, or kNoIndex.
  [[nodiscard]] std::uint32_t creator_of(const Tensor& view) const;
  void set_creator(std::uint32_t buffer, std::uint32_t task) { states_[buffer].creator = task; }

  // Whether the view is sound, of this build and in scope.
  [[nodiscard, gnu::always_inline]] bool is_usable(const Tensor& view) const {
    return view.build() == build_ && !view.faulty() && index_of(view) < states_.size() &&
           states_[index_of(view)].in_scope;
  }
  [[nodiscard]] Error why_unusable(const Tensor& view) const;

  // For a usable view.
  [[nodiscard]] ArgRecord record_of(const Tensor& view, Access access);

  // For the tensors of a plain task at the top level. Appends their records, or returns false if
  // one is anything but a view that may be so used. Sets `writes_new` if mark_written() is then
  // due.
  [[nodiscard, gnu::always_inline]] bool append_records(
      std::span<const TaskArgs::TensorArg> tensors, bool& writes_new) {
    std::vector<ArgRecord>& records = image_.args;
    const std::span<State> states = states_;
    for (const auto& [view, access, form, no_dep] : tensors) {
      if (form != TaskArgs::TensorArg::Form::kView || no_dep) [[unlikely]]
        return false;
      const std::uint32_t buffer = index_of(view);
      if (buffer >= states.size()) [[unlikely]]
        return false;
      State& state = states[buffer];
      if (!view.is_like(state.recent) && !use_like(view)) [[unlikely]]
        return false;
      const ArgRecord record = state.record_of(buffer, view, access);
      if (access > state.settled_up_to) [[unlikely]] {
        if (!allows_unsettled(record)) return false;
        writes_new |= access == Access::kWrite;
      }
      append_record(records, record);
    }
    return true;
  }

  [[nodiscard]] bool can_read(const ArgRecord& view) {
    if (view.buffer >= boundary_buffers_) return !written_.gap_in(view);
    note_boundary_event(view, Access::kRead);
    return true;
  }
  [[nodiscard]] Error why_unreadable(const ArgRecord& view);
  [[nodiscard]] bool can_write(const ArgRecord& view) const {
    return image_.buffers[view.buffer].direction != Direction::kIn;
  }
  [[nodiscard]] Error why_unwritable(const ArgRecord& view) const;
  void mark_written(const ArgRecord& view) {
    if (view.buffer < boundary_buffers_) note_boundary_event(view, Access::kWrite);
    if (written_.write(view)) settle(view.buffer);
  }
  [[nodiscard]] bool is_all_written(std::uint32_t buffer) const {
    return written_.is_complete(buffer);
  }
  // In order: reads of boundary elements that the body had not written, and first writes of them.
  [[nodiscard]] std::span<const ArgRecord> boundary_events() const { return boundary_events_; }
  // Once the body has ended: where it needs nothing of a stretch and writes all of it, piece by
  // piece, one event takes the place of the pieces'.
  void merge_boundary_writes();
  // As Image::buffer_name(), but by serial.
  [[nodiscard]] std::string name_of_buffer(std::uint32_t buffer) const;
  // For messages: `element [1, 2] of "c"`, or `6 elements of "c", the first at [0, 0]`.
  [[nodiscard]] std::string describe_elements(std::uint32_t buffer, std::uint64_t count,
                                              std::uint32_t first) const;

  // Whether tasks have written all of each OUT tensor.
  [[nodiscard]] Status check_outputs() const;

 private:
  struct alignas(16) State {
    Tensor whole;
    // The last usable view, since the next is usually like it. While there is none, no view of this
    // buffer is like it.
    Tensor recent;
    std::uint32_t recent_layout = 0;
    // An empty view starts nowhere in particular, perhaps past the end of an empty buffer.
    std::uint32_t offset_mask = 0;
    // No access up to this one needs judging. None at first, since elements may be unwritten.
    Access settled_up_to{};
    bool in_scope = true;
    std::uint32_t creator = kNoIndex;

    void forget_recent() { recent = Tensor(BuildId{}, BufferId{kNoIndex}, {}); }
    [[nodiscard]] ArgRecord record_of(std::uint32_t buffer, const Tensor& view,
                                      Access access) const {
      return ArgRecord::of(buffer, view.offset() & offset_mask, recent_layout, access);
    }
  };
  struct ScopeState {
    // Where its buffers start in `scoped_buffers_`.
    std::uint32_t first_buffer;
    bool open;
    bool manual;
  };
  // What a message needs of a buffer that is no longer in the image.
  struct Forgotten {
    BuildId build{};
    std::uint32_t serial = 0;
    Layout layout{};
    std::string name;
  };
  static constexpr std::uint32_t kRememberedNames = 4096;

  [[nodiscard]] const Forgotten* find_forgotten(std::uint32_t serial) const;
  void remember_name(std::uint32_t buffer);

  [[nodiscard]] Status add(std::string_view name, DType dtype, const Shape& shape,
                           Direction direction);
  void track_last(bool written);
  // For a buffer whose elements are all written.
  void settle(std::uint32_t buffer);
  // Makes the view its buffer's recent one, unless it is not usable.
  bool use_like(const Tensor& view);
  bool allows_unsettled(ArgRecord view);
  void note_boundary_event(const ArgRecord& view, Access access);

  OwnedImage& image_;
  ViewTable& layouts_;
  Dependencies& dependencies_;
  WrittenElements written_;
  std::vector<State> states_;
  Serials serials_;
  std::vector<std::uint32_t> kept_serials_;
  std::vector<Forgotten> forgotten_;
  // From the outermost to the current one, and their temporaries; kNoIndex for a closed scope's.
  std::vector<ScopeState> scopes_;
  std::vector<std::uint32_t> scoped_buffers_;
  bool assumes_written_ = false;
  std::uint32_t boundary_buffers_ = 0;
  std::vector<ArgRecord> boundary_events_;
  // The buffer, offset and layout of each read among them. To mark reads in `written_` would take a
  // bit for each element of a layer's weights.
  std::set<std::array<std::uint32_t, 3>> boundary_reads_;
  std::uint32_t builds_ = 0;
  BuildId build_{};
};

}  // namespace lockstep
