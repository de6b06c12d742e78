// Markdown tables of timings. Rows with no timing are left out, and so are empty tables.
#pragma once

#include <span>
#include <string>

#include "runtime/bench/measure.h"

namespace lockstep::bench {

// The timing in each column is that of the benchmark NAME/COLUMN.
struct Row {
  std::string name;
  std::string title;
  // In a comparison, the row that this one is divided by.
  std::string baseline;
};

// Adds each row's geometric mean, and that mean over its baseline's.
void print_comparison(const Timings& timings, std::span<const Row> rows,
                      std::span<const std::string> columns);
// Adds each row's last column over its first.
void print_growth(const Timings& timings, std::span<const Row> rows,
                  std::span<const std::string> columns);

}  // namespace lockstep::bench
