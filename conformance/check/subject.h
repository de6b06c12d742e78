#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "conformance/check/check.h"
#include "conformance/check/watch.h"

namespace lockstep::conformance {

// The program under check, with tensors of its own: resident ones become host copies, and results
// go to its own memory. All that it is given must outlive it.
class Subject {
 public:
  Subject(Worker& worker, const Orchestrate& orchestrate, const CheckOptions& options)
      : worker_(worker), orchestrate_(orchestrate), options_(options) {}

  // Refuses what a run would refuse of the arguments as they were given.
  [[nodiscard]] Status copy_arguments(const RunArgs& given);

  [[nodiscard]] Worker& worker() const { return worker_; }
  [[nodiscard]] const CheckOptions& options() const { return options_; }
  [[nodiscard]] bool is_streamed() const { return options_.run.runtime == Runtime::kStreaming; }
  [[nodiscard]] std::uint64_t first_seed() const { return options_.run.seed.value_or(1); }

  // Null if there is none. A host-built program is built once, and every run uses that build.
  [[nodiscard]] Result<std::shared_ptr<const HostBuild>> build();
  // The graph of the latest streamed run; null if that was refused or cut short.
  [[nodiscard]] std::shared_ptr<const HostBuild> streamed_graph() const;
  // On a new worker of that chip, with the same kernels, and with or without a Definition cache.
  [[nodiscard]] Result<std::shared_ptr<const HostBuild>> build_elsewhere(const Arch& arch,
                                                                         bool caches);

  // With the poison that `lockstep run` gives that seed.
  [[nodiscard]] Status run(std::uint64_t seed, KernelWrapper wrapper);
  // Under the first seed.
  [[nodiscard]] std::pair<Status, Observations> watch(const FlatGraph* graph,
                                                      const Questions& questions);
  // Of the results of the latest successful run.
  [[nodiscard]] std::uint64_t results_checksum() const;

 private:
  [[nodiscard]] RunOptions run_options(std::uint64_t seed) const;

  Worker& worker_;
  const Orchestrate& orchestrate_;
  const CheckOptions& options_;
  std::vector<std::vector<std::byte>> memory_;
  RunArgs args_;
  std::shared_ptr<BuildLease> lease_;
};

}  // namespace lockstep::conformance
