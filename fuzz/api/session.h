#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/support/faults.h"
#include "fuzz/support/target.h"
#include "props/generate/choices.h"
#include "runtime/base/checksum.h"
#include "runtime/kernel/builtins.h"
#include "runtime/worker/worker.h"

namespace lockstep::fuzz::api {

using Words = std::vector<std::uint32_t>;
using Site = std::source_location;

inline constexpr std::array kRuntimes{Runtime::kHostBuilt, Runtime::kStreaming};

// Ends a session. It is no std::exception, so that nothing in the runtime takes it for its own.
struct Violation {
  std::string text;
};

// What a failure must be: its code, and phrases of its message.
struct Failure {
  ErrorCode code;
  std::vector<std::string> phrases;
};
// Empty for success.
using Verdict = std::optional<Failure>;

template <class... Phrases>
Failure failure(ErrorCode code, Phrases... phrases) {
  return {code, {std::move(phrases)...}};
}
template <class... Phrases>
Failure bad_program(Phrases... phrases) {
  return failure(ErrorCode::kInvalidProgram, std::move(phrases)...);
}
template <class... Phrases>
Failure bad_argument(Phrases... phrases) {
  return failure(ErrorCode::kInvalidArgument, std::move(phrases)...);
}
inline Verdict only_if(bool fails, Failure how) {
  return fails ? Verdict(std::move(how)) : Verdict();
}

template <class T>
Status without_value(const Result<T>& result) {
  return result ? Status() : std::unexpected(result.error());
}

template <class T>
T one_of(props::Choices& choices, std::initializer_list<T> values) {
  return values.begin()[choices.below(values.size())];
}

// These throw Violation.
void require(bool holds, std::string_view claim, Site site = Site::current());
void require_equal(std::uint64_t actual, std::uint64_t expected, std::string_view what,
                   Site site = Site::current());
void require_equal(const Words& actual, const Words& expected, Site site = Site::current());

// One input's worker, and the kernels that all episodes share. Use it from one thread.
class Session {
 public:
  Session(Input input, Tally* tally);

  // Any executor and schedule. The rings are the default ones, or smaller but still ample.
  [[nodiscard]] RunOptions draw_options(Runtime runtime);
  [[nodiscard]] RunOptions draw_options() { return draw_options(choices.pick(kRuntimes)); }
  [[nodiscard]] Words draw_words(std::size_t count);

  // Says whether it is a success.
  template <class T>
  bool expect(const Result<T>& result, const Verdict& verdict, Site site = Site::current()) {
    compare(result ? nullptr : &result.error(), verdict, site);
    return result.has_value();
  }
  template <class T>
  T succeed(Result<T> result, Site site = Site::current()) {
    expect(result, std::nullopt, site);
    return *std::move(result);
  }
  void check_still_works();

  props::Choices choices;
  std::string episode;
  FaultPlan faults;
  // What `scripted` and `peer` do.
  KernelFunction script;
  Worker worker;
  Builtins builtins;
  // Each takes any arguments on any core. Only `peer` may wait at barriers.
  KernelId noop;
  KernelId failing;
  KernelId scripted;
  KernelId peer;

 private:
  void compare(const Error* error, const Verdict& verdict, Site site);

  Tally* tally_;
};

}  // namespace lockstep::fuzz::api
