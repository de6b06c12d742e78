// A parsed JSON text as one flat list of values, each of which knows where it was written. Readers
// see it through json.h.
#pragma once

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/base/error.h"

namespace lockstep::props {

class JsonRefusal : public std::runtime_error {
 public:
  JsonRefusal(ErrorCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

// A list is followed by its items, and an object by a key and a value for each member.
struct JsonValue {
  enum class Kind : std::uint8_t {
    kNull,
    kFlag,
    kSigned,
    kUnsigned,
    kFloat,
    kText,
    kList,
    kObject
  };
  struct Extent {
    // Of a text, its first byte. Of a list or object, the first value after its contents.
    std::uint32_t position;
    // Bytes, items or members.
    std::uint32_t size;
  };

  union {
    std::uint64_t bits;
    Extent extent;
  };
  // How much of the text the parser had read once it knew the value.
  std::uint32_t read;
  Kind kind;
  // For a text with escapes, whose bytes are not the file's.
  bool is_decoded;
  // For an object: key_bit() of all its keys. Most keys that a reader asks for are absent.
  std::uint16_t key_bits = 0;
};

[[nodiscard]] inline std::uint16_t key_bit(std::string_view key) {
  return static_cast<std::uint16_t>(1U << (key.empty() ? 0 : (key.size() + key.back()) % 16));
}

class JsonDocument {
 public:
  // Borrows `text` and `file`, which is for messages and may be empty. Throws JsonRefusal.
  JsonDocument(std::string_view text, std::string_view file);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  [[nodiscard]] const JsonValue& operator[](std::uint32_t index) const { return values_[index]; }
  // The value that follows this one and all that it holds.
  [[nodiscard]] std::uint32_t after(std::uint32_t index) const {
    const JsonValue& value = values_[index];
    return value.kind >= JsonValue::Kind::kList ? value.extent.position : index + 1;
  }
  [[nodiscard]] std::string_view text_of(const JsonValue& value) const {
    return {(value.is_decoded ? decoded_.data() : text_.data()) + value.extent.position,
            value.extent.size};
  }

  // "file:3:5", or without a file "line 3, column 5". It takes a pass over the text.
  [[nodiscard]] std::string place_of(std::uint32_t index) const;
  [[noreturn]] void refuse(std::uint32_t index, std::string_view cause,
                           ErrorCode code = ErrorCode::kInvalidProgram) const;

 private:
  class Builder;

  [[nodiscard]] std::string place_at(std::size_t offset) const;
  [[nodiscard]] std::string path_of(std::uint32_t index) const;
  [[noreturn]] void refuse_at(std::size_t offset, std::string_view cause) const;

  std::string_view file_;
  // UTF-8 without a byte-order mark: the caller's text, or else `converted_`.
  std::string_view text_;
  std::string converted_;
  std::string decoded_;
  // It grows without copying, which halves the memory that a large file touches.
  std::deque<JsonValue> values_;
};

}  // namespace lockstep::props
