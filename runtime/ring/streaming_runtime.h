#pragma once

#include <memory>
#include <optional>

#include "runtime/build/builder.h"
#include "runtime/device/device.h"

namespace lockstep {

// Runs orchestrations on a device, beside their tasks. It keeps its memory between runs. Use it
// from one thread at a time.
class StreamingRuntime {
 public:
  // Puts the run's tensors, which the image describes, on the device, and says where.
  using Stage = std::function<Result<std::span<const Region>>(const Image&)>;

  struct Outcome {
    Result<RunReport> report;
    // The whole graph, if the run was traced and not refused.
    std::optional<BuildLease> build;
    RingUse rings;
    // Whether it failed on the device, and not by a refusal.
    bool was_launched = false;
  };

  // Both must outlive it.
  StreamingRuntime(Device& device, Builder& builder);
  StreamingRuntime(const StreamingRuntime&) = delete;
  StreamingRuntime& operator=(const StreamingRuntime&) = delete;
  ~StreamingRuntime();

  // The device is quiet and usable when this returns, or lets an exception from `orchestrate` pass.
  [[nodiscard]] Outcome run(const RunArgs& args, const Orchestrate& orchestrate,
                            const RunOptions& options, const Stage& stage);
  // Of the last run that started, if it was traced.
  [[nodiscard]] const std::vector<ScopeEvent>& scope_events() const;
  // Between runs.
  void release_memory();

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace lockstep
