#include "runtime/schedule/run_state.h"

#include <algorithm>
#include <memory>

#include "runtime/base/checksum.h"

namespace lockstep {
namespace {

// Calls place(array, count) for each array after the header, in order.
template <class Place>
void for_each_array(StateArrays& arrays, const Census& census, const Arch& arch,
                    const Place& place) {
  place(arrays.buffers, census.buffers);
  place(arrays.boundary_scalars, census.boundary_scalars);
  place(arrays.frames, census.frames);
  place(arrays.tasks, census.tasks);
  for (std::uint32_t queue = 0; queue < kReadyQueues; ++queue) {
    place(arrays.ready[queue], census.tasks_by_queue[queue]);
  }
  for (std::uint32_t scheduler = 0; scheduler + 1 < arch.aicpu_threads; ++scheduler) {
    place(arrays.finished[scheduler], census.tasks);
    place(arrays.prepare[scheduler], census.frames - 1);
    place(arrays.graph_ready[scheduler], census.frames - 1);
  }
}

void fill_elements(std::span<std::byte> bytes, std::uint64_t bits, DType dtype) {
  if (bytes.empty()) return;
  copy_bytes(bytes.data(), bytes_of(bits).first(element_bytes(dtype)));
  for (std::size_t done = element_bytes(dtype); done < bytes.size(); done *= 2) {
    copy_bytes(bytes.data() + done, bytes.first(std::min(done, bytes.size() - done)));
  }
}

}  // namespace

void Frame::place_temporaries() const {
  const Image& image = code->image;
  for (std::uint32_t index = image.argument_count; index < image.buffers.size(); ++index) {
    buffers[index] = heap + image.buffers[index].heap_offset;
  }
}

void Frame::fill_temporaries() const {
  for (const BufferRecord& buffer : code->image.buffers.subspan(code->image.argument_count)) {
    if (buffer.filled == 0) continue;
    fill_elements({heap + buffer.heap_offset, buffer.bytes()}, buffer.fill_bits, buffer.dtype);
  }
}

std::uint64_t StateArrays::bytes_for(const Census& census, const Arch& arch) {
  StateArrays types;
  std::uint64_t bytes = sizeof(SharedHeader);
  for_each_array(types, census, arch, [&]<class T>(std::span<T>, std::uint64_t count) {
    bytes += align_up(count * sizeof(T), kCacheLine);
  });
  return bytes;
}

void RunState::restore(std::byte* region, std::byte* heap, const Linkage& linked) {
  linkage = &linked;
  const LinkedImage& root = linked.root();
  header = std::construct_at(records_at<SharedHeader>(region));
  std::byte* cursor = region + sizeof(SharedHeader);
  for_each_array(*this, root.census, arch, [&]<class T>(std::span<T>& array, std::uint64_t count) {
    array = {records_at<T>(cursor), count};
    cursor += align_up(array.size_bytes(), kCacheLine);
  });
  queues_in_use = 0;
  for (std::uint32_t queue = 0; queue < kReadyQueues; ++queue) {
    if (!ready[queue].empty()) queues_in_use |= 1U << queue;
  }
  failure.reset();
  copy_engine.begin();
  frames[0] = {.code = &root,
               .kernels = linked.kernels_of(root).data(),
               .buffers = buffers.data(),
               .boundary_scalars = boundary_scalars.data(),
               .heap = heap,
               .nodes_left = size32(root.image.tasks)};
  frames[0].place_temporaries();
  frames[0].fill_temporaries();
}

}  // namespace lockstep
