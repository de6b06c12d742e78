#include "conformance/bench/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "runtime/base/scope_exit.h"

namespace lockstep::bench {

std::string output_of(const Command& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const ScopeExit close_reading_end([&] { close(ends[0]); });
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);

  std::string output;
  std::array<char, 1 << 14> chunk;
  for (ssize_t got = 0; (got = read(ends[0], chunk.data(), chunk.size())) > 0;) {
    output.append(chunk.data(), got);
  }
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error(fmt::format("`{}` failed:\n{}", fmt::join(command, " "), output));
  }
  return output;
}

double number_after(const std::string& output, const std::string& label) {
  const std::size_t at = output.rfind(label);
  if (at == std::string::npos) {
    throw std::runtime_error(fmt::format("there is no {} in:\n{}", label, output));
  }
  return std::stod(output.substr(at + label.size()));
}

}  // namespace lockstep::bench
