#include "fuzz/packet/repair.h"

#include <algorithm>

namespace lockstep::fuzz {
namespace {

void repair_layout(LayoutRecord& record) {
  Layout layout = record.layout;
  if (layout.rank > kMaxRank) return;
  for (std::uint32_t dim = 0; dim < kMaxRank; ++dim) {
    if (dim >= layout.rank) layout.sizes[dim] = 0;
    layout.strides[dim] = dim < layout.rank ? std::max(layout.strides[dim], 1U) : 0;
  }
  record = LayoutRecord::of(layout);
}

// Views of other buffers may share the layout, so the view gets one of its own.
void repair_dtype(OwnedImage& image, ArgRecord& arg) {
  if (arg.buffer >= image.buffers.size() || arg.layout() >= image.layouts.size()) return;
  LayoutRecord view = image.layouts[arg.layout()];
  const DType dtype = image.buffers[arg.buffer].dtype;
  if (std::exchange(view.layout.dtype, dtype) == dtype) return;
  arg = ArgRecord::of(arg.buffer, arg.offset, size32(image.layouts), arg.access());
  image.layouts.push_back(view);
}

void repair_heap(OwnedImage& image, std::span<const DefinitionView> callees) {
  image.heap_bytes = 0;
  for (BufferRecord& buffer : image.buffers) {
    if (buffer.direction != Direction::kTemp || !is_known(buffer.dtype)) continue;
    buffer.heap_offset = image.heap_bytes;
    image.heap_bytes += align_up(buffer.bytes(), kHeapAlignment);
  }
  const std::uint64_t temporaries_end = image.heap_bytes;
  for (CallRecord& call : image.calls) {
    call.heap_offset = std::max(call.heap_offset, temporaries_end);
    for (const DefinitionView& callee : callees) {
      if (callee.header->id != call.definition) continue;
      image.heap_bytes = std::max(image.heap_bytes, call.heap_offset + callee.image.heap_bytes);
    }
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
  std::uint32_t calls = 0;
  for (TaskRecord& task : image.tasks) {
    task.first_arg = std::exchange(args, args + task.arg_count);
    task.first_scalar = std::exchange(scalars, scalars + task.scalar_count);
    task.first_edge = std::exchange(edges, edges + task.edge_count);
    if (task.kind == TaskKind::kGraph) task.blocks = calls++;
  }
  fit(image.args, args);
  fit(image.scalars, scalars);
  fit(image.edges, edges);
  fit(image.calls, calls);
}

}  // namespace

std::vector<DefinitionView> definitions_in(std::span<const std::byte> section) {
  std::vector<DefinitionView> definitions;
  while (!section.empty()) {
    const Result<DefinitionView> definition = open_definition(section);
    if (!definition) break;
    definitions.push_back(*definition);
    section = section.subspan(definition->header->bytes);
  }
  return definitions;
}

void repair_derived_fields(OwnedImage& image, std::span<const DefinitionView> callees) {
  for (LayoutRecord& record : image.layouts) repair_layout(record);
  for (ArgRecord& arg : image.args) repair_dtype(image, arg);
  repair_task_ranges(image);
  repair_heap(image, callees);
}

}  // namespace lockstep::fuzz
