#include <fmt/core.h>

#include "runtime/packet/record_rules.h"

namespace lockstep::rules {
namespace {

Broken check_buffer(const Image& image, const BufferRecord& buffer, bool is_argument,
                    std::uint64_t& heap_used) {
  if (!is_known(buffer.dtype)) return "unknown dtype";
  if (!is_name(image, buffer.name)) return "its name is too long or outside the text";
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
  if (arg.access() < Access::kRead || arg.access() > Access::kReduce) return "unknown access";
  const BufferRecord& buffer = image.buffers[arg.buffer];
  const LayoutRecord& view = image.layouts[arg.layout()];
  if (view.layout.dtype != buffer.dtype) return "its dtype is not its buffer's";
  if (!fits_within(arg.offset, view.extent, buffer.elements)) return "it ends past its buffer";
  if (writes(arg.access()) && buffer.direction == Direction::kIn) return "it writes an input";
  return nullptr;
}

Broken check_scalar(const ScalarRecord& scalar, std::uint32_t boundary_scalars) {
  if (scalar.kind > Scalar::Kind::kFloat) return "unknown kind";
  if (scalar.from_boundary > 1 || scalar.reserved != decltype(scalar.reserved){}) {
    return "reserved bits are set";
  }
  const bool dangles = scalar.from_boundary != 0 && scalar.bits >= boundary_scalars;
  return dangles ? "no such boundary scalar" : nullptr;
}

Broken check_element(const Image& image, const ElementRecord& element) {
  if (element.kind > ElementRecord::Kind::kSet) return "unknown kind";
  if (element.reserved != decltype(element.reserved){}) return "reserved bits are set";
  if (element.buffer >= image.buffers.size()) return "no such buffer";
  const BufferRecord& buffer = image.buffers[element.buffer];
  if (element.offset >= buffer.elements) return "it lies past its buffer";
  if (element.kind == ElementRecord::Kind::kAssumed) {
    return is_staged(buffer.direction) ? nullptr : "it reads a tensor that is not staged";
  }
  return buffer.direction == Direction::kIn ? "it writes an input" : nullptr;
}

}  // namespace

std::unexpected<Error> refuse(std::string_view record, std::size_t index, std::string_view rule) {
  return fail(ErrorCode::kInvalidPacket, fmt::format("{} record {}: {}", record, index, rule));
}

bool is_name(const Image& image, TextRecord piece) {
  return piece.length <= kMaxNameBytes &&
         fits_within(piece.offset, piece.length, image.text.size());
}

Result<std::uint64_t> check_data(const LinkedImage& linked) {
  const Image& image = linked.image;
  if (image.argument_count > image.buffers.size()) {
    return fail(ErrorCode::kInvalidPacket, "there are more run arguments than buffers");
  }
  if (image.heap_bytes > kMaxHeapBytes)
    return fail(ErrorCode::kInvalidPacket, "the heap is too large");
  std::uint64_t heap_used = 0;
  LOCKSTEP_TRY(check_each("buffer", image.buffers, [&](const auto& buffer, std::uint32_t index) {
    return check_buffer(image, buffer, index < image.argument_count, heap_used);
  }));
  LOCKSTEP_TRY(check_each("layout", image.layouts, check_layout));
  LOCKSTEP_TRY(check_each("argument", image.args,
                          [&](const auto& arg, std::uint32_t) { return check_arg(image, arg); }));
  LOCKSTEP_TRY(check_each("scalar", image.scalars, [&](const auto& scalar, std::uint32_t) {
    return check_scalar(scalar, linked.scalar_count());
  }));
  LOCKSTEP_TRY(check_each("element", image.elements, [&](const auto& element, std::uint32_t) {
    return check_element(image, element);
  }));
  return heap_used;
}

}  // namespace lockstep::rules
