// What is timed, and what it is checked against.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace lockstep::bench {

using Words = std::vector<std::uint32_t>;

// Every task's arithmetic. It is nearly free, yet a task that is skipped, repeated or run out of
// order stores another value.
constexpr std::uint32_t mix(std::uint32_t a, std::uint32_t b) {
  return std::rotl(a * 0x9e3779b1U, 13) + b * 0x85ebca6bU + 1;
}

inline Words initial_words(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1U);
  return words;
}

struct Workload {
  std::uint32_t tasks;
  std::size_t words;
  // Runs all tasks once, one by one.
  std::function<void(Words&)> sequential;
};

// Failures are thrown. Use it from one thread.
class Timed {
 public:
  Timed() = default;
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  virtual ~Timed() = default;

  // Called before each run, and not timed.
  virtual void prepare() {}
  // The first run is a warm-up and is not timed.
  virtual void run() = 0;
};

// One way to run a workload, starting from initial_words(). Each run goes on from the last one's
// result, so the final words depend on all runs.
class Contender : public Timed {
 public:
  [[nodiscard]] virtual Words result() = 0;
};

}  // namespace lockstep::bench
