#include "props/program/interrupt.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <new>

namespace lockstep::props {
namespace {

// Shared with forked children, which do not hear a signal that is sent to their parent alone.
struct StopRequest {
  pid_t owner = getpid();
  std::atomic<int> signal = 0;
  std::atomic<std::chrono::steady_clock::time_point> time;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): handlers take no context.
StopRequest* stop_request = nullptr;

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void ask_for_stop(int signal) {
  if (getpid() != stop_request->owner) return;
  const auto now = std::chrono::steady_clock::now();
  if (stop_request->signal == 0) {
    stop_request->time = now;
    stop_request->signal = signal;
  } else if (now - stop_request->time.load() >= std::chrono::seconds(1)) {
    // Sooner than that it is the same request: `timeout` signals both its child and its group.
    die_of(signal);
  }
}

}  // namespace

void stop_on_interrupt() {
  void* memory =
      mmap(nullptr, sizeof(StopRequest), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  stop_request = new (memory) StopRequest;
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = ask_for_stop;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

int stop_signal() { return stop_request != nullptr ? stop_request->signal.load() : 0; }

void pass_on_interrupt() {
  if (stop_requested()) die_of(stop_signal());
}

}  // namespace lockstep::props
