#include "conformance/cli/reply.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "conformance/cli/terminal.h"

namespace lockstep::conformance {
namespace {

bool write_all(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void note_failure(const Failure& failure) {
  note(coloured_for(STDERR_FILENO, fmt::format("error[{}]: {}\n", failure.code, failure.message)));
}

}  // namespace

Failure Failure::of(Error error) {
  const bool is_callers =
      error.code == ErrorCode::kInvalidArgument || error.code == ErrorCode::kIoError;
  return {is_callers ? ExitStatus::kUsageOrFile : ExitStatus::kAtFault,
          std::string(name_of(error.code)), std::move(error.message)};
}

Failure Failure::mismatch(std::string message) {
  return {ExitStatus::kAtFault, std::string(codes::kParityMismatch), std::move(message)};
}

Failure Failure::of_file(Error error) {
  Failure failure = of(std::move(error));
  failure.status = ExitStatus::kUsageOrFile;
  return failure;
}

Failure Failure::interrupted(std::string_view how_far) {
  return {ExitStatus::kUsageOrFile, std::string(codes::kInterrupted),
          fmt::format("stopped {}", how_far)};
}

Reply Reply::failed(Failure failure, bool json) {
  std::string out = json ? verdict_json(failure).line() : "";
  return {std::move(out), std::move(failure)};
}

JsonObject verdict_json(const std::optional<Failure>& failure) {
  JsonObject object;
  object.flag("ok", !failure);
  if (failure) {
    object.json("error",
                JsonObject().text("code", failure->code).text("message", failure->message).str());
  }
  return object;
}

void note(std::string_view text) { write_all(stderr, text); }

ExitStatus deliver(Reply reply, bool json) {
  const bool written = write_all(stdout, coloured_for(STDOUT_FILENO, std::move(reply.out)));
  const std::error_code cause(errno, std::generic_category());
  if (reply.failure && !(json && written)) note_failure(*reply.failure);
  if (written) return reply.failure ? reply.failure->status : reply.status;
  note_failure(
      Failure::of({ErrorCode::kIoError, "cannot write standard output: " + cause.message()}));
  return ExitStatus::kUsageOrFile;
}

}  // namespace lockstep::conformance
