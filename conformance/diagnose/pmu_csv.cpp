#include "conformance/diagnose/pmu_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "props/program/signature.h"

namespace lockstep::conformance {
namespace {

// In the order of PmuCounter.
constexpr std::array<std::string_view, kMaxPmuCounters> kCounterNames{
    "ticks",    "tensor_args",  "strided_args",     "view_bytes_read", "view_bytes_written",
    "barriers", "async_copies", "async_copy_bytes", "counter_waits",   "scalar_args"};

// A spreadsheet runs a cell that starts like a formula, even in quotes or after blanks. So whatever
// does not start as an identifier does gets the apostrophe that marks text.
std::string text_cell(std::string_view text) {
  if (text.empty()) return "";
  const char first = text.front();
  const bool is_plain =
      (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '_';
  std::string cell = is_plain ? "\"" : "\"'";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace

std::string pmu_csv(const RunRecord& record) {
  struct Row {
    std::size_t scheduler;
    const PmuRecord* pmu;
  };
  std::vector<Row> rows;
  for (std::size_t scheduler = 0; scheduler < record.activity.pmu.size(); ++scheduler) {
    for (const PmuRecord& pmu : record.activity.pmu[scheduler]) rows.push_back({scheduler, &pmu});
  }
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(row.pmu->task, row.pmu->block, row.pmu->lane);
  });
  const std::uint32_t counters = record.arch->pmu.counters;
  std::string text =
      fmt::format("source,clock,scheduler,core,core_type,id,name,kernel,block,lane,{}\n",
                  fmt::join(std::span(kCounterNames).first(counters), ","));
  for (const auto& [scheduler, pmu] : rows) {
    const GraphTask& task = record.graph.tasks[pmu->task];
    const std::uint8_t lane = std::to_underlying(pmu->lane);
    text += fmt::format("simulated {},{},{},{},{},{},{},{},{},{},{}\n", record.arch->name,
                        record.clock(), scheduler, std::to_underlying(pmu->core),
                        pmu->lane == Lane::kAic ? "aic" : "aiv", pmu->task, text_cell(task.name),
                        text_cell(task.kernels[lane]), pmu->block, lane_name(props::kLanes[lane]),
                        fmt::join(std::span(pmu->counts).first(counters), ","));
  }
  return text;
}

}  // namespace lockstep::conformance
