// Runs the real `lockstep` program through the shell, as users do.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "props/program/file.h"

namespace lockstep::conformance {

using Json = nlohmann::json;
using testing::HasSubstr;

struct Finished {
  int status;
  std::string out;
  std::string err;

  // Throws unless standard output is exactly one JSON value.
  [[nodiscard]] Json json() const { return Json::parse(out); }
};

// Each test works in a directory of its own, where `examples` leads to the corpus.
class CommandTest : public testing::Test {
 protected:
  void SetUp() override {
    directory_ = testing::TempDir() + "lockstep-XXXXXX";
    ASSERT_NE(mkdtemp(directory_.data()), nullptr);
    std::filesystem::create_directory_symlink(LOCKSTEP_CORPUS_DIR "/examples", path("examples"));
    std::filesystem::create_symlink(LOCKSTEP_COMMAND, path("lockstep"));
  }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  [[nodiscard]] std::filesystem::path path(const std::string& name) const {
    return std::filesystem::path(directory_) / name;
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return props::read_file(path(name), std::size_t{1} << 28).value();
  }
  void write(const std::string& name, std::string_view text) const {
    ASSERT_TRUE(props::write_file(path(name), std::as_bytes(std::span(text))));
  }

  [[nodiscard]] Finished shell(const std::string& script) const {
    write("script", "unset LOCKSTEP_FINDINGS\n" + script);
    const std::string command = "cd '" + directory_ + "' && sh script >stdout 2>stderr";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), read("stdout"), read("stderr")};
  }
  [[nodiscard]] Finished lockstep(const std::string& words) const {
    return shell("./lockstep " + words);
  }

  // The object that a successful command prints with --json.
  [[nodiscard]] Json succeed(const std::string& words) const {
    const Finished finished = lockstep(words + " --json");
    EXPECT_EQ(finished.status, 0) << words << '\n' << finished.out << finished.err;
    return finished.json();
  }

  // Tries it both with and without --json.
  void expect_failure(const std::string& words, int status, const std::string& code,
                      const std::string& phrase = "") const {
    SCOPED_TRACE(words);
    const Finished for_scripts = lockstep(words + " --json");
    EXPECT_EQ(for_scripts.status, status);
    const Json object = for_scripts.json();
    EXPECT_EQ(object.at("ok"), false);
    EXPECT_EQ(object.at("error").at("code"), code);
    EXPECT_THAT(object.at("error").at("message").get<std::string>(), HasSubstr(phrase));

    const Finished for_people = lockstep(words);
    EXPECT_EQ(for_people.status, status);
    EXPECT_THAT(for_people.err, HasSubstr("error[" + code + "]: "));
    EXPECT_THAT(for_people.err, HasSubstr(phrase));
  }

  // A program that fills one f32 OUT tensor with 7, in one task with the tensor's name.
  void write_fill_program(const std::string& file, const std::string& name,
                          std::uint64_t elements) const {
    const Json tensor{
        {"name", name}, {"dtype", "f32"}, {"shape", {elements}}, {"direction", "out"}};
    const Json task{{"kernel", "fill"}, {"args", {name}}, {"scalars", {7}}, {"name", name}};
    write(file, Json{{"version", 1}, {"tensors", {tensor}}, {"tasks", {task}}}.dump());
  }

 private:
  std::string directory_;
};

inline constexpr const char* kAwkwardName = "a \"b\" \\ <c> & {} é\x1b\tz";

}  // namespace lockstep::conformance
