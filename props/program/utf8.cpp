#include "props/program/utf8.h"

#include <iconv.h>

#include <bit>
#include <cstdint>

#include "runtime/base/scope_exit.h"

namespace lockstep::props {

Utf8 as_utf8(std::string_view bytes, std::string& storage) {
  using std::string_view_literals::operator""sv;
  if (bytes.starts_with("\xEF\xBB\xBF")) return {bytes.substr(3)};
  const bool is_utf32 = bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv);
  if (!is_utf32 && !bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return {bytes};

  storage.resize(bytes.size() / 2 * 3);
  iconv_t converter = iconv_open("UTF-8", is_utf32 ? "UTF-32" : "UTF-16");
  if (std::bit_cast<std::intptr_t>(converter) == -1) return {"", false};
  const ScopeExit close([converter] { iconv_close(converter); });
  char* from = const_cast<char*>(bytes.data());
  char* to = storage.data();
  std::size_t unread = bytes.size();
  std::size_t room = storage.size();
  iconv(converter, &from, &unread, &to, &room);
  return {{storage.data(), to}, unread == 0};
}

LineAndColumn line_and_column(std::string_view text, std::size_t offset) {
  LineAndColumn place;
  for (std::size_t at = 0; at < offset && at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n"))) {
      place = {place.line + 1, 1};
    } else if (!continues_character(text[at])) {
      ++place.column;
    }
  }
  return place;
}

}  // namespace lockstep::props
