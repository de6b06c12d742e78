#pragma once

#include <array>
#include <optional>
#include <vector>

#include "runtime/build/buffers.h"
#include "runtime/build/host_build.h"
#include "runtime/build/orchestration.h"

namespace lockstep {

// Runs orchestrations on the host and touches no device. It keeps its storage between builds, so a
// warm one allocates nothing. Use it from one thread at a time.
class Builder {
 public:
  // The table must outlive the builder.
  explicit Builder(const KernelTable& kernels) : kernels_(kernels) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  // Uses only the arguments' names, directions, dtypes and shapes. The result is valid until the
  // next build. After an error, or an exception from `orchestrate`, the builder is as good as new.
  [[nodiscard]] Result<const HostBuild*> build(const RunArgs& args, const Orchestrate& orchestrate);

 private:
  friend class Orchestration;
  friend class Scope;
  friend class Submitted;

  struct Lanes {
    std::array<KernelId, kLanes> kernels;
    std::uint32_t mask;
  };

  [[nodiscard]] Buffers& buffers() { return buffers_; }
  [[nodiscard]] const KernelTable& kernels() const { return kernels_; }
  [[nodiscard]] const RunArgs& run_args() const { return *run_args_; }
  [[nodiscard]] bool failed() const { return error_.has_value(); }
  // Always false, for `return refuse(...)`.
  bool refuse(Error error);
  Submitted submit(const Lanes& lanes, const TaskArgs& args, std::source_location site);

  // The steps of submit(), in the order in which mistakes are judged. Each returns false after it
  // has refused the task.
  bool check_launch(const Lanes& lanes, const TaskArgs& args);
  bool check_explicit_edges(const TaskArgs& args);
  bool append_tensors(const TaskArgs& args);
  bool check_fit(const Lanes& lanes, const KernelCall& call);
  bool check_aliasing(Aliasing aliasing, std::span<const ArgRecord> args);

  bool refuse_argument(std::size_t arg, const Error& why);
  bool refuse_misfit(const KernelSpec& kernel, const KernelCall& call, const char* misfit);
  std::uint16_t image_kernel(KernelId kernel);
  [[nodiscard]] std::string kernel_names(const Lanes& lanes) const;

  const KernelTable& kernels_;
  const RunArgs* run_args_ = nullptr;
  std::optional<Error> error_;
  HostBuild build_;
  ViewTable layouts_{build_.image.layouts};
  Dependencies dependencies_{build_.image, layouts_};
  Buffers buffers_{build_.image, layouts_, dependencies_};
  // By KernelId: its index in the image, or kNoKernel.
  std::vector<std::uint16_t> image_kernels_;
  std::vector<std::uint32_t> named_producers_;
};

}  // namespace lockstep
