// Markdown tables of figures.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/bench/measure.h"

namespace lockstep::bench {

// Three digits or more, and "-" for kMissing.
[[nodiscard]] std::string number_text(double value);

// kMissing if any is.
[[nodiscard]] double geometric_mean(std::span<const double> values);
[[nodiscard]] double least(std::span<const double> values);
[[nodiscard]] double most(std::span<const double> values);

// The figures named ROW/COLUMN.
[[nodiscard]] std::vector<double> row_of(const Figures& figures, const std::string& row,
                                         std::span<const std::string> columns);

class Table {
 public:
  explicit Table(const std::string& corner, std::span<const std::string> columns = {});
  Table& column(std::string title);

  void add(std::vector<std::string> cells) { lines_.push_back(std::move(cells)); }
  // Left out if every value is missing.
  void add(const std::string& title, std::span<const double> values);

  // Empty if it has no rows. Otherwise it starts with a blank line.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::vector<std::string>> lines_;
};

// One line of the table that ends the output.
struct Target {
  enum class Bound : std::uint8_t { kAtLeast, kAtMost };

  std::string measure;
  Bound bound;
  double limit;
  // Follows both numbers, as "x" or " ms" does.
  std::string unit;
  double measured;
};

// What a group of benchmarks has to say once they have run.
struct Findings {
  std::string tables;
  std::vector<Target> targets;
};
using Summarize = std::function<Findings(const Figures&)>;

[[nodiscard]] std::string target_table(std::span<const Target> targets);

}  // namespace lockstep::bench
