#include "conformance/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conformance/cli/reply.h"

namespace lockstep::conformance {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress() : is_terminal_(isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
  if (is_terminal_ && !activity_.empty()) note(kEraseLine);
}

void Progress::show(std::string_view activity, std::uint64_t done, std::uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  const bool is_new_on_screen = is_terminal_ && activity != activity_;
  if (!is_new_on_screen && now - last_ < std::chrono::milliseconds(is_terminal_ ? 100 : 10'000)) {
    return;
  }
  last_ = now;
  activity_ = activity;
  note(fmt::format("{}{}: {} of {}{}", is_terminal_ ? kEraseLine : "", activity, done, total,
                   is_terminal_ ? "" : "\n"));
}

}  // namespace lockstep::conformance
