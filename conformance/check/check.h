// Looks for mistakes in a program. docs/checker.md lists what it finds.
//
//   EXPECT_EQ(check(worker, args, orchestrate), kNoFindings);
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "conformance/check/finding.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

enum class Declarations : std::uint8_t {
  // A task touches what it declares: all of each output, and any of each input and inout.
  kExact,
  // A task touches some of what it declares, and may load past its views. It is judged by what it
  // really does.
  kLoose,
};

// A tensor of a graph call, as its caller tagged it.
struct CallArgument {
  // Among the call's arguments in the image, which has one for each buffer.
  std::uint32_t stretch;
  // From the start of the buffer.
  std::uint32_t offset;
  Layout layout;
  Access access;
};

// For the top-level call with this submission number.
using CallArguments = std::function<std::vector<CallArgument>(std::uint32_t number)>;

struct CheckOptions {
  // The runtime, rings and limits. The checker always runs seeded, starting from this seed or 1,
  // and sets the poison and the trace itself. A kernel wrapper runs inside the checker's.
  RunOptions run;
  // Adds what is right here and wrong on the reference runtime or on hardware.
  bool portable = false;
  Declarations declarations = Declarations::kExact;
  // How many schedules to try, at most, for one that shows each race.
  std::uint32_t seeds = 32;

  // Where a task was submitted, for programs that are not C++. It is given the key of the graph
  // whose node the task is, which is null at the top level, and the task's submission number.
  std::function<SourceLine(const std::string* graph, std::uint32_t number)> locate;
  // For kLoose: whether a tensor starts without contents, given its position among the run's
  // arguments, or kNoIndex. By default OUT tensors and temporaries without an initial value do.
  std::function<bool(const BufferRecord& tensor, std::uint32_t argument)> starts_undefined;
  // For `portable`. An image lacks a call's tags, so by default they are taken from its nodes.
  CallArguments call_arguments;
  // Adds the caller's own findings, last. The build is null if the program was refused.
  std::function<void(const HostBuild* build, std::vector<Finding>& findings)> more_findings;
};

struct NoFindings {};
inline constexpr NoFindings kNoFindings;

struct CheckReport {
  // Errors, then warnings, then notes; within each, in submission order.
  std::vector<Finding> findings;
  // What the findings' task numbers refer to. Null if the program was refused.
  std::shared_ptr<const HostBuild> build;

  // Whether there is nothing but notes.
  [[nodiscard]] bool ok() const;
  friend bool operator==(const CheckReport& report, NoFindings /*none*/) { return report.ok(); }
};

// Each finding, and a last line that counts them.
[[nodiscard]] std::string to_string(const CheckReport& report);
std::ostream& operator<<(std::ostream& stream, const CheckReport& report);
std::ostream& operator<<(std::ostream& stream, NoFindings none);

// Runs the program on the worker and the calling thread, on copies: host tensors and resident
// memory stay as they were. It calls the orchestration and each kernel several times, so neither
// may count on being called once. The worker's last run is then one of the checker's. An exception
// from `orchestrate` passes through.
[[nodiscard]] CheckReport check(Worker& worker, const RunArgs& args, const Orchestrate& orchestrate,
                                const CheckOptions& options = {});

}  // namespace lockstep::conformance
