#include "props/program/view_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "props/program/json.h"

namespace lockstep::props {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view trim_front(std::string_view text) {
  while (!text.empty() && text.front() <= ' ' && kSpaces.contains(text.front())) {
    text.remove_prefix(1);
  }
  return text;
}

bool starts_operation(std::string_view text) {
  if (text.starts_with('[')) return true;
  if (text.starts_with(".permute") || text.starts_with(".reshape")) {
    return trim_front(text.substr(8)).starts_with('(');
  }
  if (!text.starts_with(".T")) return false;
  const std::string_view next = trim_front(text.substr(2));
  return next.empty() || next.front() == '.' || next.front() == '[';
}

// The first complaint sticks and empties the input, so that every loop ends.
class ViewParser {
 public:
  explicit ViewParser(std::string_view text) : text_(text), rest_(trim_front(text)) {}

  Result<ParsedView> parse() {
    ParsedView view{.name = name()};
    while (!trim_front(rest_).empty()) {
      if (take("[")) {
        view.ops.emplace_back(subscript());
      } else if (take(".T")) {
        view.ops.emplace_back(Transpose{});
      } else if (take(".permute")) {
        view.ops.emplace_back(Permute{sizes()});
      } else if (take(".reshape")) {
        view.ops.emplace_back(Reshape{sizes()});
      } else {
        complain("expected [slices], .T, .permute(...) or .reshape(...)");
      }
    }
    if (!complaint_.empty()) return fail(ErrorCode::kInvalidProgram, complaint_);
    return view;
  }

 private:
  std::string_view name() {
    std::size_t length = 0;
    while (length < rest_.size() && !starts_operation(rest_.substr(length))) ++length;
    std::string_view found = rest_.substr(0, length);
    found = found.substr(0, found.find_last_not_of(kSpaces) + 1);
    if (found.empty()) complain("expected a tensor's name");
    rest_.remove_prefix(found.size());
    return found;
  }

  Subscript subscript() {
    constexpr std::size_t kUsualBytes = 64;
    Subscript result;
    result.slices.reserve(
        1 + std::ranges::count(rest_.substr(0, std::min(rest_.find(']'), kUsualBytes)), ','));
    do {
      result.slices.push_back(slice());
    } while (take(",") && !trim_front(rest_).starts_with(']'));
    if (!take("]")) complain("expected ',' or ']'");
    return result;
  }

  Slice slice() {
    const auto first = integer();
    if (!take(":")) {
      if (!first) complain("expected an index or a slice");
      return Index{first.value_or(0)};
    }
    Range range{.start = first, .stop = integer()};
    if (take(":")) range.step = integer().value_or(1);
    if (range.step <= 0) complain("a step must be positive");
    return range;
  }

  std::vector<std::uint32_t> sizes() {
    std::vector<std::uint32_t> values;
    if (!take("(")) complain("expected '('");
    while (const auto value = integer()) {
      if (!std::in_range<std::uint32_t>(*value)) complain("expected a number from 0 to 2^32 - 1");
      values.push_back(static_cast<std::uint32_t>(*value));
      if (!take(",")) break;
    }
    if (!take(")")) complain("expected a number or ')'");
    return values;
  }

  std::optional<std::int64_t> integer() {
    rest_ = trim_front(rest_);
    std::int64_t value = 0;
    const auto [end, status] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (status == std::errc::result_out_of_range) complain("the number does not fit in 64 bits");
    if (status != std::errc{}) return std::nullopt;
    rest_ = {end, rest_.end()};
    return value;
  }

  bool take(std::string_view token) {
    rest_ = trim_front(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void complain(std::string_view cause) {
    if (complaint_.empty()) {
      complaint_ = fmt::format("in view {}, at character {}: {}", excerpt(text_),
                               text_.size() - rest_.size() + 1, cause);
    }
    rest_.remove_prefix(rest_.size());
  }

  std::string_view text_;
  std::string_view rest_;
  std::string complaint_;
};

std::string slice_text(const Slice& slice) {
  if (const auto* index = std::get_if<Index>(&slice)) return std::to_string(index->position);
  const auto& range = std::get<Range>(slice);
  std::string text = range.start ? std::to_string(*range.start) + ':' : ":";
  if (range.stop) text += std::to_string(*range.stop);
  if (range.step != 1) text += ':' + std::to_string(range.step);
  return text;
}

std::string joined(const std::vector<std::uint32_t>& values) {
  return fmt::to_string(fmt::join(values, ", "));
}

}  // namespace

Result<ParsedView> parse_view(std::string_view text) { return ViewParser(text).parse(); }

bool is_tensor_name(std::string_view name) {
  const auto view = parse_view(name);
  return view && view->name == name;
}

std::string view_text(std::string_view name, std::span<const ViewOp> ops) {
  std::string text(name);
  for (const ViewOp& op : ops) {
    text += std::visit(
        Overloaded{
            [](const Subscript& subscript) {
              std::string slices;
              for (const Slice& slice : subscript.slices) {
                slices += (slices.empty() ? "" : ", ") + slice_text(slice);
              }
              return '[' + slices + ']';
            },
            [](Transpose) { return std::string(".T"); },
            [](const Permute& permute) { return ".permute(" + joined(permute.axes) + ')'; },
            [](const Reshape& reshape) { return ".reshape(" + joined(reshape.shape) + ')'; }},
        op);
  }
  return text;
}

std::string view_text(const Body& body, const View& view) {
  return view_text(body.name_at(view.tensor), view.ops);
}

std::string shape_text(const Shape& shape) { return '[' + joined(shape) + ']'; }

}  // namespace lockstep::props
