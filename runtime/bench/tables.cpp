#include "runtime/bench/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lockstep::bench {
namespace {

using Line = std::vector<std::string>;

// What the filter left out. It carries through means and ratios.
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

std::vector<double> values_of(const Timings& timings, const std::string& row,
                              std::span<const std::string> columns) {
  std::vector<double> values;
  for (const std::string& column : columns) {
    const auto found = timings.find(fmt::format("{}/{}", row, column));
    values.push_back(found == timings.end() ? kMissing : found->second);
  }
  return values;
}

double geometric_mean(std::span<const double> values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

std::string time_text(double ns) { return std::isnan(ns) ? "-" : fmt::format("{:.0f}", ns); }
std::string ratio_text(double ratio) {
  return std::isnan(ratio) ? "-" : fmt::format("{:.2f}x", ratio);
}

void print_lines(const std::vector<Line>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  fmt::print("\n");
  for (const Line& line : lines) {
    fmt::print("| {:<{}} |", line[0], widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) fmt::print(" {:>{}} |", line[i], widths[i]);
    fmt::print("\n");
    if (&line != &lines.front()) continue;
    fmt::print("| {:-<{}} |", "", widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) fmt::print(" {:->{}} |", ":", widths[i]);
    fmt::print("\n");
  }
}

// `summarize` gives a row's cells under `summary_titles`.
void print_table(const char* unit, const Timings& timings, std::span<const Row> rows,
                 std::span<const std::string> columns, const Line& summary_titles,
                 const std::function<Line(const Row&, std::span<const double>)>& summarize) {
  std::vector<Line> lines{{unit}};
  std::ranges::copy(columns, std::back_inserter(lines[0]));
  std::ranges::copy(summary_titles, std::back_inserter(lines[0]));
  for (const Row& row : rows) {
    const std::vector<double> values = values_of(timings, row.name, columns);
    if (std::ranges::all_of(values, [](double value) { return std::isnan(value); })) continue;
    Line& line = lines.emplace_back(1, row.title);
    std::ranges::transform(values, std::back_inserter(line), time_text);
    std::ranges::copy(summarize(row, values), std::back_inserter(line));
  }
  if (lines.size() > 1) print_lines(lines);
}

}  // namespace

void print_comparison(const Timings& timings, std::span<const Row> rows,
                      std::span<const std::string> columns) {
  const auto summarize = [&](const Row& row, std::span<const double> values) {
    const double mean = geometric_mean(values);
    const double baseline = geometric_mean(values_of(timings, row.baseline, columns));
    return Line{time_text(mean), ratio_text(mean / baseline)};
  };
  print_table("ns per task", timings, rows, columns, {"geometric mean", "over Lockstep's"},
              summarize);
}

void print_growth(const Timings& timings, std::span<const Row> rows,
                  std::span<const std::string> columns) {
  const auto summarize = [](const Row& /*row*/, std::span<const double> values) {
    return Line{ratio_text(values.back() / values.front())};
  };
  print_table("ns per task", timings, rows, columns, {"growth"}, summarize);
}

void print_layer_costs(const Timings& timings, std::span<const Row> rows, std::uint32_t layers) {
  const Line columns{"0", "1", std::to_string(layers)};
  const auto summarize = [&](const Row& row, std::span<const double> values) {
    const std::vector<double> baseline = values_of(timings, row.baseline, columns);
    Line cells;
    for (const auto& [column, count] : {std::pair(1, 1U), std::pair(2, layers)}) {
      const double added = values[column] - values[0];
      cells.push_back(time_text(added / count));
      cells.push_back(ratio_text(added / (baseline[column] - baseline[0])));
    }
    return cells;
  };
  print_table("ns per build, by layers", timings, rows, columns,
              {"first layer", "ratio", "mean layer", "ratio"}, summarize);
}

}  // namespace lockstep::bench
