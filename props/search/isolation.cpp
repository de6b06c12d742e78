#include "props/search/isolation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "runtime/base/scope_exit.h"

namespace lockstep::props {
namespace {

constexpr std::size_t kMostTextBytes = 4000;

struct SharedPage {
  ChildProgress progress;
  bool returned = false;
  std::optional<Claim> claim;
  std::array<char, 256> flags{};
  std::array<char, kMostTextBytes> detail{};
};

void set_timer(decltype(ITIMER_REAL) timer, Seconds time) {
  const std::int64_t microseconds = std::chrono::ceil<std::chrono::microseconds>(time).count();
  const itimerval once{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(timer, &once, nullptr);
}

Seconds seconds_in(timeval time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// An exception ends the child here, and never unwinds into its copy of the caller.
[[noreturn]] void be_child(const std::function<std::optional<Mismatch>(ChildProgress&)>& work,
                           SharedPage& page, int errors) noexcept {
  dup2(errors, STDERR_FILENO);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // libFuzzer, for one, has handlers for these.
  for (const int number : {SIGALRM, SIGPROF, SIGABRT}) std::signal(number, SIG_DFL);
  if (const std::optional<Mismatch> mismatch = work(page.progress)) {
    page.claim = mismatch->claim;
    mismatch->flags.copy(page.flags.data(), page.flags.size() - 1);
    mismatch->detail.copy(page.detail.data(), page.detail.size() - 1);
  }
  page.returned = true;
  _exit(0);
}

// Reads to the end, and keeps the start.
std::string drain(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (;;) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
    if (count > 0)
      text.append(buffer.data(), std::min<std::size_t>(count, kMostTextBytes - text.size()));
  }
}

bool has_sanitizer_report(std::string_view errors) {
  return errors.contains("Sanitizer: ") || errors.contains("runtime error: ");
}

Mismatch cause_of_death(int status, std::string errors) {
  while (errors.ends_with('\n')) errors.pop_back();
  if (errors.contains("broken invariant")) return {Claim::kInvariantsHold, "", errors};
  if (has_sanitizer_report(errors)) return {Claim::kNoSanitizerReport, "", errors};
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGPROF)
    return {Claim::kEveryRunEnds, "", "the process was still computing at its time limit"};
  if (signal == SIGALRM)
    return {Claim::kEveryRunEnds, "", "the process was still waiting at its time limit"};
  const std::string how = signal != 0
                              ? fmt::format("died of signal {} ({})", signal, sigdescr_np(signal))
                              : fmt::format("exited with status {}", WEXITSTATUS(status));
  return {Claim::kNoCrash, "",
          fmt::format("the process {}{}{}", how, errors.empty() ? "" : ": ", errors)};
}

std::unexpected<Error> no_child() {
  return fail(ErrorCode::kOutOfMemory,
              "cannot start a child process: " + std::generic_category().message(errno));
}

}  // namespace

void ChildProgress::begin_step(std::uint64_t number, Seconds limit) {
  step = number;
  set_timer(ITIMER_PROF, limit);
  // Generous, since a loaded machine may simply not run the child.
  set_timer(ITIMER_REAL, 8 * limit + Seconds(0.5));
}

Result<ChildResult> run_in_child(
    const std::function<std::optional<Mismatch>(ChildProgress&)>& work) {
  void* memory =
      mmap(nullptr, sizeof(SharedPage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return no_child();
  const ScopeExit unmap([memory] { munmap(memory, sizeof(SharedPage)); });
  SharedPage& page = *new (memory) SharedPage;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return no_child();
  const ScopeExit close_reader([&] { close(ends[0]); });

  const pid_t child = fork();
  if (child == 0) be_child(work, page, ends[1]);
  const Status started = child > 0 ? Status() : no_child();
  close(ends[1]);
  if (!started) return std::unexpected(started.error());
  std::string errors = drain(ends[0]);
  int status = 0;
  rusage usage{};
  while (wait4(child, &status, 0, &usage) < 0 && errno == EINTR) {
  }

  ChildResult result{page.progress, seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime)};
  // A sanitizer may be set to report and go on.
  if (!page.returned || has_sanitizer_report(errors)) {
    result.mismatch = cause_of_death(status, std::move(errors));
  } else if (page.claim) {
    result.mismatch = {*page.claim, page.flags.data(), page.detail.data()};
  }
  return result;
}

}  // namespace lockstep::props
