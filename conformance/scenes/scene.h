// Scenes: small programs in the C++ API, each with its own kernels and an expected result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/base/error.h"

namespace lockstep {
class Worker;
struct RunOptions;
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
};

struct Scene {
  // Letters, digits and underscores.
  std::string name;
  // Registers the scene's kernels and runs it, on the same inputs every time. The worker's last
  // build is then the scene's. Fails only if the worker already has a kernel of the same name.
  std::function<Result<SceneResult>(Worker& fresh_worker, const RunOptions& options)> run;
};

[[nodiscard]] std::vector<Scene> built_in_scenes();

}  // namespace lockstep::conformance
