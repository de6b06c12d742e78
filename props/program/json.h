// Strict access to a JSON document, for the program reader.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/tensor/scalar.h"

namespace lockstep::props {

class JsonDocument;
class JsonItems;
struct JsonValue;

// One value of a document, valid only inside read_json. An accessor that meets the wrong type
// refuses the document.
class JsonNode {
 public:
  JsonNode(const JsonDocument& document, std::uint32_t index)
      : document_(&document), index_(index) {}

  // "file:3:5". It takes a pass over the text.
  [[nodiscard]] std::string place() const;

  // Unwinds to read_json, which fails with this value's place, its path and the cause.
  [[noreturn]] void refuse(std::string_view cause,
                           ErrorCode code = ErrorCode::kInvalidProgram) const;

  template <class T>
  [[nodiscard]] T value_or_refuse(Result<T> result) const {
    if (!result) refuse(result.error().message, result.error().code);
    return *std::move(result);
  }

  void allow_only(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::optional<JsonNode> find(std::string_view key) const;
  [[nodiscard]] JsonNode at(std::string_view key) const;
  [[nodiscard]] std::vector<JsonNode> items() const;
  // The same without a copy.
  [[nodiscard]] JsonItems each() const;
  // The items of a list that may be left out.
  [[nodiscard]] JsonItems items_of(std::string_view key) const;
  // For an object with many keys, since find() looks at each in turn.
  [[nodiscard]] std::map<std::string_view, JsonNode> members() const;
  // The keys of an object, sorted.
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_flag() const;
  // False, or a list or object with nothing in it.
  [[nodiscard]] bool says_nothing() const;

  // A string, for as long as the document lasts, or a copy of it.
  [[nodiscard]] std::string_view view() const;
  [[nodiscard]] std::string text() const { return std::string(view()); }
  [[nodiscard]] bool flag() const;
  // A member that may be left out if it is false.
  [[nodiscard]] bool flag_at(std::string_view key) const;
  // One of `names`, which are in the order of the enum.
  template <class Enum>
  [[nodiscard]] Enum word(std::span<const std::string_view> names) const {
    return static_cast<Enum>(position_among(names));
  }
  // An integer is of the signed kind wherever it fits.
  [[nodiscard]] Scalar number() const;
  [[nodiscard]] std::int64_t integer() const;

 private:
  friend JsonItems;

  [[nodiscard]] const JsonValue& value() const;
  template <class Predicate>
  [[nodiscard]] std::optional<std::uint32_t> find_key(const Predicate& is_wanted) const;
  [[nodiscard]] std::size_t position_among(std::span<const std::string_view> names) const;
  [[noreturn]] void refuse_kind(std::string_view wanted) const;

  const JsonDocument* document_;
  std::uint32_t index_;
};

// The items of a list, for a range-based loop.
class JsonItems {
 public:
  class Iterator {
   public:
    Iterator(JsonNode item, std::uint32_t left) : item_(item), left_(left) {}
    JsonNode operator*() const { return item_; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return left_ == 0; }

   private:
    JsonNode item_;
    std::uint32_t left_;
  };

  JsonItems(JsonNode first, std::uint32_t size) : first_(first), size_(size) {}
  [[nodiscard]] Iterator begin() const { return {first_, size_}; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  JsonNode first_;
  std::uint32_t size_;
};

// Parses `text` and hands its root to `read`. It may have comments, and is UTF-8 or what its
// byte-order mark says. Bad syntax, a repeated key and nesting past kMaxJsonDepth are
// kInvalidProgram. A message starts with "file:3:5: ", or without a `file` "line 3, column 5: ".
[[nodiscard]] Status read_json(std::string_view text, const std::function<void(JsonNode)>& read,
                               std::string_view file = "");

// A JSON string. Bytes that are not UTF-8 are replaced.
[[nodiscard]] std::string json_string(std::string_view text);

// The same, cut short if need be, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace lockstep::props
