// The one file of the reader that compiles the JSON library.
#include "props/program/json_document.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <nlohmann/json.hpp>

#include "props/program/json.h"
#include "props/program/json_mistakes.h"
#include "props/program/limits.h"
#include "props/program/utf8.h"

namespace lockstep::props {
namespace {

using Json = nlohmann::json;

// The end of a list or object that is still open.
constexpr std::uint32_t kStillOpen = std::numeric_limits<std::uint32_t>::max();

// The library does not tell where a value is, so it reads through a cursor that stays in view.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char& operator*() const { return **at; }
  SharedCursor& operator++() {
    ++*at;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *at == *other.at; }

  const char** at;
};

void append_key(std::string& path, std::string_view key) {
  const bool is_plain =
      !key.empty() && key.size() < 32 &&
      key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
  if (!path.empty()) path += '.';
  path += is_plain ? std::string(key) : excerpt(key);
}

}  // namespace

// The library's SAX interface.
class JsonDocument::Builder {
 public:
  using enum JsonValue::Kind;

  explicit Builder(JsonDocument& document) : document_(document), cursor_(document.text_.data()) {}

  void parse() {
    const char* end = cursor_ + document_.text_.size();
    Json::sax_parse(SharedCursor{&cursor_}, SharedCursor{&end}, this, Json::input_format_t::json,
                    /*strict=*/true, /*ignore_comments=*/true);
  }

  bool null() { return add(kNull, 0); }
  bool boolean(bool value) { return add(kFlag, value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return add(kSigned, value); }
  bool number_unsigned(std::uint64_t value) {
    return add(std::in_range<std::int64_t>(value) ? kSigned : kUnsigned, value);
  }
  bool number_float(double value, const std::string& text) {
    add(kFloat, std::bit_cast<std::uint64_t>(value));
    // An integer just below the least i64 would round to it, and so seem to fit.
    if (value == -0x1p63 && text.find_first_of(".eE") == std::string::npos) {
      document_.refuse(count_ - 1, fmt::format("{} does not fit in 64 bits", excerpt(text)));
    }
    return true;
  }
  bool string(const std::string& text) {
    add(kText, 0);
    JsonValue& value = document_.values_.back();
    const auto size = static_cast<std::uint32_t>(text.size());
    value.extent = {value.read - 1 - size, size};
    if (document_.text_of(value) == text) return true;
    value.is_decoded = true;
    value.extent.position = static_cast<std::uint32_t>(document_.decoded_.size());
    document_.decoded_ += text;
    return true;
  }
  bool key(const std::string& text) {
    document_.values_[open_.back().index].key_bits |= key_bit(text);
    return string(text);
  }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(kObject); }
  bool start_array(std::size_t /*size*/) { return open(kList); }
  bool end_array() { return close(items_); }
  bool end_object() {
    const std::uint32_t object = open_.back().index;
    close(items_ / 2);
    refuse_repeated_key(object);
    return true;
  }

  bool parse_error(std::size_t read, const std::string& token, const Json::exception& error) {
    const JsonMistake mistake = explain_syntax_error(document_.text_, read, token, error.what());
    document_.refuse_at(mistake.offset, mistake.cause);
  }

 private:
  struct Open {
    std::uint32_t index;
    std::uint32_t outer_items;
  };

  bool add(JsonValue::Kind kind, std::uint64_t bits) {
    document_.values_.push_back(
        {{bits}, static_cast<std::uint32_t>(cursor_ - document_.text_.data()), kind, false});
    ++count_;
    ++items_;
    return true;
  }

  bool open(JsonValue::Kind kind) {
    add(kind, 0);
    JsonValue& value = document_.values_.back();
    value.extent = {kStillOpen, 0};
    if (open_.size() == kMaxJsonDepth) {
      document_.refuse_at(value.read - 1,
                          fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    }
    open_.push_back({count_ - 1, std::exchange(items_, 0)});
    return true;
  }

  bool close(std::uint32_t size) {
    document_.values_[open_.back().index].extent = {count_, size};
    items_ = open_.back().outer_items;
    open_.pop_back();
    return true;
  }

  void refuse_repeated_key(std::uint32_t object) {
    keys_.clear();
    for (std::uint32_t key = object + 1; key < count_; key = document_.after(key + 1)) {
      keys_.emplace_back(document_.text_of(document_[key]), key);
    }
    std::ranges::sort(keys_);
    const auto first = std::ranges::adjacent_find(keys_, {}, &Key::first);
    if (first == keys_.end()) return;
    document_.refuse(std::next(first)->second,
                     fmt::format("duplicate key {}; the first is at {}", excerpt(first->first),
                                 document_.place_of(first->second)));
  }

  using Key = std::pair<std::string_view, std::uint32_t>;

  JsonDocument& document_;
  const char* cursor_;
  std::uint32_t count_ = 0;
  // Keys and values so far in the innermost list or object.
  std::uint32_t items_ = 0;
  std::vector<Open> open_;
  std::vector<Key> keys_;
};

JsonDocument::JsonDocument(std::string_view text, std::string_view file) : file_(file) {
  const Utf8 utf8 = as_utf8(text, converted_);
  text_ = utf8.text;
  if (!utf8.is_whole) refuse_at(text_.size(), "the file is UTF-16 or UTF-32, and is damaged here");
  if (text_.size() >= kStillOpen) refuse_at(0, "the text is larger than the limit of 4 GiB");
  // The library would take a NUL for the end of the text.
  if (const std::size_t at = text_.find('\0'); at != std::string_view::npos) {
    refuse_at(at,
              "a NUL byte; the file is binary, or UTF-16 without a byte-order mark, and must be "
              "JSON text");
  }
  Builder(*this).parse();
}

std::string JsonDocument::place_at(std::size_t offset) const {
  const auto [line, column] = line_and_column(text_, offset);
  if (file_.empty()) return fmt::format("line {}, column {}", line, column);
  return fmt::format("{}:{}:{}", file_, line, column);
}

std::string JsonDocument::place_of(std::uint32_t index) const {
  const JsonValue& value = values_[index];
  std::size_t start = value.read - 1;
  if (value.kind == JsonValue::Kind::kText) {
    do {
      start = text_.rfind('"', start - 1);
    } while (start > 0 && text_[start - 1] == '\\');
  } else if (value.kind < JsonValue::Kind::kText) {
    start = start_of_word(text_, start);
  }
  return place_at(start);
}

// Searching for a value once it is refused spares every other value the cost of a path.
std::string JsonDocument::path_of(std::uint32_t index) const {
  std::string path;
  for (std::uint32_t outer = 0; outer != index;) {
    const std::uint32_t key_values = values_[outer].kind == JsonValue::Kind::kObject ? 1 : 0;
    std::uint32_t inner = outer + 1;
    std::size_t position = 0;
    for (; after(inner + key_values) <= index; ++position) inner = after(inner + key_values);
    if (key_values == 0) {
      path += fmt::format("[{}]", position);
    } else if (inner == index) {
      break;  // A key has its object's path.
    } else {
      append_key(path, text_of(values_[inner]));
    }
    outer = inner + key_values;
  }
  return path;
}

void JsonDocument::refuse(std::uint32_t index, std::string_view cause, ErrorCode code) const {
  const std::string path = path_of(index);
  throw JsonRefusal(
      code, fmt::format("{}: {}{}{}", place_of(index), path, path.empty() ? "" : ": ", cause));
}

void JsonDocument::refuse_at(std::size_t offset, std::string_view cause) const {
  throw JsonRefusal(ErrorCode::kInvalidProgram, fmt::format("{}: {}", place_at(offset), cause));
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace lockstep::props
