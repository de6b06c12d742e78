// Joins pieces of JSON, so that large lists of elements never become a document tree.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::conformance {

// Members keep the order in which they are added.
class JsonObject {
 public:
  JsonObject& text(std::string_view key, std::string_view value);
  JsonObject& number(std::string_view key, std::uint64_t value);
  JsonObject& flag(std::string_view key, bool value);
  // `value` is JSON already.
  JsonObject& json(std::string_view key, std::string_view value);

  [[nodiscard]] std::string str() const { return '{' + members_ + '}'; }
  [[nodiscard]] std::string line() const { return '{' + members_ + "}\n"; }

 private:
  std::string members_;
};

[[nodiscard]] std::string joined(std::span<const std::string> items,
                                 std::string_view separator = ", ");

// Each item is JSON already.
[[nodiscard]] inline std::string json_list(std::span<const std::string> items) {
  return '[' + joined(items) + ']';
}

// The same with an item on each line.
[[nodiscard]] inline std::string json_lines(std::span<const std::string> items) {
  return "[\n" + joined(items, ",\n") + "\n]";
}

}  // namespace lockstep::conformance
