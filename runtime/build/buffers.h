#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "runtime/build/run_args.h"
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

  // All arguments come before the first temporary.
  [[nodiscard]] Status add_argument(const RunTensor& argument);
  // In a graph body: a stretch of a caller's buffer. What the body needs written there and what it
  // writes are not judged, but noted in boundary_events().
  void add_boundary(DType dtype, std::uint32_t elements);
  [[nodiscard]] Result<Tensor> add_temporary(const NewTensor& request);
  [[nodiscard]] Tensor whole(std::uint32_t buffer) const {
    return {build_, BufferId{buffer}, states_[buffer].layout};
  }

  [[nodiscard]] BuildId build() const { return build_; }

  std::uint32_t open_scope(bool manual);
  void close_scope(std::uint32_t scope);
  [[nodiscard]] bool in_manual_scope() const { return scopes_[scope_].manual; }

  // The task that allocated a buffer, as an index into the image's, or kNoIndex.
  [[nodiscard]] std::uint32_t& creator(std::uint32_t buffer) { return states_[buffer].creator; }

  // Whether the view is sound, of this build and in scope.
  [[nodiscard]] bool is_usable(const Tensor& view) const {
    return view.build() == build_ && !view.faulty() && index_of(view) < states_.size() &&
           scopes_[states_[index_of(view)].scope].open;
  }
  [[nodiscard]] Error why_unusable(const Tensor& view) const;

  // For a usable view.
  [[nodiscard]] ArgRecord record_of(const Tensor& view, Access access) {
    std::uint32_t& recent = states_[index_of(view)].recent_layout;
    recent = layouts_.intern(view.layout(), recent);
    // An empty view starts nowhere in particular, perhaps past the end of an empty buffer.
    const std::uint32_t offset = layouts_[recent].elements == 0 ? 0 : view.offset();
    return ArgRecord::of(index_of(view), offset, recent, access);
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
    written_.write(view);
  }
  [[nodiscard]] bool is_all_written(std::uint32_t buffer) const {
    return written_.is_complete(buffer);
  }
  // In order: reads of boundary elements that the body had not written, and first writes of them.
  [[nodiscard]] std::span<const ArgRecord> boundary_events() const { return boundary_events_; }
  // Once the body has ended: where it needs nothing of a stretch and writes all of it, piece by
  // piece, one event takes the place of the pieces'.
  void merge_boundary_writes();
  // For messages: `element [1, 2] of "c"`, or `6 elements of "c", the first at [0, 0]`.
  [[nodiscard]] std::string describe_elements(std::uint32_t buffer, std::uint64_t count,
                                              std::uint32_t first) const;

  // Whether tasks have written all of each OUT tensor.
  [[nodiscard]] Status check_outputs() const;

 private:
  struct State {
    Layout layout;
    std::uint32_t scope;
    std::uint32_t recent_layout = kNoIndex;
    std::uint32_t creator = kNoIndex;
  };
  struct ScopeState {
    std::uint32_t parent;
    bool open;
    bool manual;
  };

  [[nodiscard]] static std::uint32_t index_of(const Tensor& view) {
    return static_cast<std::uint32_t>(view.buffer());
  }
  [[nodiscard]] Status add(std::string_view name, DType dtype, const Shape& shape,
                           Direction direction);
  void track_last(bool written);
  void note_boundary_event(const ArgRecord& view, Access access);

  OwnedImage& image_;
  ViewTable& layouts_;
  Dependencies& dependencies_;
  WrittenElements written_;
  std::vector<State> states_;
  std::vector<ScopeState> scopes_;
  std::uint32_t scope_ = 0;
  std::uint32_t boundary_buffers_ = 0;
  std::vector<ArgRecord> boundary_events_;
  // The buffer, offset and layout of each read among them. To mark reads in `written_` would take a
  // bit for each element of a layer's weights.
  std::set<std::array<std::uint32_t, 3>> boundary_reads_;
  std::uint32_t builds_ = 0;
  BuildId build_{};
};

}  // namespace lockstep
