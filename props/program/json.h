// Strict access to a JSON document, for the program reader. Only json.cpp compiles the library.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/tensor/scalar.h"

namespace lockstep::props {

// One value of a document, valid only inside read_json. An accessor that meets the wrong type
// refuses the document.
class JsonNode {
 public:
  JsonNode(const nlohmann::json& root, const nlohmann::json& value)
      : root_(&root), value_(&value) {}

  // Unwinds to read_json, which fails with this value's path and the cause.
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
  // The items of a list that may be left out.
  [[nodiscard]] std::vector<JsonNode> items_of(std::string_view key) const;
  // The keys of an object, sorted.
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_flag() const;
  // False, or a list or object with nothing in it.
  [[nodiscard]] bool says_nothing() const;

  [[nodiscard]] const std::string& text() const;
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
  [[nodiscard]] std::size_t position_among(std::span<const std::string_view> names) const;
  void expect(bool holds, std::string_view wanted) const;

  const nlohmann::json* root_;
  const nlohmann::json* value_;
};

// Parses `text`, which may have comments and a byte-order mark, and hands its root to `read`. Bad
// syntax, a repeated key and nesting past kMaxJsonDepth are kInvalidProgram.
[[nodiscard]] Status read_json(std::string_view text, const std::function<void(JsonNode)>& read);

// A JSON string. Bytes that are not UTF-8 are replaced.
[[nodiscard]] std::string json_string(std::string_view text);

// The same, cut short if need be, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace lockstep::props
