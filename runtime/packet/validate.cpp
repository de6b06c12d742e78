#include "runtime/packet/validate.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {
namespace {

// The rule that a record breaks, or null.
using Broken = const char*;

std::unexpected<Error> refuse(std::string_view record, std::size_t index, std::string_view rule) {
  return fail(ErrorCode::kInvalidPacket, fmt::format("{} record {}: {}", record, index, rule));
}

template <class Record, class Check>
Status check_each(std::string_view name, std::span<const Record> records, Check check) {
  for (std::uint32_t index = 0; index < records.size(); ++index) {
    if (const Broken rule = check(records[index], index)) [[unlikely]] {
      return refuse(name, index, rule);
    }
  }
  return {};
}

bool is_text(const Image& image, TextRecord piece) {
  return piece.length <= kMaxNameBytes &&
         fits_within(piece.offset, piece.length, image.text.size());
}

Broken check_buffer(const Image& image, const BufferRecord& buffer, bool is_argument,
                    std::uint64_t& heap_used) {
  if (!is_known(buffer.dtype)) return "unknown dtype";
  if (!is_text(image, buffer.name)) return "its name is too long or outside the text";
  if (buffer.reserved != 0 || buffer.filled > 1) return "reserved bits are set";
  if (buffer.filled == 0 && buffer.fill_bits != 0) return "a fill value without the flag";
  if (is_argument) {
    if (buffer.direction >= Direction::kTemp) return "a run argument must be in, out or inout";
    if (buffer.heap_offset != 0 || buffer.filled != 0) return "a run argument has heap fields";
    return nullptr;
  }
  if (buffer.direction != Direction::kTemp) return "only temporaries follow the run arguments";
  if (buffer.heap_offset != heap_used) return "it does not follow the temporary before it";
  heap_used += align_up(buffer.bytes(), kHeapAlignment);
  return heap_used > image.heap_bytes ? "it ends past the heap" : nullptr;
}

Broken check_layout(const LayoutRecord& record, std::uint32_t /*index*/) {
  const Layout& layout = record.layout;
  if (!is_known(layout.dtype)) return "unknown dtype";
  if (layout.rank < 1 || layout.rank > kMaxRank) return "its rank is not 1 to 5";
  if (layout.reserved != 0) return "reserved bits are set";
  for (std::uint32_t dim = 0; dim < kMaxRank; ++dim) {
    if (dim < layout.rank && layout.strides[dim] == 0) return "a stride is zero";
    if (dim >= layout.rank && (layout.sizes[dim] != 0 || layout.strides[dim] != 0)) {
      return "a dimension beyond its rank is set";
    }
  }
  if (element_count(layout.shape()) != record.elements) return "wrong element count";
  if (layout.extent() != record.extent) return "wrong extent";
  // Otherwise a few bytes of buffer could stand for endless work.
  if (record.elements > record.extent) return "it has more elements than its extent";
  if (record.contiguous != (layout.is_contiguous() ? 1 : 0)) return "wrong contiguity flag";
  return nullptr;
}

Broken check_arg(const Image& image, const ArgRecord& arg) {
  if (arg.buffer >= image.buffers.size()) return "no such buffer";
  if (arg.layout() >= image.layouts.size()) return "no such layout";
  if (arg.access() < Access::kRead || arg.access() > Access::kReadWrite) return "unknown access";
  const BufferRecord& buffer = image.buffers[arg.buffer];
  const LayoutRecord& view = image.layouts[arg.layout()];
  if (view.layout.dtype != buffer.dtype) return "its dtype is not its buffer's";
  if (!fits_within(arg.offset, view.extent, buffer.elements)) return "it ends past its buffer";
  if (writes(arg.access()) && buffer.direction == Direction::kIn) return "it writes an input";
  return nullptr;
}

Broken check_scalar(const ScalarRecord& scalar, std::uint32_t /*index*/) {
  if (scalar.kind > Scalar::Kind::kFloat) return "unknown kind";
  return scalar.reserved != decltype(scalar.reserved){} ? "reserved bits are set" : nullptr;
}

// Walks the tasks in order, since each one's ranges must follow those of the one before.
class TaskChecker {
 public:
  TaskChecker(const Image& image, LinkedKernels kernels) : image_(image), kernels_(kernels) {}

  Broken check(const TaskRecord& task, std::uint32_t index) {
    if (const Broken rule = check_ranges(task)) return rule;
    for (const std::uint32_t producer : image_.producers_of(task)) {
      if (producer >= index) return "a producer does not precede it";
    }
    if (task.reserved != decltype(task.reserved){}) return "reserved bits are set";
    if (task.kind == TaskKind::kKernel) return check_kernels(task);
    if (task.kind != TaskKind::kJoin) return "unknown kind";
    const bool bare =
        task.lane_mask() == 0 && task.blocks == 0 && task.arg_count == 0 && task.scalar_count == 0;
    return bare ? nullptr : "a join has kernels, blocks or arguments";
  }

  [[nodiscard]] bool used_every_record() const {
    return args_ == image_.args.size() && scalars_ == image_.scalars.size() &&
           edges_ == image_.edges.size();
  }
  [[nodiscard]] const auto& tasks_by_shape() const { return tasks_by_shape_; }

 private:
  Broken check_ranges(const TaskRecord& task) {
    if (task.arg_count > kMaxTaskTensors || task.scalar_count > kMaxTaskScalars) {
      return "too many tensors or scalars";
    }
    if (task.first_arg != args_ || task.first_scalar != scalars_ || task.first_edge != edges_) {
      return "its arguments, scalars or producers do not follow the task before";
    }
    args_ += task.arg_count;
    scalars_ += task.scalar_count;
    edges_ += task.edge_count;
    if (args_ > image_.args.size()) return "its arguments end past their section";
    if (scalars_ > image_.scalars.size()) return "its scalars end past their section";
    return edges_ > image_.edges.size() ? "its producers end past their section" : nullptr;
  }

  Broken check_kernels(const TaskRecord& task) {
    if (task.blocks < 1 || task.blocks > kMaxBlocks) return "its block count is out of range";
    const std::uint32_t lane_mask = task.lane_mask();
    if (lane_mask == 0) return "a kernel task has no kernel";
    ++tasks_by_shape_[static_cast<std::size_t>(shape_of(lane_mask))];
    for (std::uint8_t lane = 0; lane < kLanes; ++lane) {
      const std::uint16_t kernel = task.kernels[lane];
      if (kernel == kNoKernel) continue;
      if (kernel >= kernels_.size()) return "no such kernel";
      if (kernels_[kernel] == nullptr) continue;
      const KernelCall call{image_.args_of(task),
                            image_.scalars_of(task),
                            image_.layouts.data(),
                            task.blocks,
                            Lane{lane},
                            lane_mask};
      if (const Broken rule = kernels_[kernel]->misfit(call)) return rule;
    }
    return nullptr;
  }

  const Image& image_;
  LinkedKernels kernels_;
  std::uint64_t args_ = 0;
  std::uint64_t scalars_ = 0;
  std::uint64_t edges_ = 0;
  std::array<std::uint32_t, kTaskShapes> tasks_by_shape_{};
};

Result<Census> validate_image(const Image& image, LinkedKernels kernels) {
  const auto refuse_image = [](const char* why) { return fail(ErrorCode::kInvalidPacket, why); };
  if (image.argument_count > image.buffers.size()) {
    return refuse_image("there are more run arguments than buffers");
  }
  if (image.heap_bytes > kMaxHeapBytes) return refuse_image("the heap is too large");
  std::uint64_t heap_used = 0;
  LOCKSTEP_TRY(check_each("buffer", image.buffers, [&](const auto& buffer, std::uint32_t index) {
    return check_buffer(image, buffer, index < image.argument_count, heap_used);
  }));
  if (heap_used != image.heap_bytes) return refuse_image("the temporaries do not fill the heap");
  LOCKSTEP_TRY(check_each("layout", image.layouts, check_layout));
  LOCKSTEP_TRY(check_each("argument", image.args,
                          [&](const auto& arg, std::uint32_t) { return check_arg(image, arg); }));
  LOCKSTEP_TRY(check_each("scalar", image.scalars, check_scalar));
  TaskChecker tasks(image, kernels);
  LOCKSTEP_TRY(check_each("task", image.tasks, [&](const auto& task, std::uint32_t index) {
    return tasks.check(task, index);
  }));
  if (!tasks.used_every_record()) {
    return refuse_image("some arguments, scalars or edges belong to no task");
  }
  return Census{size32(image.buffers), size32(image.tasks), tasks.tasks_by_shape()};
}

}  // namespace

Result<CheckedPacket> CheckedPacket::check(const Packet& packet, const KernelTable& kernels) {
  Result<PacketView> view = open_packet(packet.bytes());
  LOCKSTEP_TRY(view);
  CheckedPacket checked;
  checked.bytes_ = packet.bytes();
  checked.view_ = *view;
  const Image& image = view->image;
  const auto link = [&](TextRecord name, std::uint32_t index) -> Broken {
    if (index >= kNoKernel) return "too many kernels";
    if (!is_text(image, name)) return "its name is too long or outside the text";
    checked.kernels_.push_back(kernels.spec(kernels.find(image.text_of(name))));
    return nullptr;
  };
  LOCKSTEP_TRY(check_each("kernel", image.kernels, link));
  Result<Census> census = validate_image(image, checked.kernels());
  LOCKSTEP_TRY(census);
  checked.census_ = *census;
  return checked;
}

}  // namespace lockstep
