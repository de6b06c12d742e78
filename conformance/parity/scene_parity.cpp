#include "conformance/parity/scene_parity.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "props/oracles/complaint.h"
#include "props/oracles/differences.h"
#include "runtime/build/host_build.h"
#include "runtime/packet/packet.h"

namespace lockstep::conformance {
namespace {

struct Observation {
  const Arch* arch;
  SceneResult result;
  // Holds the edges too. Empty if the scene was refused.
  Packet packet;
};

Observation observe(const Scene& scene, const props::RunSetup& setup) {
  Worker worker(*setup.arch);
  Result<SceneResult> result = scene.run(worker, setup.options, SceneMode::kProgram);
  if (!result) {
    return {
        setup.arch,
        {.verdict = std::unexpected(result.error()), .mismatches = {to_string(result.error())}}};
  }
  Observation seen{setup.arch, std::move(*result)};
  if (const HostBuild* build = worker.last_build()) seen.packet.serialize(build->image.view());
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
  if (other.result.verdict != first.result.verdict) {
    const auto text = [](const Result<std::uint32_t>& verdict) {
      return verdict ? fmt::format("a count of {}", *verdict) : to_string(verdict.error());
    };
    return fmt::format("it gave {}; the first run gave {}", text(other.result.verdict),
                       text(first.result.verdict));
  }
  if (other.arch != first.arch && may_differ_between_chips(allowed)) return std::nullopt;
  if (!std::ranges::equal(other.packet.bytes(), first.packet.bytes())) {
    return "its packet differs from the first run's";
  }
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

}  // namespace

SceneParity examine_scene(const Scene& scene, std::span<const props::RunSetup> setups) {
  SceneParity parity;
  std::map<const Arch*, Observation> first_on;
  for (const props::RunSetup& setup : setups) {
    Observation seen = observe(scene, setup);
    if (seen.result.verdict) ++parity.schedules;
    if (const props::Complaint unmet = unmet_expectations(seen.result)) {
      parity.mismatch = {props::Claim::kSequentialMeaning, to_flags(setup), *unmet};
    } else if (first_on.empty()) {
      parity.completed = seen.result.verdict;
    } else {
      // A chip's first run answers to the first of all, and its later runs to its first.
      const Arch* baseline = first_on.contains(setup.arch) ? setup.arch : setups.front().arch;
      if (const auto differs = difference(first_on.at(baseline), seen, scene.variation)) {
        parity.mismatch = {props::Claim::kParity, to_flags(setup), *differs};
      }
    }
    if (parity.mismatch) break;
    first_on.try_emplace(setup.arch, std::move(seen));
  }
  return parity;
}

}  // namespace lockstep::conformance
