#include "conformance/parity/scene_parity.h"

#include <fmt/core.h>

#include <algorithm>

#include "props/oracles/complaint.h"
#include "props/oracles/differences.h"
#include "runtime/base/checksum.h"
#include "runtime/build/host_build.h"
#include "runtime/packet/packet.h"

namespace lockstep::conformance {
namespace {

struct Observation {
  const Arch* arch;
  Runtime runtime;
  SceneResult result;
  // Holds the edges too. Empty unless the scene was built on the host.
  Packet packet;
  // Of the tasks, arguments and edges. Empty if it was refused, or streamed with no trace.
  std::optional<std::array<std::uint64_t, 3>> graph;
};

Observation observe(const Scene& scene, const props::RunSetup& setup) {
  Worker worker(*setup.arch);
  Result<SceneResult> result = scene.run(worker, setup.options, SceneMode::kProgram);
  if (!result) {
    return {
        setup.arch,
        setup.options.runtime,
        {.verdict = std::unexpected(result.error()), .mismatches = {to_string(result.error())}}};
  }
  Observation seen{setup.arch, setup.options.runtime, std::move(*result)};
  const HostBuild* build = worker.last_build();
  if (build == nullptr || !seen.result.verdict) return seen;
  const Image image = build->image.view();
  if (seen.runtime == Runtime::kHostBuilt) seen.packet.serialize(image);
  seen.graph = {checksum(std::as_bytes(image.tasks)), checksum(std::as_bytes(image.args)),
                checksum(std::as_bytes(image.edges))};
  return seen;
}

props::Complaint unmet_expectations(const SceneResult& result) {
  props::Complaint all;
  for (const std::string& line : result.mismatches) all = all ? *all + "; " + line : line;
  return all;
}

// A scene is excused only by a row of the one table, like a program.
bool may_differ_between_chips(Variation variation) {
  const auto rows = props::allowed_differences();
  return variation == Variation::kCoreCounts &&
         std::ranges::find(rows, "core-count-query", &props::AllowedDifference::name) != rows.end();
}

// Whatever `allowed` excuses is left to the scene's own expectation.
props::Complaint difference(const Observation& first, const Observation& other, Variation allowed) {
  const bool same_runtime = other.runtime == first.runtime;
  if (!same_runtime && allowed == Variation::kHostElements) return std::nullopt;
  if (other.result.verdict != first.result.verdict) {
    const auto text = [](const Result<std::uint32_t>& verdict) {
      return verdict ? fmt::format("a count of {}", *verdict) : to_string(verdict.error());
    };
    return fmt::format("it gave {}; the first run gave {}", text(other.result.verdict),
                       text(first.result.verdict));
  }
  if (other.arch != first.arch && may_differ_between_chips(allowed)) return std::nullopt;
  if (same_runtime && !std::ranges::equal(other.packet.bytes(), first.packet.bytes())) {
    return "its packet differs from the first run's";
  }
  if (other.graph && first.graph && other.graph != first.graph)
    return "its tasks or edges differ from the first run's";
  if (same_runtime && other.result.rings.needed != first.result.rings.needed)
    return "it needs other rings than the first run";
  if (other.result.tensors.size() != first.result.tensors.size()) {
    return "it returned another number of tensors than the first run";
  }
  if (allowed == Variation::kUnorderedSums) return std::nullopt;
  const auto [ours, theirs] = std::ranges::mismatch(other.result.tensors, first.result.tensors);
  if (ours == other.result.tensors.end()) return std::nullopt;
  return fmt::format("byte {} of {} differs from the first run's",
                     std::ranges::mismatch(ours->bytes, theirs->bytes).in1 - ours->bytes.begin(),
                     in_quotes(ours->name));
}

class Comparison {
 public:
  Comparison(const Scene& scene, const SceneRuntimes& runtimes)
      : scene_(scene), runtimes_(runtimes) {}

  // False after a mismatch.
  bool add(props::RunSetup setup, Runtime runtime) {
    if (runtimes_.only.value_or(runtime) != runtime) return true;
    setup.options.runtime = runtime;
    const Observation* twin = first_of(setup.arch, runtime);
    if (runtime == Runtime::kStreaming) {
      setup.options.trace = twin == nullptr;
      if (twin != nullptr)
        setup.options.rings =
            at_least(runtimes_.rings.value_or(each_ring({1, 1, 2})), twin->result.rings.needed);
    }
    Observation seen = observe(scene_, setup);
    if (seen.result.verdict) ++parity.schedules;
    if (firsts_.empty() || !parity.completed) parity.completed = seen.result.verdict;
    if (const props::Complaint unmet = unmet_expectations(seen.result)) {
      parity.mismatch = {props::Claim::kSequentialMeaning, to_flags(setup), *unmet};
    } else if (const props::Complaint differs = twin != nullptr
                                                    ? difference(*twin, seen, scene_.variation)
                                                    : difference_from_firsts(seen)) {
      parity.mismatch = {props::Claim::kParity, to_flags(setup), *differs};
    }
    if (twin == nullptr) firsts_.push_back(std::move(seen));
    return !parity.mismatch;
  }

  SceneParity parity;

 private:
  [[nodiscard]] const Observation* first_of(const Arch* arch, Runtime runtime) const {
    const auto found = std::ranges::find_if(firsts_, [&](const Observation& first) {
      return first.arch == arch && first.runtime == runtime;
    });
    return found == firsts_.end() ? nullptr : &*found;
  }

  [[nodiscard]] props::Complaint difference_from_firsts(const Observation& seen) const {
    for (const Observation& first : firsts_) {
      if (props::Complaint differs = difference(first, seen, scene_.variation)) return differs;
    }
    return std::nullopt;
  }

  const Scene& scene_;
  const SceneRuntimes& runtimes_;
  // Of each chip and runtime. They answer to each other, and later runs to their own.
  std::vector<Observation> firsts_;
};

}  // namespace

SceneParity examine_scene(const Scene& scene, std::span<const props::RunSetup> setups,
                          const SceneRuntimes& runtimes) {
  Comparison comparison(scene, runtimes);
  for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
    for (const props::RunSetup& setup : setups) {
      if (!comparison.add(setup, runtime)) return comparison.parity;
    }
  }
  return comparison.parity;
}

}  // namespace lockstep::conformance
