#include "conformance/parity/shards.h"

#include <fmt/core.h>

#include <array>

#include "conformance/text/json_text.h"
#include "props/program/file.h"
#include "props/program/json.h"
#include "props/program/limits.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

using props::JsonNode;
using Microseconds = std::chrono::duration<std::uint64_t, std::micro>;

constexpr std::array kCounts{
    std::pair("scenes", &GateReport::scenes), std::pair("programs", &GateReport::programs),
    std::pair("refused", &GateReport::refused), std::pair("schedules", &GateReport::schedules),
    std::pair("skipped", &GateReport::skipped)};
constexpr std::array kTallies{std::pair("missing_features", &GateReport::missing_features),
                              std::pair("excused", &GateReport::excused)};
constexpr std::array kGeneratedCounts{std::pair("in_parity", &GeneratedCases::in_parity),
                                      std::pair("refused", &GeneratedCases::refused),
                                      std::pair("skipped", &GeneratedCases::skipped)};
constexpr std::array kMismatchTexts{std::pair("claim", &GateMismatch::claim),
                                    std::pair("replay", &GateMismatch::replay),
                                    std::pair("report", &GateMismatch::report)};

std::uint64_t microseconds(std::chrono::duration<double> time) {
  return std::chrono::duration_cast<Microseconds>(time).count();
}

std::string case_json(const GateCase& tried) {
  JsonObject object;
  object.number("position", tried.position)
      .text("kind", name_of(tried.kind))
      .text("name", tried.name)
      .text("agreement", tried.agreement)
      .flag("skipped", tried.skipped)
      .number("time_us", microseconds(tried.time));
  if (tried.mismatch) {
    for (const auto& [key, text] : kMismatchTexts) object.text(key, *tried.mismatch.*text);
  }
  return object.str();
}

std::uint64_t read_count(JsonNode node) {
  if (node.integer() < 0) node.refuse("a count cannot be negative");
  return node.integer();
}

CaseKind read_kind(JsonNode node) {
  for (const CaseKind kind :
       {CaseKind::kScene, CaseKind::kExample, CaseKind::kFile, CaseKind::kGenerated}) {
    if (node.text() == name_of(kind)) return kind;
  }
  node.refuse("there is no such kind of case");
}

GateCase read_case(JsonNode node) {
  GateCase tried{.kind = read_kind(node.at("kind")),
                 .name = node.at("name").text(),
                 .agreement = node.at("agreement").text(),
                 .skipped = node.at("skipped").flag(),
                 .time = Microseconds(read_count(node.at("time_us"))),
                 .position = read_count(node.at("position"))};
  if (!node.find("claim")) return tried;
  GateMismatch& mismatch = tried.mismatch.emplace();
  for (const auto& [key, text] : kMismatchTexts) mismatch.*text = node.at(key).text();
  return tried;
}

ShardResult read_shard(JsonNode node) {
  ShardResult result{node.at("campaign").text(),
                     {read_count(node.at("number")), read_count(node.at("count"))}};
  if (result.shard.number == 0 || result.shard.number > result.shard.count)
    node.at("number").refuse("it must be from 1 to the count");
  GateReport& report = result.report;
  for (const auto& [key, count] : kCounts) report.*count = read_count(node.at(key));
  for (const auto& [key, tally] : kTallies) {
    for (const std::string& name : node.at(key).keys())
      (report.*tally)[name] = read_count(node.at(key).at(name));
  }
  for (const JsonNode item : node.at("cases").items()) report.cases.push_back(read_case(item));
  const JsonNode generated = node.at("generated");
  report.generated.name = generated.at("name").text();
  report.generated.time = Microseconds(read_count(generated.at("time_us")));
  for (const auto& [key, count] : kGeneratedCounts)
    report.generated.*count = read_count(generated.at(key));
  report.stopped_early = node.at("stopped_early").flag();
  return result;
}

Result<ShardResult> read_shard_file(const std::string& path) {
  const Result<std::string> text = props::read_file(path, props::kMaxFileBytes);
  LOCKSTEP_TRY(text);
  ShardResult result;
  const Status read = props::read_json(*text, [&](JsonNode root) {
    if (const auto error = root.find("error"); error && !root.find("shard"))
      root.refuse("its run failed: " + props::excerpt(error->at("message").text()));
    result = read_shard(root.at("shard"));
  });
  if (read) return result;
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("{} is not a result of `lockstep parity --shard I/N --json`: {}",
                          in_quotes(path), read.error().message));
}

}  // namespace

std::string shard_json(const ShardResult& result) {
  const GateReport& report = result.report;
  JsonObject object;
  object.text("campaign", result.campaign)
      .number("number", result.shard.number)
      .number("count", result.shard.count);
  for (const auto& [key, count] : kCounts) object.number(key, report.*count);
  for (const auto& [key, tally] : kTallies) {
    JsonObject by_name;
    for (const auto& [name, count] : report.*tally) by_name.number(name, count);
    object.json(key, by_name.str());
  }
  std::vector<std::string> cases;
  cases.reserve(report.cases.size());
  for (const GateCase& tried : report.cases) cases.push_back(case_json(tried));
  JsonObject generated;
  generated.text("name", report.generated.name)
      .number("time_us", microseconds(report.generated.time));
  for (const auto& [key, count] : kGeneratedCounts) generated.number(key, report.generated.*count);
  return object.json("cases", json_list(cases))
      .json("generated", generated.str())
      .flag("stopped_early", report.stopped_early)
      .str();
}

Result<GateReport> merge_shards(std::span<const std::string> paths) {
  const auto refuse = [](std::string why) {
    return fail(ErrorCode::kInvalidArgument, std::move(why));
  };
  std::optional<ShardResult> whole;
  std::map<std::uint64_t, std::string_view> path_of;
  for (const std::string& path : paths) {
    Result<ShardResult> part = read_shard_file(path);
    LOCKSTEP_TRY(part);
    const auto [number, count] = part->shard;
    if (whole && (part->campaign != whole->campaign || count != whole->shard.count)) {
      return refuse(fmt::format("{} and {} are of different campaigns: {} shards of {}; {} of {}",
                                in_quotes(paths.front()), in_quotes(path), whole->shard.count,
                                in_quotes(whole->campaign), count, in_quotes(part->campaign)));
    }
    if (const auto [earlier, is_new] = path_of.emplace(number, path); !is_new) {
      return refuse(fmt::format("shard {}/{} is repeated, in {} and {}", number, count,
                                in_quotes(earlier->second), in_quotes(path)));
    }
    if (whole) {
      whole->report.add(std::move(part->report));
    } else {
      whole = std::move(*part);
    }
  }
  if (!whole) return refuse("there are no shards to merge");
  const std::uint64_t count = whole->shard.count;
  if (path_of.size() == count) return std::move(whole->report);
  std::uint64_t missing = 1;
  while (path_of.contains(missing)) ++missing;
  return refuse(fmt::format("shard {}/{} is missing; {} of the {} were given", missing, count,
                            path_of.size(), count));
}

}  // namespace lockstep::conformance
