#include "fuzz/program/target.h"

#include <gtest/gtest.h>

#include "fuzz/support/seed_files.h"
#include "props/program/reader.h"
#include "props/reference/interpreter.h"
#include "props/search/search.h"

namespace lockstep::fuzz {
namespace {

TEST(ProgramSeeds, UpholdEveryClaimAndHoldValidAndFaultyPrograms) {
  int with_work = 0;
  int refused = 0;
  for (const auto& [name, bytes] : seed_files("program")) {
    EXPECT_EQ(examine_program(bytes, testing::TempDir()), std::nullopt) << name;
    const props::Verdict verdict = props::interpret(props::trial_from_bytes(bytes).program);
    with_work += verdict && verdict->completed >= 5 ? 1 : 0;
    refused += verdict ? 0 : 1;
  }
  EXPECT_GE(with_work, 10);
  EXPECT_GE(refused, 2);
}

TEST(ProgramFileSeeds, RoundTripUnlessNamedRefused) {
  for (const auto& [name, bytes] : seed_files("program_file")) {
    EXPECT_EQ(examine_program_file(bytes), std::nullopt) << name;
    EXPECT_NE(props::parse_program(std::string(bytes.begin(), bytes.end())).has_value(),
              name.starts_with("refused-"))
        << name;
  }
}

}  // namespace
}  // namespace lockstep::fuzz
