#include "conformance/sources/child.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <vector>

#include "conformance/process/pipe.h"
#include "runtime/base/scope_exit.h"

namespace lockstep::conformance {
namespace {

using Clock = std::chrono::steady_clock;
using pto::Monitor;
using Activity = Monitor::Activity;

constexpr std::chrono::milliseconds kLookInterval{20};
// The runtime's own message is the better one, and comes only if the kernel returns.
constexpr std::chrono::seconds kGrace{1};
constexpr std::size_t kMostNamed = 4;
constexpr std::array kFaults{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

// The memory that both processes see.
struct Shared {
  Monitor monitor;
  // Set once all of the answer is in the pipe.
  std::atomic<bool> answered = false;
  // If so, the answer is a message.
  std::atomic<bool> failed = false;
  std::atomic<ErrorCode> code{};
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): handlers take no context.
Monitor* monitor_of_child = nullptr;

void blame_and_die(int signal) {
  monitor_of_child->blame_this_thread();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

[[noreturn]] void be_the_child(Shared& shared, int answer_pipe, pid_t parent,
                               const std::function<Result<std::string>(Monitor&)>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // So that what a kernel printed before it crashed is seen.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  monitor_of_child = &shared.monitor;
  for (const int signal : kFaults) std::signal(signal, blame_and_die);
  std::atexit([] { monitor_of_child->blame_this_thread(); });

  const Result<std::string> answer = or_out_of_memory([&] { return work(shared.monitor); });
  std::fflush(nullptr);
  shared.failed = !answer;
  if (!answer) shared.code = answer.error().code;
  for (std::string_view left = answer ? *answer : answer.error().message; !left.empty();) {
    const ssize_t written = write(answer_pipe, left.data(), left.size());
    if (written < 0 && errno != EINTR) _exit(1);
    left.remove_prefix(std::max<ssize_t>(written, 0));
  }
  shared.answered = true;
  _exit(0);
}

// Kernels if any are running, since they may be running inside a call of the orchestration.
std::vector<const Monitor::Slot*> running_in(const Monitor& monitor) {
  std::vector<const Monitor::Slot*> kernels;
  std::vector<const Monitor::Slot*> others;
  for (const Monitor::Slot& slot : monitor.slots()) {
    const Activity activity = slot.activity;
    if (activity != Activity::kNone)
      (activity == Activity::kKernel ? kernels : others).push_back(&slot);
  }
  return kernels.empty() ? others : kernels;
}

std::string names_of(std::span<const Monitor::Slot* const> slots) {
  std::string names;
  for (const Monitor::Slot* slot : slots.first(std::min(slots.size(), kMostNamed))) {
    names += (names.empty() ? "" : "; ") + slot->describe();
  }
  if (slots.size() > kMostNamed) names += fmt::format("; and {} more", slots.size() - kMostNamed);
  return names;
}

// The same code returned when unwritten memory held zeros.
Error blaming_poison(const Monitor& monitor, Error error) {
  if (!monitor.probing) return error;
  return {ErrorCode::kUninitializedRead,
          error.message +
              "\nThe first run succeeded, and this one differs in what unwritten memory holds: an "
              "address or a count may come from an OUT tensor or a temporary that nothing wrote"};
}

Error explain_death(const Monitor& monitor, int status) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    return {ErrorCode::kOutOfMemory,
            "the run was killed, as happens when the host's memory runs out"};
  }
  const char* signal = sigabbrev_np(WTERMSIG(status));
  const std::string fate =
      WIFSIGNALED(status) ? fmt::format("crashed with SIG{}", signal != nullptr ? signal : "RT")
                          : fmt::format("ended the process with status {}", WEXITSTATUS(status));
  std::vector<const Monitor::Slot*> suspects = running_in(monitor);
  if (monitor.culprit() != nullptr) suspects = {monitor.culprit()};
  if (suspects.empty()) {
    return {ErrorCode::kKernelFailed,
            fmt::format("the run {} outside the sources' code. A kernel may have written outside "
                        "its tensors, which `lockstep check` finds",
                        fate)};
  }
  const bool is_kernel = suspects.front()->activity == Activity::kKernel;
  return blaming_poison(monitor, {is_kernel ? ErrorCode::kKernelFailed : ErrorCode::kInvalidProgram,
                                  fmt::format("{}{} {}", suspects.size() > 1 ? "one of " : "",
                                              names_of(suspects), fate)});
}

// Finds a stretch of the user's code that lasts too long.
class Watchdog {
 public:
  Watchdog(const Monitor& monitor, std::chrono::nanoseconds timeout)
      : monitor_(monitor), timeout_(timeout), seen_(monitor.slots().size()) {}

  std::optional<Error> look() {
    const Clock::time_point now = Clock::now();
    // A gap between looks is time in which both processes were stopped, as by Ctrl-Z.
    const Clock::duration step =
        std::min<Clock::duration>(now - std::exchange(last_look_, now), kGrace);
    bool any_progress = false;
    for (std::size_t index = 0; index < seen_.size(); ++index) {
      const std::uint64_t beats = monitor_.slots()[index].beats;
      const bool moved = std::exchange(seen_[index].beats, beats) != beats;
      seen_[index].still = moved ? Clock::duration() : seen_[index].still + step;
      any_progress |= moved;
    }
    all_still_ = any_progress ? Clock::duration() : all_still_ + step;

    std::vector<const Monitor::Slot*> stuck = running_in(monitor_);
    const auto has_lasted = [this](const Monitor::Slot* slot) {
      const Clock::duration still = slot->activity == Activity::kKernel
                                        ? seen_[slot - monitor_.slots().data()].still
                                        : all_still_;
      return still > timeout_ + kGrace;
    };
    const auto others = std::ranges::partition(stuck, has_lasted);
    if (others.begin() == stuck.begin()) return std::nullopt;
    std::string message = fmt::format(
        "{} has not returned within the kernel timeout of {:.3g} s; if it is only slow, raise "
        "--kernel-timeout",
        stuck.front()->describe(), std::chrono::duration<double>(timeout_).count());
    if (stuck.size() > 1) message += "\nAlso running: " + names_of(std::span(stuck).subspan(1));
    if (const std::string thrown = monitor_.first_exception(); !thrown.empty())
      message += "\nEarlier, " + thrown;
    return blaming_poison(monitor_, {ErrorCode::kKernelTimeout, std::move(message)});
  }

 private:
  struct Seen {
    std::uint64_t beats = 0;
    Clock::duration still{};
  };

  const Monitor& monitor_;
  std::chrono::nanoseconds timeout_;
  std::vector<Seen> seen_;
  Clock::duration all_still_{};
  Clock::time_point last_look_ = Clock::now();
};

Result<std::string> watch_child(const Shared& shared, pid_t child, Pipe& answer_pipe,
                                std::chrono::nanoseconds timeout) {
  int status = 0;
  bool has_ended = false;
  const ScopeExit end_child([&] {
    if (!has_ended) kill_and_reap(child);
  });
  Watchdog watchdog(shared.monitor, timeout);
  std::string answer;
  while (!has_ended) {
    if (answer_pipe.read_into(answer,
                              shared.answered ? std::chrono::milliseconds() : kLookInterval))
      continue;
    has_ended = waitpid(child, &status, shared.answered ? 0 : WNOHANG) != 0;
    if (has_ended) break;
    if (std::optional<Error> overdue = watchdog.look()) return std::unexpected(std::move(*overdue));
  }
  if (!shared.answered) return std::unexpected(explain_death(shared.monitor, status));
  while (answer_pipe.read_into(answer)) {
  }
  if (shared.failed) return fail(shared.code, std::move(answer));
  return answer;
}

}  // namespace

Result<std::string> run_in_child(std::chrono::nanoseconds timeout,
                                 const std::function<Result<std::string>(pto::Monitor&)>& work) {
  void* memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (memory == MAP_FAILED) return cannot_start_process(errno);
  const ScopeExit unmap([memory] { munmap(memory, sizeof(Shared)); });
  Shared& shared = *new (memory) Shared;
  Pipe answer;
  LOCKSTEP_TRY(answer.open());

  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) be_the_child(shared, answer.writer(), parent, work);
  if (child < 0) return cannot_start_process(errno);
  answer.close_writer();
  return watch_child(shared, child, answer, timeout);
}

}  // namespace lockstep::conformance
