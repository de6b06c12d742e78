#include "props/program/contents.h"

#include <algorithm>

#include "runtime/base/checksum.h"
#include "runtime/base/error.h"
#include "runtime/base/memory.h"

namespace lockstep::props {
namespace {

// For a tensor whose elements are all the same.
std::uint64_t bits_of_each_element(const Tensor& tensor) {
  const auto* fill = std::get_if<Fill>(&tensor.contents);
  if (fill == nullptr) return 0;
  const auto element = encode_element(fill->value, tensor.dtype);
  invariant(element.has_value(), "a fill suits its dtype");
  return element.value_or(0);
}

}  // namespace

void write_contents(const Tensor& tensor, std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  if (const auto* data = std::get_if<Bytes>(&tensor.contents)) {
    copy_bytes(bytes.data(), *data);
    return;
  }
  const std::uint64_t bits = bits_of_each_element(tensor);
  std::size_t done = element_bytes(tensor.dtype);
  copy_bytes(bytes.data(), bytes_of(bits).first(done));
  for (; done < bytes.size(); done *= 2) {
    copy_bytes(&bytes[done], bytes.first(std::min(done, bytes.size() - done)));
  }
}

bool holds_contents(const Tensor& tensor, std::span<const std::byte> bytes) {
  if (bytes.empty()) return true;
  if (const auto* data = std::get_if<Bytes>(&tensor.contents)) return same_bytes(bytes, *data);
  const std::uint64_t bits = bits_of_each_element(tensor);
  const std::size_t width = element_bytes(tensor.dtype);
  return same_bytes(bytes.first(width), bytes_of(bits).first(width)) &&
         same_bytes(bytes.first(bytes.size() - width), bytes.subspan(width));
}

}  // namespace lockstep::props
