#pragma once

#include <chrono>
#include <cstdint>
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

}  // namespace lockstep::conformance
