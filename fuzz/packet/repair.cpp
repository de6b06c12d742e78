#include "fuzz/packet/repair.h"

namespace lockstep::fuzz {
namespace {

void repair_layout(LayoutRecord& record) {
  Layout layout = record.layout;
  if (layout.rank > kMaxRank) return;
  for (std::uint32_t dim = 0; dim < kMaxRank; ++dim) {
    if (dim >= layout.rank) {
      layout.sizes[dim] = layout.strides[dim] = 0;
    } else if (layout.sizes[dim] == 0 && layout.strides[dim] == 0) {
      layout.sizes[dim] = layout.strides[dim] = 1;
    }
  }
  record = LayoutRecord::of(layout);
}

void repair_heap(OwnedImage& image) {
  image.heap_bytes = 0;
  for (BufferRecord& buffer : image.buffers) {
    if (buffer.direction != Direction::kTemp || !is_known(buffer.dtype)) continue;
    buffer.heap_offset = image.heap_bytes;
    image.heap_bytes += align_up(buffer.bytes(), kHeapAlignment);
  }
}

// Cuts a section to `count` records, or repeats its last one.
template <class Record>
void fit(std::vector<Record>& records, std::uint32_t count) {
  constexpr std::size_t kMostAdded = 64;
  if (count > records.size() + kMostAdded) return;
  records.resize(count, records.empty() ? Record{} : records.back());
}

void repair_task_ranges(OwnedImage& image) {
  std::uint32_t args = 0;
  std::uint32_t scalars = 0;
  std::uint32_t edges = 0;
  for (TaskRecord& task : image.tasks) {
    task.first_arg = std::exchange(args, args + task.arg_count);
    task.first_scalar = std::exchange(scalars, scalars + task.scalar_count);
    task.first_edge = std::exchange(edges, edges + task.edge_count);
  }
  fit(image.args, args);
  fit(image.scalars, scalars);
  fit(image.edges, edges);
}

}  // namespace

void repair_derived_fields(OwnedImage& image) {
  for (LayoutRecord& record : image.layouts) repair_layout(record);
  repair_heap(image);
  repair_task_ranges(image);
}

}  // namespace lockstep::fuzz
