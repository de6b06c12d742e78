#include "runtime/schedule/task_state.h"

#include <algorithm>

#include "runtime/base/checksum.h"
#include "runtime/base/sanitizers.h"
#include "runtime/schedule/stream_state.h"

namespace lockstep {
namespace {

std::span<const BufferRecord> temporaries_of(const Image& image) {
  return image.buffers.subspan(image.argument_count);
}

}  // namespace

Frame Frame::of(const Linkage& linkage, const LinkedImage& code, const FramePlace& place,
                TaskState* call) {
  return {.args = code.image.args.data(),
          .scalars = code.image.scalars.data(),
          .layouts = code.image.layouts.data(),
          .kernels = linkage.kernels_of(code).data(),
          .place = place,
          .linkage = &linkage,
          .code = &code,
          .call = call,
          .nodes_left = kNoIndex};
}

Frame& Frame::carve(std::byte*& cursor, const Linkage& linkage, std::byte* heap,
                    std::uint32_t first_number, TaskState* call) {
  const Census& census = linkage.root().census;
  Frame* frames = take_records<Frame>(cursor, census.frames);
  const FramePlace place{take_records<TaskState>(cursor, census.tasks),
                         take_records<std::byte*>(cursor, census.buffers),
                         take_records<ScalarRecord>(cursor, census.boundary_scalars), heap,
                         first_number};
  return *frames = of(linkage, linkage.root(), place, call);
}

std::uint64_t Frame::bytes_for(const Census& census) {
  return census.frames * sizeof(Frame) + census.tasks * sizeof(TaskState) +
         census.buffers * sizeof(std::byte*) + census.boundary_scalars * sizeof(ScalarRecord);
}

void Frame::place_temporaries() const {
  std::ranges::transform(
      temporaries_of(code->image), place.buffers + code->image.argument_count,
      [this](const BufferRecord& buffer) { return place.heap + buffer.heap_offset; });
}

void Frame::mark_temporaries_live() const {
  for (const BufferRecord& buffer : temporaries_of(code->image))
    mark_live({place.heap + buffer.heap_offset, buffer.bytes()});
}

void Frame::begin_temporaries() const {
  mark_temporaries_live();
  for (const BufferRecord& buffer : temporaries_of(code->image)) {
    if (buffer.filled == 0) continue;
    fill_elements({place.heap + buffer.heap_offset, buffer.bytes()}, buffer.fill_bits,
                  buffer.dtype);
  }
}

Frame& callee_frame(const TaskState& call) {
  Frame& caller = *call.frame;
  if (caller.is_streamed()) return *as_streamed(call).callee;
  return (&caller)[caller.linkage->call_of(*caller.code, *call.record).first_frame];
}

void fill_elements(std::span<std::byte> bytes, std::uint64_t bits, DType dtype) {
  if (bytes.empty()) return;
  copy_bytes(bytes.data(), bytes_of(bits).first(element_bytes(dtype)));
  for (std::size_t done = element_bytes(dtype); done < bytes.size(); done *= 2) {
    copy_bytes(bytes.data() + done, bytes.first(std::min(done, bytes.size() - done)));
  }
}

}  // namespace lockstep
