#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::conformance {

// Shows on standard error how far long work has come: on a terminal as one line, which is erased at
// the end, and elsewhere as a new line every ten seconds.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::string_view activity, std::uint64_t done, std::uint64_t total);

 private:
  bool is_terminal_;
  std::string activity_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// The same for work that cannot count its steps: it shows the seconds since it was made, starting
// at 2 on a terminal. A timer's signal drives it, so the process may still fork.
class Heartbeat {
 public:
  explicit Heartbeat(std::string_view activity);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

 private:
  void beat() const;

  bool is_terminal_;
  std::string line_start_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<timer_t> timer_;
};

}  // namespace lockstep::conformance
