// Scenes: small programs in the C++ API, each with its own kernels and an expected result.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/execute/options.h"

namespace lockstep {
class Orchestration;
class RunArgs;
class Worker;
}  // namespace lockstep

namespace lockstep::conformance {

struct ReturnedTensor {
  std::string name;
  std::vector<std::byte> bytes;

  friend bool operator==(const ReturnedTensor&, const ReturnedTensor&) = default;
};

struct SceneResult {
  // The completion count, or why the run failed. Some scenes are meant to be refused.
  Result<std::uint32_t> verdict;
  // The OUT and INOUT tensors, as the caller holds them after the run.
  std::vector<ReturnedTensor> tensors;
  // One line for each way in which the above is not what the scene expects. Empty for a pass.
  std::vector<std::string> mismatches;
  // By returned tensor, the largest |got - want| / (1 + |want|).
  std::map<std::string, double> worst_errors;
  // Program mode only.
  GraphCounters counters;
  RingUse rings;
  // The wall time of the run, staging included.
  std::chrono::duration<double> time{};
};

// Why two runs of a scene, each as the scene expects, may still differ.
enum class Variation : std::uint8_t {
  kNone,
  // It asks for the core counts, so its tensors and packet depend on the chip.
  kCoreCounts,
  // It adds floats in no fixed order, so the low bits of its tensors depend on the schedule.
  kUnorderedSums,
  // Its orchestration waits for tasks, so only the streaming runtime runs it.
  kHostElements,
};

enum class SceneMode : std::uint8_t {
  // By Worker::run.
  kProgram,
  // Launched in a LaunchContext. This and the next are for the host-built runtime.
  kEager,
  // Captured while its tensors hold other contents, and then replayed.
  kReplayed,
};

using SceneUse = std::function<void(const RunArgs&, const std::function<void(Orchestration&)>&)>;

struct Scene {
  // Letters, digits and underscores.
  std::string name;
  // Registers the scene's kernels and runs it, on the same inputs every time. In program mode
  // the worker's last build is then the scene's. Fails only if the worker already has a kernel of
  // the same name.
  std::function<Result<SceneResult>(Worker& fresh_worker, const RunOptions& options,
                                    SceneMode mode)>
      run;
  Variation variation = Variation::kNone;
  // Registers the scene's kernels, and hands its program to `use` instead of running it.
  std::function<void(Worker& fresh_worker, const SceneUse& use)> lend;
};

class SceneRun;

// `body` is called for each run. It adds kernels and tensors, and returns one of the expect_ calls.
[[nodiscard]] Scene make_scene(std::string name,
                               const std::function<Result<SceneResult>(SceneRun&)>& body);

// The rings, grown to what a run has reported as needed.
[[nodiscard]] RingSizes at_least(RingSizes rings, const RingSizes& needed);

[[nodiscard]] std::vector<Scene> built_in_scenes();

}  // namespace lockstep::conformance
