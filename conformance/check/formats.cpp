#include "conformance/check/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "conformance/text/json_text.h"

namespace lockstep::conformance {
namespace {

std::string list_of(const JsonObject& only) { return '[' + only.str() + ']'; }
std::string message_of(std::string_view text) { return JsonObject().text("text", text).str(); }

std::string access_json(const FindingAccess& access) {
  std::vector<std::string> path;
  path.reserve(access.path.size());
  for (const std::uint32_t number : access.path) path.push_back(std::to_string(number));
  JsonObject object;
  object.text("role", access.role).text("description", access.description);
  if (access.task != kNoIndex) object.number("task", access.task);
  object.json("path", json_list(path));
  if (access.argument) object.number("argument", *access.argument);
  if (access.source.line != 0)
    object.text("file", access.source.file).number("line", access.source.line);
  return object.str();
}

std::string finding_json(const Finding& finding) {
  std::vector<std::string> accesses;
  accesses.reserve(finding.accesses.size());
  for (const FindingAccess& access : finding.accesses) accesses.push_back(access_json(access));
  JsonObject object;
  object.text("code", finding.code)
      .text("severity", name_of(finding.severity))
      .text("message", finding.message)
      .number("count", finding.count)
      .json("accesses", json_list(accesses));
  if (const auto& elements = finding.elements) {
    object.json("elements", JsonObject()
                                .text("tensor", elements->tensor)
                                .json("first", std::to_string(elements->first))
                                .json("last", std::to_string(elements->last))
                                .number("count", elements->count)
                                .text("description", elements->description)
                                .str());
  }
  if (!finding.remedy.empty()) object.text("remedy", finding.remedy);
  if (finding.seed)
    object.number("seed", *finding.seed).flag("seed_changes_results", finding.seed_changes_results);
  return object.str();
}

std::string uri_of(const std::string& file) {
  std::error_code unknown;
  std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  const std::filesystem::path relative =
      path.lexically_relative(std::filesystem::current_path(unknown));
  if (path.is_absolute() && !relative.empty() && *relative.begin() != "..") path = relative;
  std::string uri = path.is_absolute() ? "file://" : "";
  constexpr std::string_view kPlain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  for (const char letter : path.string()) {
    uri += kPlain.contains(letter) ? std::string(1, letter)
                                   : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return uri;
}

JsonObject location_of(const SourceLine& source) {
  JsonObject physical;
  physical.json("artifactLocation", JsonObject().text("uri", uri_of(source.file)).str());
  if (source.line != 0)
    physical.json("region", JsonObject().number("startLine", source.line).str());
  return JsonObject().json("physicalLocation", physical.str());
}

// Viewers take `[text](target)` for a link, and braces for placeholders.
std::string as_plain_text(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    plain += text[at];
    if (text[at] == '{' || text[at] == '}') plain += text[at];
    if (text.substr(at).starts_with("](")) plain += ' ';
  }
  return plain;
}

std::string result_of(const Finding& finding, std::size_t rule, const std::string& program) {
  std::vector<std::string> related;
  SourceLine primary{program};
  for (const FindingAccess& access : finding.accesses) {
    if (access.source.line == 0) continue;
    primary = access.source;
    related.push_back(
        location_of(access.source)
            .number("id", related.size())
            .json("message", message_of(as_plain_text(access.role + ": " + access.description)))
            .str());
  }
  std::string text = to_string(finding);
  text = text.substr(text.find("]: ") + 3);
  text.pop_back();
  JsonObject result;
  result.text("ruleId", finding.code)
      .number("ruleIndex", rule)
      .text("level", name_of(finding.severity))
      .json("message", message_of(as_plain_text(text)))
      .number("occurrenceCount", finding.count);
  if (!primary.file.empty()) result.json("locations", list_of(location_of(primary)));
  if (related.size() > 1) result.json("relatedLocations", json_list(related));
  return result.str();
}

}  // namespace

std::string findings_json(std::span<const Finding> findings) {
  std::vector<std::string> objects;
  for (const Finding& finding : findings) objects.push_back(finding_json(finding));
  return json_list(objects);
}

std::string findings_sarif(std::span<const Finding> findings, const std::string& program) {
  std::vector<std::string> rules;
  std::vector<std::string> results;
  for (const Finding& finding : findings) {
    const std::string rule = JsonObject().text("id", finding.code).str();
    const std::size_t index = std::ranges::find(rules, rule) - rules.begin();
    if (index == rules.size()) rules.push_back(rule);
    results.push_back(result_of(finding, index, program));
  }
  const JsonObject driver = JsonObject().text("name", "lockstep").json("rules", json_list(rules));
  return JsonObject()
      .text("$schema", "https://json.schemastore.org/sarif-2.1.0.json")
      .text("version", "2.1.0")
      .json("runs", list_of(JsonObject()
                                .json("tool", JsonObject().json("driver", driver.str()).str())
                                .json("results", json_list(results))))
      .line();
}

}  // namespace lockstep::conformance
