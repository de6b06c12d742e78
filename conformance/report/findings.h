#pragma once

#include <vector>

#include "conformance/check/check.h"
#include "conformance/report/page.h"

namespace lockstep::conformance {

// The checker's findings, for the page of any run of the same program.
[[nodiscard]] inline std::vector<PageNote> notes_of(const CheckReport& report) {
  std::vector<PageNote> notes;
  for (const Finding& finding : report.findings) {
    PageNote& note = notes.emplace_back(finding.code, to_string(finding));
    note.is_fault = finding.severity != Severity::kNote;
    for (const FindingAccess& access : finding.accesses) note.tasks.push_back(access.path);
  }
  return notes;
}

}  // namespace lockstep::conformance
