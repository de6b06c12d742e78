#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/build/host_build.h"
#include "runtime/graph/boundary.h"
#include "runtime/graph/cache.h"
#include "runtime/graph/definition.h"

namespace lockstep {

// The host's side of Graph Execution: it turns each graph call of a build into one task, recording
// the body only if no cached Definition fits.
//
// A call is judged from its Definition's summary, which says only whether it is sound. If it is
// not, the body is run once more as ordinary tasks, so that the refusal is exactly the inlined one.
class GraphCalls {
 public:
  struct Call {
    const GraphIdentity& identity;
    const std::function<void(GraphBody&)>& body;
    const TaskArgs& args;
    std::source_location site;
  };

  // Both must outlive it.
  GraphCalls(Builder& builder, HostBuild& build);
  GraphCalls(const GraphCalls&) = delete;
  GraphCalls& operator=(const GraphCalls&) = delete;
  ~GraphCalls();

  void begin(std::uint64_t callable_hash, bool assumes_written);
  Submitted submit(Recorder& caller, const Call& call);
  // Completes the build's image with the calls' heaps and Definitions.
  [[nodiscard]] Status finish(Recorder& top);

  [[nodiscard]] DefinitionCache& cache() { return cache_; }

 private:
  using DefinitionPtr = std::shared_ptr<const Definition>;
  // Storage for the call in progress at one depth.
  struct Nest;
  // A stretch for which a Definition's boundary events have been judged. They need not be again,
  // since elements never become unwritten.
  struct Judged {
    BuildId build;
    DefinitionId definition;
    std::uint32_t buffer_serial;
    std::uint32_t stretch;
    std::uint32_t start;

    friend bool operator==(const Judged&, const Judged&) = default;
  };

  Status check_call(const Call& call);
  Result<DefinitionPtr> find_or_record(Nest& nest, const Call& call);
  Result<DefinitionPtr> record(Nest& nest, const Call& call);
  Status apply(Recorder& caller, Nest& nest, const Definition& definition, const TaskArgs& args);
  bool replay_boundary_events(Recorder& caller, const Boundary& boundary,
                              const Definition& definition);
  void refuse_as_inlined(Recorder& caller, const Boundary& boundary, const Call& call,
                         Error otherwise);

  Builder& builder_;
  HostBuild& build_;
  DefinitionCache cache_;
  std::uint64_t callable_hash_ = 0;
  bool assumes_written_ = false;
  std::uint32_t depth_ = 0;
  // Set once a limit is broken that inlining would only break again, more slowly.
  bool past_a_limit_ = false;
  std::vector<std::unique_ptr<Nest>> nests_;
  // Of this build: the body that each key names.
  std::map<std::string, std::uint64_t, std::less<>> bodies_;
  // By buffer of the caller.
  std::vector<Judged> judged_;
};

}  // namespace lockstep
