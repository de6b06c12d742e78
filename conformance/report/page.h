// One self-contained HTML page for a run, with what was found wrong in it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/diagnose/comparison.h"
#include "conformance/diagnose/record.h"

namespace lockstep::conformance {

// Shown at the top of the page, with its tasks marked in the graph and the timeline.
struct PageNote {
  // For example "race".
  std::string code;
  std::string message;
  // Those that the run does not have are left out.
  std::vector<SubmissionPath> tasks;
  // Otherwise it is only worth knowing.
  bool is_fault = true;
};

struct PageContents {
  std::string title = "Run";
  // Added to the line that says how it was run.
  std::string remark;
  std::vector<PageNote> notes;
  std::optional<Difference> difference;
};

// The error of a failed run becomes a note by itself, unless one with tasks holds its first line.
[[nodiscard]] std::string report_page(const RunRecord& record, const PageContents& contents = {});

}  // namespace lockstep::conformance
