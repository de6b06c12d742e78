#include "runtime/graph/scratch.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {
namespace {

// Finds, for one call after another, an ancestor that is the last user of its room.
class RoomFinder {
 public:
  explicit RoomFinder(const Image& image) : image_(image), marks_(image.tasks.size()) {}

  void earn(const TaskRecord& task) {
    credit_ += kStepsPerRecord * (std::uint64_t{1} + task.edge_count);
  }

  // The room that the call now holds. New rooms count up from 0.
  std::uint32_t take_room(std::uint32_t call) {
    const std::uint32_t ancestor = search(call);
    marks_[call].room =
        ancestor == kNoIndex ? rooms_++ : std::exchange(marks_[ancestor].room, kNoIndex);
    while (marks_[oldest_holder_].room == kNoIndex) ++oldest_holder_;
    return marks_[call].room;
  }

 private:
  static constexpr std::uint64_t kStepsPerRecord = 16;
  static constexpr std::uint64_t kStepsPerSearch = 256;

  struct Mark {
    // Held while the task is the room's last user.
    std::uint32_t room = kNoIndex;
    std::uint32_t seen_by = kNoIndex;
  };

  // Breadth first, so that parallel chains each keep their own room.
  std::uint32_t search(std::uint32_t call) {
    if (rooms_ == 0) return kNoIndex;
    credit_ += kStepsPerSearch;
    frontier_.assign(1, call);
    for (std::size_t next = 0; next < frontier_.size(); ++next) {
      for (const std::uint32_t producer : image_.producers_of(image_.tasks[frontier_[next]])) {
        if (credit_ == 0) return kNoIndex;
        --credit_;
        if (producer < oldest_holder_ || std::exchange(marks_[producer].seen_by, call) == call)
          continue;
        if (marks_[producer].room != kNoIndex) return producer;
        frontier_.push_back(producer);
      }
    }
    return kNoIndex;
  }

  const Image& image_;
  std::vector<Mark> marks_;
  std::vector<std::uint32_t> frontier_;
  std::uint64_t credit_ = 0;
  std::uint32_t rooms_ = 0;
  std::uint32_t oldest_holder_ = 0;
};

}  // namespace

Status place_call_heaps(OwnedImage& image,
                        std::span<const std::shared_ptr<const Definition>> callees) {
  const auto needs = [&](std::size_t call) { return callees[call]->view.image.heap_bytes; };
  bool any_needs = false;
  for (std::size_t call = 0; call < callees.size(); ++call) {
    image.calls[call].heap_offset = image.heap_bytes;
    any_needs = any_needs || needs(call) != 0;
  }
  if (!any_needs) return {};

  const Image view = image.view();
  RoomFinder finder(view);
  std::vector<std::uint32_t> room_of(callees.size(), kNoIndex);
  std::vector<std::uint64_t> rooms;
  for (std::uint32_t index = 0; index < view.tasks.size(); ++index) {
    const TaskRecord& task = view.tasks[index];
    finder.earn(task);
    if (task.kind != TaskKind::kGraph || needs(task.call()) == 0) continue;
    const std::uint32_t room = room_of[task.call()] = finder.take_room(index);
    rooms.resize(std::max<std::size_t>(rooms.size(), room + 1));
    rooms[room] = std::max(rooms[room], needs(task.call()));
  }
  // Sizes become offsets.
  for (std::uint64_t& room : rooms) {
    room = std::exchange(image.heap_bytes, image.heap_bytes + room);
    if (image.heap_bytes > kMaxHeapBytes) {
      return fail(ErrorCode::kOutOfMemory,
                  fmt::format("the graph calls take the temporaries past {} bytes", kMaxHeapBytes));
    }
  }
  for (std::size_t call = 0; call < callees.size(); ++call) {
    if (room_of[call] != kNoIndex) image.calls[call].heap_offset = rooms[room_of[call]];
  }
  return {};
}

}  // namespace lockstep
