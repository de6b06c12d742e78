#include "props/program/json.h"

#include <fmt/core.h>

#include <algorithm>

#include "props/program/json_document.h"

namespace lockstep::props {
namespace {

using JsonKind = JsonValue::Kind;

std::string comma_separated(std::span<const std::string_view> names) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

}  // namespace

JsonItems::Iterator& JsonItems::Iterator::operator++() {
  item_.index_ = item_.document_->after(item_.index_);
  --left_;
  return *this;
}

const JsonValue& JsonNode::value() const { return (*document_)[index_]; }

std::string JsonNode::place() const { return document_->place_of(index_); }

void JsonNode::refuse(std::string_view cause, ErrorCode code) const {
  document_->refuse(index_, cause, code);
}

void JsonNode::refuse_kind(std::string_view wanted) const {
  const auto found = [this]() -> std::string {
    switch (value().kind) {
      case JsonKind::kObject: return "an object";
      case JsonKind::kList: return "a list";
      case JsonKind::kText: return excerpt(view());
      case JsonKind::kNull: return "null";
      case JsonKind::kFlag: return flag() ? "true" : "false";
      default: return to_string(number());
    }
  };
  refuse(fmt::format("expected {}, found {}", wanted, found()));
}

template <class Predicate>
std::optional<std::uint32_t> JsonNode::find_key(const Predicate& is_wanted) const {
  const JsonValue& object = value();
  if (object.kind != JsonKind::kObject) refuse_kind("an object");
  for (std::uint32_t key = index_ + 1; key < object.extent.position;
       key = document_->after(key + 1)) {
    if (is_wanted(key, document_->text_of((*document_)[key]))) return key;
  }
  return std::nullopt;
}

void JsonNode::allow_only(std::initializer_list<std::string_view> keys) const {
  const auto unknown = find_key([&](std::uint32_t /*key*/, std::string_view name) {
    return std::ranges::find(keys, name) == keys.end();
  });
  if (!unknown) return;
  const JsonNode key(*document_, *unknown);
  key.refuse(fmt::format("unknown key {}; the keys here are {}", excerpt(key.view()),
                         comma_separated(keys)));
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  if (is_object() && (value().key_bits & key_bit(key)) == 0) return std::nullopt;
  const auto found =
      find_key([key](std::uint32_t /*key*/, std::string_view name) { return name == key; });
  if (!found) return std::nullopt;
  return JsonNode(*document_, *found + 1);
}

JsonNode JsonNode::at(std::string_view key) const {
  const auto found = find(key);
  if (!found) refuse(fmt::format("the key {} is missing", excerpt(key)));
  return *found;
}

JsonItems JsonNode::each() const {
  if (value().kind != JsonKind::kList) refuse_kind("a list");
  return {JsonNode(*document_, index_ + 1), value().extent.size};
}

std::vector<JsonNode> JsonNode::items() const {
  std::vector<JsonNode> nodes;
  nodes.reserve(each().size());
  for (const JsonNode item : each()) nodes.push_back(item);
  return nodes;
}

JsonItems JsonNode::items_of(std::string_view key) const {
  const auto list = find(key);
  return list ? list->each() : JsonItems(*this, 0);
}

std::map<std::string_view, JsonNode> JsonNode::members() const {
  std::map<std::string_view, JsonNode> members;
  std::ignore = find_key([&](std::uint32_t key, std::string_view name) {
    members.emplace(name, JsonNode(*document_, key + 1));
    return false;
  });
  return members;
}

std::vector<std::string> JsonNode::keys() const {
  std::vector<std::string> names;
  for (const auto& [name, member] : members()) names.emplace_back(name);
  return names;
}

bool JsonNode::is_object() const { return value().kind == JsonKind::kObject; }
bool JsonNode::is_text() const { return value().kind == JsonKind::kText; }
bool JsonNode::is_flag() const { return value().kind == JsonKind::kFlag; }
bool JsonNode::says_nothing() const {
  return is_flag() ? !flag() : value().kind >= JsonKind::kList && value().extent.size == 0;
}

std::string_view JsonNode::view() const {
  if (!is_text()) refuse_kind("a string");
  return document_->text_of(value());
}

bool JsonNode::flag() const {
  if (!is_flag()) refuse_kind("true or false");
  return value().bits != 0;
}

bool JsonNode::flag_at(std::string_view key) const {
  const auto member = find(key);
  return member && member->flag();
}

std::size_t JsonNode::position_among(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, view());
  if (found != names.end()) return found - names.begin();
  refuse(fmt::format("expected one of {}; found {}", comma_separated(names), excerpt(view())));
}

Scalar JsonNode::number() const {
  const JsonValue& number = value();
  switch (number.kind) {
    case JsonKind::kSigned: return {Scalar::Kind::kSigned, number.bits};
    case JsonKind::kUnsigned: return {Scalar::Kind::kUnsigned, number.bits};
    case JsonKind::kFloat: return {Scalar::Kind::kFloat, number.bits};
    default: refuse_kind("a number");
  }
}

std::int64_t JsonNode::integer() const {
  const auto whole = number().to_integer<std::int64_t>();
  if (!whole) refuse_kind("a whole number below 2^63");
  return *whole;
}

Status read_json(std::string_view text, const std::function<void(JsonNode)>& read,
                 std::string_view file) {
  try {
    const JsonDocument document(text, file);
    read(JsonNode(document, 0));
  } catch (const JsonRefusal& refusal) {
    return fail(refusal.code(), refusal.what());
  }
  return {};
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  return json_string(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

}  // namespace lockstep::props
