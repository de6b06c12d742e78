#include "conformance/process/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace lockstep::conformance {
namespace {

void close_end(int& end) {
  if (end != kNoDescriptor) close(std::exchange(end, kNoDescriptor));
}

}  // namespace

Pipe::~Pipe() {
  for (int& end : ends_) close_end(end);
}

Status Pipe::open() {
  return pipe2(ends_.data(), O_CLOEXEC) == 0 ? Status() : cannot_start_process(errno);
}

void Pipe::close_writer() { close_end(ends_[1]); }

bool Pipe::read_into(std::string& text, std::chrono::milliseconds patience) {
  pollfd readable{reader(), POLLIN, 0};
  if (poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return false;
  std::array<char, 1 << 16> chunk;
  const ssize_t count = read(reader(), chunk.data(), chunk.size());
  if (count > 0) text.append(chunk.data(), count);
  if (count == 0 || (count < 0 && errno != EINTR)) close_end(ends_[0]);
  return count > 0;
}

std::unexpected<Error> cannot_start_process(int cause) {
  return fail(ErrorCode::kIoError,
              "cannot start a process: " + std::generic_category().message(cause));
}

int reap(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void kill_and_reap(pid_t child) {
  kill(child, SIGKILL);
  reap(child);
}

}  // namespace lockstep::conformance
