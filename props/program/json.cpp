#include "props/program/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

#include "props/program/limits.h"

namespace lockstep::props {
namespace {

using Json = nlohmann::json;

class Refused : public std::runtime_error {
 public:
  Refused(ErrorCode code, std::string_view path, std::string_view cause)
      : std::runtime_error(path.empty() ? std::string(cause) : fmt::format("{}: {}", path, cause)),
        code_(code) {}
  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

void append_key(std::string& path, std::string_view key) {
  const bool plain = key.size() < 32 && std::ranges::all_of(
                                            key,
                                            [](char letter) {
                                              return letter == '_' ||
                                                     (letter >= '0' && letter <= '9') ||
                                                     (letter >= 'a' && letter <= 'z');
                                            });
  if (!path.empty()) path += '.';
  path += plain ? std::string(key) : excerpt(key);
}

// Searching for a value once it is refused spares every other value the cost of a path.
bool append_path(const Json& from, const Json* target, std::string& path) {
  if (&from == target) return true;
  if (!from.is_structured()) return false;
  const std::size_t length = path.size();
  for (const auto& item : from.items()) {
    if (&item.value() != target && !item.value().is_structured()) continue;
    if (from.is_array()) {
      path += fmt::format("[{}]", item.key());
    } else {
      append_key(path, item.key());
    }
    if (append_path(item.value(), target, path)) return true;
    path.resize(length);
  }
  return false;
}

// A first pass, for what the library's own parser would accept without a word.
class Screen final : public Json::json_sax_t {
 public:
  explicit Screen(std::string_view text) : text_(text) {}

  bool null() override { return end_value(); }
  bool boolean(bool /*value*/) override { return end_value(); }
  bool number_integer(number_integer_t /*value*/) override { return end_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return end_value(); }
  bool number_float(number_float_t value, const string_t& text) override {
    // An integer just below the least i64 would round to it, and so seem to fit.
    if (value == -0x1p63 && text.find_first_of(".eE") == string_t::npos) {
      refuse(fmt::format("{} does not fit in 64 bits", text));
    }
    return end_value();
  }
  bool string(string_t& /*value*/) override { return end_value(); }
  bool binary(binary_t& /*value*/) override { return end_value(); }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    level.key = name;
    if (!level.keys.insert(name).second) refuse("duplicate key " + excerpt(name));
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const Json::exception& error) override {
    // Drops the library's own prefix, and its copy of the token, which may be long or not UTF-8.
    std::string cause = error.what();
    if (const auto at = cause.find("'" + token + "'"); at != std::string::npos) {
      cause.replace(at, token.size() + 2, excerpt(token));
    }
    const std::size_t syntax = cause.find("syntax error");
    cause.erase(0, syntax != std::string::npos ? syntax : cause.find("] ") + 2);
    throw Refused(ErrorCode::kInvalidProgram, line_and_column(position), cause);
  }

  [[nodiscard]] std::string line_and_column(std::size_t bytes_read) const {
    const std::string_view before = text_.substr(0, std::max<std::size_t>(bytes_read, 1) - 1);
    const std::size_t line_start = before.rfind('\n') + 1;
    return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                       before.size() - line_start + 1);
  }

 private:
  struct Level {
    bool is_object = false;
    std::size_t index = 0;
    std::string key;
    std::set<std::string> keys;
  };

  bool open(bool is_object) {
    if (levels_.size() == kMaxJsonDepth) {
      levels_.resize(4);  // The start of the path is enough to find the place.
      refuse(fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    }
    levels_.push_back({.is_object = is_object});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return end_value();
  }

  bool end_value() {
    if (!levels_.empty()) ++levels_.back().index;
    return true;
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    std::string path;
    for (const Level& level : levels_) {
      if (level.is_object) {
        append_key(path, level.key);
      } else {
        path += fmt::format("[{}]", level.index);
      }
    }
    throw Refused(ErrorCode::kInvalidProgram, path, cause);
  }

  std::string_view text_;
  std::vector<Level> levels_;
};

}  // namespace

void JsonNode::refuse(std::string_view cause, ErrorCode code) const {
  std::string path;
  append_path(*root_, value_, path);
  throw Refused(code, path, cause);
}

void JsonNode::expect(bool holds, std::string_view wanted) const {
  if (holds) return;
  if (value_->is_object()) refuse(fmt::format("expected {}, found an object", wanted));
  if (value_->is_array()) refuse(fmt::format("expected {}, found a list", wanted));
  refuse(fmt::format("expected {}, found {}", wanted,
                     is_text() ? excerpt(value_->get<std::string>()) : value_->dump()));
}

void JsonNode::allow_only(std::initializer_list<std::string_view> keys) const {
  expect(value_->is_object(), "an object");
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    if (std::ranges::find(keys, key) != keys.end()) continue;
    std::string known;
    for (const std::string_view name : keys) known.append(known.empty() ? "" : ", ").append(name);
    refuse(fmt::format("unknown key {}; the keys here are {}", excerpt(key), known));
  }
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return JsonNode(*root_, *found);
}

JsonNode JsonNode::at(std::string_view key) const {
  const auto found = find(key);
  if (!found) refuse(fmt::format("the key \"{}\" is missing", key));
  return *found;
}

std::vector<JsonNode> JsonNode::items() const {
  expect(value_->is_array(), "a list");
  std::vector<JsonNode> nodes;
  nodes.reserve(value_->size());
  for (const Json& item : *value_) nodes.emplace_back(*root_, item);
  return nodes;
}

std::vector<JsonNode> JsonNode::items_of(std::string_view key) const {
  const auto list = find(key);
  return list ? list->items() : std::vector<JsonNode>{};
}

std::vector<std::string> JsonNode::keys() const {
  expect(is_object(), "an object");
  std::vector<std::string> names;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) names.push_back(key);
  return names;
}

bool JsonNode::is_object() const { return value_->is_object(); }
bool JsonNode::is_text() const { return value_->is_string(); }
bool JsonNode::is_flag() const { return value_->is_boolean(); }
bool JsonNode::says_nothing() const {
  return is_flag() ? !flag() : value_->is_structured() && value_->empty();
}

const std::string& JsonNode::text() const {
  expect(is_text(), "a string");
  return value_->get_ref<const std::string&>();
}

bool JsonNode::flag() const {
  expect(is_flag(), "true or false");
  return value_->get<bool>();
}

bool JsonNode::flag_at(std::string_view key) const {
  const auto value = find(key);
  return value && value->flag();
}

std::size_t JsonNode::position_among(std::span<const std::string_view> names) const {
  std::string known;
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (text() == names[position]) return position;
    known.append(position == 0 ? "" : ", ").append(names[position]);
  }
  refuse(fmt::format("expected one of {}; found {}", known, excerpt(text())));
}

Scalar JsonNode::number() const {
  expect(value_->is_number(), "a number");
  if (value_->is_number_float()) return value_->get<double>();
  if (value_->is_number_unsigned() && !std::in_range<std::int64_t>(value_->get<std::uint64_t>())) {
    return value_->get<std::uint64_t>();
  }
  return value_->get<std::int64_t>();
}

std::int64_t JsonNode::integer() const {
  const auto whole = number().to_integer<std::int64_t>();
  expect(whole.has_value(), "a whole number below 2^63");
  return whole.value_or(0);
}

Status read_json(std::string_view text, const std::function<void(JsonNode)>& read) {
  Screen screen(text);
  // The library would take a NUL for the end of the text.
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    return fail(ErrorCode::kInvalidProgram,
                screen.line_and_column(at + 1) +
                    ": a NUL byte; the file is binary or UTF-16, and must be UTF-8 text");
  }
  try {
    Json::sax_parse(text, &screen, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
    const Json root =
        Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    read(JsonNode(root, root));
  } catch (const Refused& refused) {
    return fail(refused.code(), refused.what());
  }
  return {};
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  return json_string(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

}  // namespace lockstep::props
