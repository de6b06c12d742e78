// Compiles the corpus's sources into a cache that the tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "conformance/sources/source_program.h"
#include "props/program/file.h"
#include "props/program/reader.h"
#include "runtime/pto/settlement.h"

namespace lockstep::conformance {

inline Toolchain test_toolchain() { return {.cache = LOCKSTEP_TEST_CACHE}; }

// Each runtime, under each executor.
inline std::vector<RunOptions> all_ways_to_run() {
  return {{.seed = 3},
          {.threads = 2},
          {.seed = 3, .runtime = Runtime::kStreaming},
          {.threads = 2, .runtime = Runtime::kStreaming}};
}

// LOCKSTEP_EXPORTS and LOCKSTEP_FIRST_EXPORT choose other programs.
template <class Visit>
void for_each_export_seed(std::uint64_t usual_count, const Visit& visit) {
  const auto number_from = [](const char* variable, std::uint64_t otherwise) -> std::uint64_t {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
  };
  const std::uint64_t first = number_from("LOCKSTEP_FIRST_EXPORT", 1);
  for (std::uint64_t seed = first; seed < first + number_from("LOCKSTEP_EXPORTS", usual_count);
       ++seed) {
    SCOPED_TRACE("lockstep gen --seed " + std::to_string(seed));
    visit(seed);
  }
}

class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(testing::TempDir() + "lockstep-XXXXXX") {
    invariant(mkdtemp(path_.data()) != nullptr, "tests can make a directory");
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return std::filesystem::path(path_) / name;
  }
  void write(std::string_view name, std::string_view text) const {
    std::filesystem::create_directories((*this / name).parent_path());
    ASSERT_TRUE(props::write_file(*this / name, std::as_bytes(std::span(text))));
  }

 private:
  std::string path_;
};

template <class T>
T value_or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(to_string(result.error()));
  return *std::move(result);
}

// A program file that names sources.
struct TestSources {
  explicit TestSources(const std::filesystem::path& path)
      : program(value_or_throw(props::read_program(path, &sources))) {}

  [[nodiscard]] SourceFile file() const { return {program, *sources}; }
  [[nodiscard]] pto::Objects objects(const Arch& arch = *architectures().front()) const {
    return value_or_throw(compile_objects(file(), arch, toolchain));
  }
  [[nodiscard]] std::unique_ptr<SourceProgram> load(
      const Arch& arch = *architectures().front()) const {
    return value_or_throw(SourceProgram::load(file(), objects(arch), arch, nullptr));
  }

  std::optional<props::Sources> sources;
  props::Program program;
  Toolchain toolchain = test_toolchain();
};

}  // namespace lockstep::conformance
