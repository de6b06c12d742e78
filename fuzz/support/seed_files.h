// For tests: the files of one folder of corpus/.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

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

}  // namespace lockstep::fuzz
