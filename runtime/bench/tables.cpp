#include "runtime/bench/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lockstep::bench {
namespace {

bool is_missing(double value) { return std::isnan(value); }

}  // namespace

std::string number_text(double value) {
  if (is_missing(value)) return "-";
  const int decimals = value < 10 ? 2 : static_cast<int>(value < 100);
  return fmt::format("{:.{}f}", value, decimals);
}

double geometric_mean(std::span<const double> values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

double least(std::span<const double> values) {
  return values.empty() || std::ranges::any_of(values, is_missing) ? kMissing
                                                                   : std::ranges::min(values);
}

double most(std::span<const double> values) {
  return is_missing(least(values)) ? kMissing : std::ranges::max(values);
}

std::vector<double> row_of(const Figures& figures, const std::string& row,
                           std::span<const std::string> columns) {
  std::vector<double> values;
  for (const std::string& column : columns) {
    values.push_back(figures[fmt::format("{}/{}", row, column)]);
  }
  return values;
}

Table::Table(const std::string& corner, std::span<const std::string> columns) {
  lines_.emplace_back(1, corner);
  for (const std::string& title : columns) column(title);
}

Table& Table::column(std::string title) {
  lines_.front().push_back(std::move(title));
  return *this;
}

void Table::add(const std::string& title, std::span<const double> values) {
  if (std::ranges::all_of(values, is_missing)) return;
  std::vector<std::string>& line = lines_.emplace_back(1, title);
  std::ranges::transform(values, std::back_inserter(line), number_text);
}

std::string Table::text() const {
  if (lines_.size() == 1) return {};
  std::vector<std::size_t> widths(lines_.front().size());
  for (const auto& line : lines_) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text = "\n";
  for (const auto& line : lines_) {
    text += fmt::format("| {:<{}} |", line[0], widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) {
      text += fmt::format(" {:>{}} |", line[i], widths[i]);
    }
    text += '\n';
    if (&line != &lines_.front()) continue;
    text += fmt::format("| {:-<{}} |", "", widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) text += fmt::format(" {:->{}} |", ":", widths[i]);
    text += '\n';
  }
  return text;
}

std::string target_table(std::span<const Target> targets) {
  Table table("Measure");
  table.column("Target").column("Measured").column("Met");
  for (const auto& [measure, bound, limit, unit, measured] : targets) {
    const bool is_floor = bound == Target::Bound::kAtLeast;
    const std::string target = fmt::format("{} {}{}", is_floor ? ">=" : "<=", limit, unit);
    const bool is_met = is_floor ? measured >= limit : measured <= limit;
    if (is_missing(measured)) {
      table.add({measure, target, "not run", "-"});
    } else {
      table.add({measure, target, number_text(measured) + unit, is_met ? "yes" : "no"});
    }
  }
  return table.text();
}

}  // namespace lockstep::bench
