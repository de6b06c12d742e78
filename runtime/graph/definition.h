#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/build/recorder.h"
#include "runtime/packet/image_bytes.h"

namespace lockstep {

inline constexpr std::uint32_t kMaxGraphDepth = 64;
// Over all the calls of a run, at every depth.
inline constexpr std::uint64_t kMaxGraphNodes = std::uint64_t{1} << 26;

// A recorded graph body. It never changes, so builds and the cache share it.
struct Definition {
  // Takes what the recorder of a body holds. `parameter_buffers` gives each boundary tensor's
  // buffer.
  [[nodiscard]] static Result<std::shared_ptr<const Definition>> compact(
      Recorder& recorder, const TaskLabels& labels, std::string_view name,
      std::span<const std::uint8_t> parameter_buffers, std::uint32_t scalar_count);

  // Whether each kernel accepts what it would be passed of these boundary scalars.
  [[nodiscard]] bool accepts(std::span<const ScalarRecord> scalars) const;
  [[nodiscard]] DefinitionId id() const { return view.header->id; }
  // Roughly, on the host.
  [[nodiscard]] std::size_t memory_bytes() const;

  // All that goes to the device, and a view of it.
  std::vector<std::uint64_t> words;
  DefinitionView view;

  TaskLabels labels;
  // By kernel record and by call record.
  std::vector<const KernelSpec*> kernels;
  std::vector<std::shared_ptr<const Definition>> callees;
  // Per boundary tensor, what the nodes do through it.
  std::vector<std::optional<Access>> accesses;
  // See Buffers::boundary_events().
  std::vector<ArgRecord> boundary_events;
  // The nodes that accepts() must look at.
  std::vector<std::uint32_t> scalar_dependent_nodes;
  // With those of its calls.
  std::uint64_t nodes = 0;
  // 1 if it calls no graph.
  std::uint32_t depth = 1;
};

using DefinitionSet = std::map<DefinitionId, std::shared_ptr<const Definition>>;

// Adds the Definition and all that it calls to `known`, and visits each that is new, callees first.
[[nodiscard]] Status visit_new_definitions(const std::shared_ptr<const Definition>& definition,
                                           DefinitionSet& known,
                                           const std::function<Status(const Definition&)>& visit);

}  // namespace lockstep
