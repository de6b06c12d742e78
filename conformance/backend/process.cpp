#include "conformance/backend/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "conformance/process/pipe.h"
#include "runtime/base/scope_exit.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kErrorBytesKept = 2048;

// `streams` become its standard ones, or else /dev/null does. Group 0 is a new one.
Result<pid_t> spawn_shell(const std::string& script, const std::string& argument, pid_t group,
                          const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const ScopeExit destroy([&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  });
  for (int stream = 0; std::cmp_less(stream, streams.size()); ++stream) {
    const int failure =
        streams[stream] == kNoDescriptor
            ? posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0)
            : posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    if (failure != 0) return cannot_start_process(failure);
  }
  // This process ignores some signals, and a child would go on doing so.
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  std::array<const char*, 6> words{"sh", "-c", script.c_str(), "sh", argument.c_str(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawn(&child, "/bin/sh", &actions, &attributes,
                                  const_cast<char* const*>(words.data()), environ);
  if (failure != 0) return cannot_start_process(failure);
  return child;
}

// Leaves the child to be reaped, so that its number is not given out again meanwhile.
bool has_ended(pid_t child, CommandRun& run) {
  siginfo_t info{};
  if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return errno == ECHILD;
  if (info.si_pid == 0) return false;
  run.end = info.si_code == CLD_EXITED ? CommandRun::End::kExited : CommandRun::End::kSignalled;
  run.code = info.si_status;
  return true;
}

CommandRun follow(pid_t child, Pipe& out, Pipe& err, std::chrono::nanoseconds timeout,
                  std::size_t most_output) {
  constexpr int kLookEveryMs = 10;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  CommandRun run;
  while (true) {
    // Something that the child started may keep the pipes open, so their end is not waited for.
    const bool ended = has_ended(child, run);
    const bool is_closed = out.reader() == kNoDescriptor && err.reader() == kNoDescriptor;
    std::array<pollfd, 2> pipes{{{out.reader(), POLLIN, 0}, {err.reader(), POLLIN, 0}}};
    poll(pipes.data(), pipes.size(), ended || is_closed ? 0 : kLookEveryMs);
    if (pipes[0].revents != 0) out.read_into(run.out);
    if (pipes[1].revents != 0) err.read_into(run.err);
    if (run.err.size() > kErrorBytesKept) run.err.erase(0, run.err.size() - kErrorBytesKept);

    const bool is_late = std::chrono::steady_clock::now() > deadline;
    if (run.out.size() > most_output) {
      run.end = CommandRun::End::kPrintedTooMuch;
      return run;
    }
    if (ended && pipes[0].revents == 0 && (pipes[1].revents == 0 || is_late)) return run;
    if (!ended && is_late) {
      run.end = CommandRun::End::kTimedOut;
      return run;
    }
    if (!ended && is_closed) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace

Result<CommandRun> run_shell_command(const std::string& command, const std::string& argument,
                                     std::chrono::nanoseconds timeout, std::size_t most_output) {
  Pipe lifeline;
  Pipe out;
  Pipe err;
  for (Pipe* pipe : {&lifeline, &out, &err}) LOCKSTEP_TRY(pipe->open());
  // The group's leader reads until this process has died, however that happens.
  const Result<pid_t> leader =
      spawn_shell("read line; kill -9 0", "", 0, {lifeline.reader(), kNoDescriptor, kNoDescriptor});
  LOCKSTEP_TRY(leader);
  const ScopeExit end_group([&] {
    kill(-*leader, SIGKILL);
    kill_and_reap(*leader);
  });
  const Result<pid_t> child = spawn_shell(command + R"( "$@")", argument, *leader,
                                          {kNoDescriptor, out.writer(), err.writer()});
  LOCKSTEP_TRY(child);
  const ScopeExit end_child([&] { kill_and_reap(*child); });
  out.close_writer();
  err.close_writer();
  return follow(*child, out, err, timeout, most_output);
}

}  // namespace lockstep::conformance
