#pragma once

#include "runtime/build/host_elements.h"
#include "runtime/build/lease.h"
#include "runtime/graph/calls.h"

namespace lockstep {

// Runs orchestrations on the host, for one chip, and touches no device. It keeps its storage and
// its Definitions between builds. Use it from one thread at a time.
class Builder {
 public:
  // The table must outlive the builder.
  Builder(const Arch& arch, const KernelTable& kernels) : arch_(arch), kernels_(kernels) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  // Needs the arguments' contents only if the orchestration reads elements. After an error,
  // or an exception from `orchestrate`, the builder can be used again. With a sink, the result is
  // only what that has not made it forget.
  [[nodiscard]] Result<BuildLease> build(const RunArgs& args, const Orchestrate& orchestrate,
                                         const ResidentReader& read_resident = {},
                                         TaskSink* sink = nullptr);

  [[nodiscard]] bool is_building() const { return run_args_ != nullptr; }
  [[nodiscard]] const Arch& arch() const { return arch_; }
  [[nodiscard]] const KernelTable& kernels() const { return kernels_; }
  [[nodiscard]] DefinitionCache& definition_cache() { return graphs_.cache(); }

 private:
  friend class Orchestration;
  friend class Submitter;

  [[nodiscard]] Status record(const Orchestrate& orchestrate, const ResidentReader& read_resident,
                              TaskSink* sink);
  [[nodiscard]] const RunArgs& run_args() const { return *run_args_; }
  [[nodiscard]] HostElements& elements() { return elements_; }
  [[nodiscard]] GraphCalls& graphs() { return graphs_; }

  const Arch& arch_;
  const KernelTable& kernels_;
  // Null between builds.
  const RunArgs* run_args_ = nullptr;
  std::shared_ptr<BuildStorage> storage_ = std::make_shared<BuildStorage>();
  // The build in progress.
  HostBuild build_;
  Recorder recorder_{arch_, kernels_, build_.image, build_.labels, Level::kTask};
  HostElements elements_{recorder_};
  GraphCalls graphs_{*this, build_};
};

}  // namespace lockstep
