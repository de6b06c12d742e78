// A Session's get_tensor_data and set_tensor_data. They move bits, whatever the buffer's dtype.
#include <fmt/core.h>

#include <bit>

#include "runtime/pto/session.h"

namespace lockstep::pto {
namespace {

// The buffer's elements that hold one of a descriptor: at most two of eight bytes.
using Window = std::array<std::byte, 16>;

DType unsigned_of_size(std::uint32_t bytes) {
  constexpr std::array kByLogSize{DType::kU8, DType::kU16, DType::kU32, DType::kU64};
  return kByLogSize[std::countr_zero(bytes)];
}

}  // namespace

std::optional<View> Session::locate(const abi::Descriptor& tensor, std::uint32_t rank,
                                    const std::uint32_t* index, abi::Site site, Access access) {
  Result<View> view = element_of(tensor, rank, index, space_);
  if (view && tape_ &&
      (view->slot >= tape_->first_local() || tape_->conflicts_with(view->slot, access))) {
    view = fail(ErrorCode::kHostElementAccess,
                fmt::format("is of {}, which nodes of the same graph use; they run only after the "
                            "body has returned",
                            in_quotes(space_.at(view->slot).name)));
  }
  if (view) return *view;
  top_.refuse({view.error().code,
               fmt::format("the orchestration's {} at {} {}", writes(access) ? "set" : "get",
                           site_of(site), view.error().message)});
  return std::nullopt;
}

Tensor Session::raw_element(const View& view, std::uint32_t position) const {
  const Layout one{unsigned_of_size(element_bytes(view.layout.dtype)), 1, 0, {1}, {1}};
  return player_.tensor_of({one, view.offset + position, view.slot});
}

bool Session::get(const abi::Descriptor* tensor, std::uint32_t rank, const std::uint32_t* index,
                  abi::Site site, std::uint64_t* bits) {
  if (!goes_on()) return may_linger();
  const std::optional<View> view = locate(*tensor, rank, index, site, Access::kRead);
  if (!view) return true;
  if (space_.at(view->slot).number == inputs_.poisoning.watched && observed_.watched_read.empty()) {
    observed_.watched_read = site_of(site);
  }
  const std::size_t unit = element_bytes(view->layout.dtype);
  Window window{};
  for (std::uint32_t position = 0; position < view->layout.elements(); ++position) {
    const std::uint64_t part = top_.get(raw_element(*view, position)).bits();
    std::memcpy(&window[position * unit], &part, unit);
  }
  std::memcpy(bits, &window[view->skew], element_bytes(to_native(tensor->dtype)));
  return true;
}

void Session::set(const abi::Descriptor* tensor, std::uint32_t rank, const std::uint32_t* index,
                  abi::Site site, std::uint64_t bits) {
  if (!goes_on()) return;
  visit_.beat();
  const std::optional<View> view = locate(*tensor, rank, index, site, Access::kWrite);
  if (!view) return;
  Buffer& buffer = space_.at(view->slot);
  const std::size_t unit = element_bytes(buffer.dtype());
  const std::size_t width = element_bytes(to_native(tensor->dtype));
  const bool is_partial = view->layout.elements() * unit != width;
  for (std::uint32_t position = 0; position < view->layout.elements(); ++position) {
    const Tensor element = raw_element(*view, position);
    std::uint64_t part = is_partial ? top_.get(element).bits() : 0;
    Window window{};
    std::memcpy(&window[position * unit], &part, unit);
    std::memcpy(&window[view->skew], &bits, width);
    std::memcpy(&part, &window[position * unit], unit);
    top_.set(element, part);
    if (buffer.direction == Direction::kTemp || top_.is_streamed()) continue;
    buffer.is_set_on_host = true;
    // So that the orchestration finds it through a pointer too.
    auto* staged = std::bit_cast<std::byte*>(buffer.address() + element.offset() * unit);
    Overwritten& old = overwritten_.emplace_back(staged, 0, unit);
    std::memcpy(&old.bits, staged, unit);
    std::memcpy(staged, &part, unit);
  }
}

}  // namespace lockstep::pto
