#include "props/properties/property.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <charconv>
#include <cstdlib>
#include <memory>

#include "props/generate/shrink.h"
#include "props/oracles/finding.h"
#include "runtime/base/checksum.h"

namespace lockstep::props {

// RapidCheck's own report would repeat ours.
void showValue(const Case& tried, std::ostream& out) {  // NOLINT(readability-identifier-naming)
  out << tasks_of(tried.program).size() << " tasks";
}

namespace {

constexpr const char* kPrograms = "programs";
constexpr const char* kSchedules = "schedules";

std::string_view setting(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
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

rc::Seq<Case> simpler_cases(const Case& failing) {
  const auto simpler = std::make_shared<SimplerPrograms>(failing.program);
  return rc::seq::map(rc::seq::range<std::size_t>(0, simpler->size()),
                      [simpler, seed = failing.seed](std::size_t position) {
                        return Case{simpler->at(position), seed, std::nullopt};
                      });
}

rc::Gen<Case> cases_from(const CaseSource& source) {
  return [source](rc::Random random, int /*size*/) {
    Choices choices(random.next());
    Generated generated = source(choices);
    return rc::shrinkable::shrinkRecur(
        Case{std::move(generated.program), random.next() >> 32, generated.mistake}, &simpler_cases);
  };
}

// Ends the output with the totals that the gate shows.
class Totals : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    for (int index = 0; index < test.result()->test_property_count(); ++index) {
      const testing::TestProperty& count = test.result()->GetTestProperty(index);
      (std::string_view(count.key()) == kPrograms ? programs_ : schedules_) +=
          std::stoull(count.value());
    }
  }
  void OnTestProgramEnd(const testing::UnitTest& /*tests*/) override {
    fmt::print("properties: programs={} schedules={}\n", programs_, schedules_);
  }

  std::uint64_t programs_ = 0;
  std::uint64_t schedules_ = 0;
};

}  // namespace

CaseSource programs_with(Mistakes mistakes) {
  return [mistakes](Choices& choices) { return generate_case(choices, {mistakes}); };
}

CaseCheck upholds(Claim claim) {
  return [claim](Rig& rig, const Case& tried) {
    return rig.examine(tried.program, tried.seed, claim);
  };
}

void for_all(std::uint32_t cases, const CaseSource& source, const CaseCheck& check) {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  rc::detail::TestParams params;
  // Each property meets its own programs.
  params.seed =
      number_setting<std::uint64_t>("LOCKSTEP_SEED") ^ checksum(std::as_bytes(std::span(name)));
  params.maxSuccess =
      static_cast<int>(std::clamp(cases * number_setting<double>("LOCKSTEP_SCALE"), 1.0, 2e9));

  Rig rig;
  std::optional<Finding> smallest;
  const rc::Gen<Case> generator = cases_from(source);
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        const Case tried = *generator;
        const std::optional<Mismatch> mismatch = check(rig, tried);
        // Shrinking can make a race, which would hide the fault in hand.
        if (mismatch && smallest && mismatch->claim != smallest->mismatch.claim) return true;
        // Shrinking moves on only from a failure, so the last one is the smallest.
        if (mismatch) smallest = Finding{tried.program, tried.seed, *mismatch};
        return !mismatch;
      },
      rc::detail::TestMetadata(), params);

  testing::Test::RecordProperty(kPrograms, std::to_string(rig.programs_tried()));
  testing::Test::RecordProperty(kSchedules, std::to_string(rig.schedules_tried()));
  if (smallest) {
    ADD_FAILURE() << report_finding(*smallest,
                                    setting("LOCKSTEP_FINDINGS", LOCKSTEP_BUILD_DIR "/findings"),
                                    LOCKSTEP_BUILD_DIR "/bin/lockstep");
  } else if (!result.is<rc::detail::SuccessResult>()) {
    std::ostringstream why;
    rc::detail::printResultMessage(result, why);
    ADD_FAILURE() << why.str();
  }
}

}  // namespace lockstep::props

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new lockstep::props::Totals);
  return RUN_ALL_TESTS();
}
