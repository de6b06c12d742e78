#include "conformance/check/finding.h"

#include <fmt/core.h>

#include <charconv>
#include <ostream>

namespace lockstep::conformance {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::uint32_t> take_number(std::string_view& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

// The first of these characters that is outside users' quoted names, or the end.
std::size_t find_unquoted(std::string_view text, std::string_view wanted) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (quoted && text[at] == '\\')
      ++at;
    else if (text[at] == '"')
      quoted = !quoted;
    else if (!quoted && wanted.contains(text[at]))
      return at;
  }
  return text.size();
}

// Takes what describe_task() puts after the number.
SourceLine take_details(std::string_view& text) {
  text.remove_prefix(find_unquoted(text, "(:,"));
  if (!take(text, "(")) return {};
  std::string_view details = text.substr(0, find_unquoted(text, ")"));
  text.remove_prefix(std::min(text.size(), details.size() + 1));
  if (const std::size_t comma = find_unquoted(details, ","); comma + 2 < details.size())
    details.remove_prefix(comma + 2);
  const std::size_t colon = find_unquoted(details, ":");
  if (colon == details.size()) return {};
  std::string_view line = details.substr(colon + 1);
  return {std::string(details.substr(0, colon)), take_number(line).value_or(0)};
}

}  // namespace

std::string_view name_of(Severity severity) {
  if (severity == Severity::kError) return "error";
  return severity == Severity::kWarning ? "warning" : "note";
}

Finding Finding::of(const Error& error) {
  Finding finding{.code = std::string(name_of(error.code)), .message = error.message};
  FindingAccess access{.role = "task"};
  std::string_view rest = error.message;
  while (take(rest, access.path.empty() ? "task " : ": node ")) {
    const std::optional<std::uint32_t> number = take_number(rest);
    if (!number) break;
    access.path.push_back(*number);
    access.source = take_details(rest);
    access.description = error.message.substr(0, error.message.size() - rest.size());
  }
  if (!access.path.empty()) finding.accesses.push_back(std::move(access));
  return finding;
}

std::string to_string(const Finding& finding) {
  std::string text =
      fmt::format("{}[{}]: {}\n", name_of(finding.severity), finding.code, finding.message);
  const auto detail = [&](const std::string& label, const std::string& value) {
    text += fmt::format("  {:<10} {}\n", label + ':', value);
  };
  for (const FindingAccess& access : finding.accesses) {
    std::string line = access.description;
    if (access.argument) line += fmt::format(", argument {}", *access.argument);
    const std::string_view file = access.source.file;
    const std::string place =
        fmt::format("{}:{}", file.substr(file.rfind('/') + 1), access.source.line);
    if (access.source.line != 0 && !line.contains(place))
      line += fmt::format(", at {}:{}", file, access.source.line);
    if (!finding.message.starts_with(line)) detail(access.role, line);
  }
  if (finding.elements) detail("elements", finding.elements->description);
  if (finding.count > 1) detail("count", fmt::format("{} times; this is the first", finding.count));
  if (finding.seed) {
    detail("seed", fmt::format("{} runs them in the wrong order{}", *finding.seed,
                               finding.seed_changes_results ? ", and changes the results" : ""));
  }
  if (!finding.remedy.empty()) detail("remedy", finding.remedy);
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Finding& finding) {
  return stream << '\n' << to_string(finding);
}

}  // namespace lockstep::conformance
