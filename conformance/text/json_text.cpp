#include "conformance/text/json_text.h"

#include "props/program/json.h"

namespace lockstep::conformance {

JsonObject& JsonObject::text(std::string_view key, std::string_view value) {
  return json(key, props::json_string(value));
}

JsonObject& JsonObject::number(std::string_view key, std::uint64_t value) {
  return json(key, std::to_string(value));
}

JsonObject& JsonObject::flag(std::string_view key, bool value) {
  return json(key, value ? "true" : "false");
}

JsonObject& JsonObject::json(std::string_view key, std::string_view value) {
  if (!members_.empty()) members_ += ", ";
  members_.append(props::json_string(key)).append(": ").append(value);
  return *this;
}

std::string joined(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += separator;
    text += item;
  }
  return text;
}

}  // namespace lockstep::conformance
