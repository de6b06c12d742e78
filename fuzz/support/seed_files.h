// For tests: the files of one folder of corpus/.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "fuzz/support/target.h"
#include "props/program/file.h"
#include "props/program/limits.h"

namespace lockstep::fuzz {

// Contents by file name.
inline std::map<std::string, std::vector<std::uint8_t>> seed_files(const std::string& folder) {
  std::map<std::string, std::vector<std::uint8_t>> seeds;
  for (const auto& file : std::filesystem::directory_iterator(LOCKSTEP_CORPUS_DIR "/" + folder)) {
    const std::string bytes = props::read_file(file.path(), props::kMaxFileBytes).value();
    seeds[file.path().filename()].assign(bytes.begin(), bytes.end());
  }
  EXPECT_FALSE(seeds.empty()) << folder;
  return seeds;
}

// Replays a target's seeds: none may give a complaint, and together they must meet these outcomes.
inline void expect_seeds_to_meet(const std::string& folder,
                                 const std::function<Complaint(Input, Tally*)>& examine,
                                 std::initializer_list<const char*> outcomes) {
  Tally tally;
  for (const auto& [name, bytes] : seed_files(folder)) {
    EXPECT_EQ(examine(bytes, &tally), std::nullopt) << name;
  }
  for (const char* outcome : outcomes) EXPECT_TRUE(tally.contains(outcome)) << outcome;
}

}  // namespace lockstep::fuzz
