// What it takes to listen to a child process and to be rid of it, however it was started.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <string>

#include "runtime/base/error.h"

namespace lockstep::conformance {

inline constexpr int kNoDescriptor = -1;

// A program that is executed inherits neither end unless it is given one. For one thread.
class Pipe {
 public:
  Pipe() = default;
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  [[nodiscard]] Status open();
  // kNoDescriptor once closed.
  [[nodiscard]] int reader() const { return ends_[0]; }
  [[nodiscard]] int writer() const { return ends_[1]; }
  void close_writer();

  // Appends some of what is there or arrives within `patience`, and returns whether there was
  // anything. At the end of the data it closes the reader, and from then on only waits.
  bool read_into(std::string& text, std::chrono::milliseconds patience = {});

 private:
  std::array<int, 2> ends_{kNoDescriptor, kNoDescriptor};
};

// A kIoError for this errno.
[[nodiscard]] std::unexpected<Error> cannot_start_process(int cause);

// Waits for the child to end, and gives its status as waitpid does.
int reap(pid_t child);
void kill_and_reap(pid_t child);

}  // namespace lockstep::conformance
