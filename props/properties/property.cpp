#include "props/properties/property.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <charconv>
#include <cstdlib>

#include "props/search/finding.h"
#include "runtime/base/checksum.h"

namespace lockstep::props {

// RapidCheck's own report would repeat ours.
void showValue(const Drawn& tried, std::ostream& out) {  // NOLINT(readability-identifier-naming)
  out << tasks_of(tried.program).size() << " tasks";
}

namespace {

std::string_view setting(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only main() sets one.
  return value == nullptr || *value == '\0' ? otherwise : value;
}

template <class Number>
Number number_setting(const char* name) {
  const std::string_view text = setting(name, "1");
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) {
    throw std::invalid_argument(fmt::format("{} is not a number: {}", name, text));
  }
  return value;
}

// A failure is shrunk as a whole case, and not by RapidCheck.
rc::Gen<Drawn> drawn_from(const ProgramSource& source) {
  return [source](rc::Random random, int /*size*/) {
    Choices choices(random.next());
    return rc::shrinkable::just(Drawn{source(choices), random.next() >> 32});
  };
}

}  // namespace

ProgramSource programs_with(Mistakes mistakes) {
  return [mistakes](Choices& choices) {
    return generate_case(choices, {mistakes, /*late_elements=*/true});
  };
}

Check upholds(Claim claim) {
  return [claim](Rig& rig, const Drawn& tried) {
    return rig.examine(tried.program, tried.seed, claim);
  };
}

void for_all(std::uint32_t programs, const ProgramSource& source, const Check& check) {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  rc::detail::TestParams params;
  params.disableShrinking = true;
  // Each property meets its own programs.
  params.seed =
      number_setting<std::uint64_t>("LOCKSTEP_SEED") ^ checksum(std::as_bytes(std::span(name)));
  params.maxSuccess =
      static_cast<int>(std::clamp(programs * number_setting<double>("LOCKSTEP_SCALE"), 1.0, 2e9));

  Rig rig;
  std::optional<Mismatch> mismatch;
  const rc::Gen<Drawn> generator = drawn_from(source);
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        mismatch = check(rig, *generator);
        return !mismatch;
      },
      rc::detail::TestMetadata(), params);

  testing::Test::RecordProperty(kProgramsKey, std::to_string(rig.programs_tried()));
  testing::Test::RecordProperty(kSchedulesKey, std::to_string(rig.schedules_tried()));
  testing::Test::RecordProperty(kProbesKey, rig.probes().to_string());
  if (mismatch) {
    ADD_FAILURE() << report_finding(shrink_finding({rig.recent_case(), *mismatch}),
                                    setting("LOCKSTEP_FINDINGS", "lockstep-findings"),
                                    setting("LOCKSTEP_COMMAND", "lockstep"));
  } else if (!result.is<rc::detail::SuccessResult>()) {
    std::ostringstream why;
    rc::detail::printResultMessage(result, why);
    ADD_FAILURE() << why.str();
  }
}

}  // namespace lockstep::props
