// The encodings in which editors and shells save text, and places in it as an editor counts them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lockstep::props {

struct Utf8 {
  std::string_view text;
  // If not, the text ends where the conversion failed.
  bool is_whole = true;
};

// Drops a byte-order mark. If that says UTF-16 or UTF-32, the result is kept in `storage`.
[[nodiscard]] Utf8 as_utf8(std::string_view bytes, std::string& storage);

// Whether the byte is the second or a later one of a character.
[[nodiscard]] constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

// Both count from 1, and a column is a character.
struct LineAndColumn {
  std::size_t line = 1;
  std::size_t column = 1;
};
[[nodiscard]] LineAndColumn line_and_column(std::string_view text, std::size_t offset);

}  // namespace lockstep::props
