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
// For builds of 0, 1 and this many layers. Adds what the first layer and the mean layer add to a
// build of none, and each over the baseline's.
void print_layer_costs(const Timings& timings, std::span<const Row> rows, std::uint32_t layers);

}  // namespace lockstep::bench
