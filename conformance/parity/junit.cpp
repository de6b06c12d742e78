#include "conformance/parity/junit.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

bool is_plain(char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); }

// Fit for both an attribute and an element.
std::string xml_text(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const std::size_t unusual = std::ranges::find_if(text, is_plain) - text.begin();
    if (unusual > 0) {
      const std::string quoted = in_quotes(text.substr(0, unusual));
      xml.append(quoted, 1, quoted.size() - 2);
      text.remove_prefix(unusual);
      continue;
    }
    switch (text.front()) {
      case '&': xml += "&amp;"; break;
      case '<': xml += "&lt;"; break;
      case '>': xml += "&gt;"; break;
      case '"': xml += "&quot;"; break;
      default: xml += text.front();
    }
    text.remove_prefix(1);
  }
  return xml;
}

std::string outcome_xml(const GateCase& tried) {
  if (tried.skipped) return fmt::format(R"(<skipped message="{}"/>)", xml_text(tried.agreement));
  if (!tried.mismatch) return fmt::format("<system-out>{}</system-out>", xml_text(tried.agreement));
  const std::string_view report = tried.mismatch->report;
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                     xml_text(tried.mismatch->claim), xml_text(report.substr(0, report.find('\n'))),
                     xml_text(report));
}

}  // namespace

std::string junit_xml(const GateReport& report) {
  std::string cases;
  double seconds = 0;
  const std::vector<GateCase> listed = report.listed_cases();
  for (const GateCase& tried : listed) {
    cases += fmt::format(R"(    <testcase classname="parity.{}" name="{}" time="{:.3f}">
      {}
    </testcase>
)",
                         name_of(tried.kind), xml_text(tried.name), tried.time.count(),
                         outcome_xml(tried));
    seconds += tried.time.count();
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="parity" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     listed.size(), report.mismatches(),
                     std::ranges::count_if(listed, &GateCase::skipped), seconds, cases);
}

}  // namespace lockstep::conformance
