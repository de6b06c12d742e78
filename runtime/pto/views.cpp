#include "runtime/pto/views.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/packet/image.h"

namespace lockstep::pto {
namespace {

// Holds any sum of a descriptor's products.
__extension__ using Wide = unsigned __int128;

[[gnu::cold]] Error explain(const abi::ViewFault& fault, const Buffer& buffer) {
  const auto error = [&](ErrorCode code, std::string_view why) {
    return Error{code, fmt::format("is a bad view of {}: {}", in_quotes(buffer.name), why)};
  };
  using Kind = abi::ViewFault::Kind;
  const auto invalid = [&](std::string_view why) { return error(ErrorCode::kInvalidProgram, why); };
  switch (fault.kind) {
    case Kind::kBounds:
      return error(ErrorCode::kViewOutOfBounds,
                   fmt::format("{}:{} does not fit dimension {}; keep it within 0:{}, or enlarge "
                               "the tensor",
                               fault.start, fault.end, fault.dim, fault.size));
    case Kind::kDimension: return invalid(fmt::format("it has no dimension {}", fault.dim));
    case Kind::kStep: return invalid("a step must be positive");
    case Kind::kOrder: return invalid("a permutation must name each dimension once");
    case Kind::kStrided: return invalid("only a contiguous view can be reshaped");
    default: return invalid("a reshape must keep the number of elements");
  }
}

Result<std::uint32_t> slot_of(const abi::Descriptor& tensor, const AddressSpace& space) {
  const std::optional<std::uint32_t> slot = space.find(tensor.buffer.addr);
  if (!slot) return std::unexpected(space.why_unknown(tensor.buffer.addr));
  if (tensor.view_fault.kind != abi::ViewFault::Kind::kNone) {
    return std::unexpected(explain(tensor.view_fault, space.at(*slot)));
  }
  if (tensor.ndims < 1 || tensor.ndims > kMaxRank || !is_known(to_native(tensor.dtype))) {
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("needs a known dtype and 1 to {} dimensions", kMaxRank));
  }
  return *slot;
}

// The buffer's elements that hold `count` of the descriptor's, from its element `first` on.
Result<View> cover(const abi::Descriptor& tensor, Wide first, Wide count, std::uint32_t slot,
                   const Buffer& buffer) {
  const std::uint32_t width = element_bytes(to_native(tensor.dtype));
  const Wide start = tensor.buffer.addr - buffer.address() + first * width;
  const Wide end = start + count * width;
  if (end > buffer.bytes()) {
    return fail(ErrorCode::kViewOutOfBounds,
                fmt::format("takes bytes {}:{} of {}, which has {}; mend its shape, dtype or "
                            "offset, or enlarge the tensor",
                            static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(end),
                            in_quotes(buffer.name), buffer.bytes()));
  }
  const std::uint32_t unit = element_bytes(buffer.dtype());
  const auto offset = static_cast<std::uint32_t>(static_cast<std::uint64_t>(start) / unit);
  const auto stop = static_cast<std::uint32_t>((static_cast<std::uint64_t>(end) + unit - 1) / unit);
  return View{slot, Layout{buffer.dtype(), 1, 0, {stop - offset}, {1}}, offset,
              static_cast<std::uint8_t>(static_cast<std::uint64_t>(start) % unit), false};
}

// Whether each dimension steps over all the shorter-strided ones, as in any view of a dense tensor.
bool nests(const abi::Descriptor& tensor) {
  for (std::uint32_t outer = 0; outer < tensor.ndims; ++outer) {
    if (tensor.strides[outer] == 0) return false;
    std::uint64_t inner_reach = 0;
    for (std::uint32_t dim = 0; dim < tensor.ndims; ++dim) {
      if (dim == outer || tensor.strides[dim] > tensor.strides[outer]) continue;
      inner_reach += std::uint64_t{tensor.shapes[dim] - 1} * tensor.strides[dim];
    }
    if (tensor.shapes[outer] > 1 && inner_reach >= tensor.strides[outer]) return false;
  }
  return true;
}

}  // namespace

View empty_view(std::uint32_t slot, const AddressSpace& space) {
  return {slot, Layout{space.at(slot).dtype(), 1, 0, {0}, {1}}, 0, 0, false};
}

Result<View> view_of(const abi::Descriptor& tensor, const AddressSpace& space) {
  Result<std::uint32_t> slot = slot_of(tensor, space);
  LOCKSTEP_TRY(slot);
  Wide extent = 1;
  for (std::uint32_t dim = 0; dim < tensor.ndims; ++dim) {
    if (tensor.shapes[dim] == 0) return empty_view(*slot, space);
    extent += Wide{tensor.shapes[dim] - 1} * tensor.strides[dim];
  }
  const Buffer& buffer = space.at(*slot);
  Result<View> view = cover(tensor, tensor.start_offset, extent, *slot, buffer);
  if (!view || view->skew != 0 || !nests(tensor) ||
      element_bytes(to_native(tensor.dtype)) != element_bytes(buffer.dtype())) {
    return view;
  }
  view->layout.rank = static_cast<std::uint8_t>(tensor.ndims);
  std::copy_n(tensor.shapes, tensor.ndims, view->layout.sizes.begin());
  std::copy_n(tensor.strides, tensor.ndims, view->layout.strides.begin());
  view->is_literal = view->offset == tensor.start_offset;
  return view;
}

Result<View> element_of(const abi::Descriptor& tensor, std::uint32_t rank,
                        const std::uint32_t* index, const AddressSpace& space) {
  Result<std::uint32_t> slot = slot_of(tensor, space);
  LOCKSTEP_TRY(slot);
  if (rank != tensor.ndims) {
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("has {} indices for a view of {} that has {} dimensions", rank,
                            in_quotes(space.at(*slot).name), tensor.ndims));
  }
  Wide element = tensor.start_offset;
  for (std::uint32_t dim = 0; dim < rank; ++dim) element += Wide{index[dim]} * tensor.strides[dim];
  return cover(tensor, element, 1, *slot, space.at(*slot));
}

}  // namespace lockstep::pto
