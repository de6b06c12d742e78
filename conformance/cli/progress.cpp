#include "conformance/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <tuple>

#include "conformance/cli/reply.h"
#include "conformance/cli/terminal.h"

namespace lockstep::conformance {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::chrono::seconds kLogInterval{10};
constexpr std::chrono::seconds kFirstBeat{2};
constexpr std::size_t kMostActivityBytes = 64;

}  // namespace

Progress::Progress() : is_terminal_(is_terminal(STDERR_FILENO)) {}

Progress::~Progress() {
  if (is_terminal_ && !activity_.empty()) note(kEraseLine);
}

void Progress::show(std::string_view activity, std::uint64_t done, std::uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  const bool is_new_on_screen = is_terminal_ && activity != activity_;
  if (!is_new_on_screen &&
      now - last_ < (is_terminal_ ? std::chrono::milliseconds(100) : kLogInterval)) {
    return;
  }
  last_ = now;
  activity_ = activity;
  note(fmt::format("{}{}: {} of {}{}", is_terminal_ ? kEraseLine : "", activity, done, total,
                   is_terminal_ ? "" : "\n"));
}

Heartbeat::Heartbeat(std::string_view activity)
    : is_terminal_(is_terminal(STDERR_FILENO)),
      line_start_(fmt::format("{}{}: ", is_terminal_ ? kEraseLine : "",
                              activity.substr(0, kMostActivityBytes))) {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) {
    if (info->si_code == SI_TIMER) static_cast<const Heartbeat*>(info->si_value.sival_ptr)->beat();
  };
  sigaction(SIGRTMIN, &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMIN;
  event.sigev_value.sival_ptr = this;
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  timer_ = timer;
  const itimerspec times{.it_interval = {is_terminal_ ? 1 : kLogInterval.count(), 0},
                         .it_value = {(is_terminal_ ? kFirstBeat : kLogInterval).count(), 0}};
  timer_settime(timer, 0, &times, nullptr);
}

Heartbeat::~Heartbeat() {
  // This also drops a signal that is on its way.
  std::signal(SIGRTMIN, SIG_IGN);
  if (timer_) timer_delete(*timer_);
  if (is_terminal_ && std::chrono::steady_clock::now() - start_ >= kFirstBeat) note(kEraseLine);
}

// In a signal handler, so it neither allocates nor locks.
void Heartbeat::beat() const {
  const int interrupted_errno = errno;
  const auto time =
      std::chrono::round<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  std::array<char, 2 * kMostActivityBytes> line;
  char* end = std::ranges::copy(line_start_, line.data()).out;
  end = std::to_chars(end, line.data() + line.size(), time.count()).ptr;
  end = std::copy_n(is_terminal_ ? " s\r" : " s\n", 3, end);
  std::ignore = write(STDERR_FILENO, line.data(), end - line.data());
  errno = interrupted_errno;
}

}  // namespace lockstep::conformance
