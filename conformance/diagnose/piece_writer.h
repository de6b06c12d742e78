// Gathers many short strings and numbers into large pieces, without allocating for each.
#pragma once

#include <charconv>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "props/program/file.h"

namespace lockstep::conformance {

// Printed as microseconds, with three decimals.
struct TimeNs {
  std::uint64_t ns;
};

namespace text_parts {

inline constexpr std::size_t kLongestNumber = 24;

template <std::size_t kSize>
std::size_t most_bytes(const char (& /*literal*/)[kSize]) {
  return kSize;
}
inline std::size_t most_bytes(std::string_view text) { return text.size(); }
inline std::size_t most_bytes(std::uint64_t /*number*/) { return kLongestNumber; }
inline std::size_t most_bytes(TimeNs /*time*/) { return kLongestNumber; }

inline char* put(char* to, std::string_view text) {
  std::memcpy(to, text.data(), text.size());
  return to + text.size();
}
template <std::size_t kSize>
char* put(char* to, const char (&literal)[kSize]) {
  return put(to, std::string_view(literal, kSize - 1));
}
inline char* put(char* to, std::uint64_t number) {
  return std::to_chars(to, to + kLongestNumber, number).ptr;
}
inline char* put(char* to, TimeNs time) {
  char* point = put(to, time.ns / 1000);
  // The leading 1 keeps the zeros, and gives way to the point.
  char* end = put(point, 1000 + time.ns % 1000);
  *point = '.';
  return end;
}

}  // namespace text_parts

// Each part is a string literal, a string_view, an unsigned number or a TimeNs. `to` must have room
// for them all. Returns their end.
template <class... Parts>
char* print_parts(char* to, const Parts&... parts) {
  ((to = text_parts::put(to, parts)), ...);
  return to;
}

// Borrows the sink. What is not flushed is lost.
class PieceWriter {
 public:
  explicit PieceWriter(const props::TextSink& sink) : sink_(sink) {}

  // The parts are as for print_parts().
  template <class... Parts>
  void write(const Parts&... parts) {
    const std::size_t most = (text_parts::most_bytes(parts) + ...);
    if (used_ + most > buffer_.size()) [[unlikely]] {
      flush();
      if (most > buffer_.size()) buffer_.resize(most);
    }
    used_ = print_parts(buffer_.data() + used_, parts...) - buffer_.data();
  }

  void flush() { sink_({buffer_.data(), std::exchange(used_, 0)}); }

 private:
  const props::TextSink& sink_;
  // Small enough to stay in the cache.
  std::string buffer_ = std::string(std::size_t{128} << 10, '\0');
  std::size_t used_ = 0;
};

}  // namespace lockstep::conformance
