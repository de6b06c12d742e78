// What a subcommand has to say. Only main() writes standard output, once, so that a failure at any
// point still leaves exactly one JSON object there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/text/json_text.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

enum class ExitStatus : std::uint8_t { kWell = 0, kAtFault = 1, kUsageOrFile = 2 };

// The command's own error codes. All others are names of an ErrorCode.
namespace codes {
inline constexpr std::string_view kParityMismatch = "parity-mismatch";
inline constexpr std::string_view kBrokenClaim = "broken-claim";
inline constexpr std::string_view kInterrupted = "interrupted";
}  // namespace codes

struct Failure {
  ExitStatus status;
  std::string code;
  std::string message;

  [[nodiscard]] static Failure of(Error error);
  // Of reading an input. Here even invalid-program is about the file, and no verdict on a program.
  [[nodiscard]] static Failure of_file(Error error);
  [[nodiscard]] static Failure mismatch(std::string message);
  [[nodiscard]] static Failure interrupted(std::string_view how_far);
};

struct Reply {
  // For standard output.
  std::string out;
  std::optional<Failure> failure;
  // If there is no failure.
  ExitStatus status = ExitStatus::kWell;

  // Says nothing but the failure.
  [[nodiscard]] static Reply failed(Failure failure, bool json);
};

// The start of every --json object: "ok", and "error" if there is one.
[[nodiscard]] JsonObject verdict_json(const std::optional<Failure>& failure = std::nullopt);

// Writes to standard error, if it can.
void note(std::string_view text);

// Writes the reply, and without --json its failure to standard error.
[[nodiscard]] ExitStatus deliver(Reply reply, bool json);

}  // namespace lockstep::conformance
