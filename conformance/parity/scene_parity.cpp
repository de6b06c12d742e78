#include "conformance/parity/scene_parity.h"

#include <fmt/core.h>

#include <algorithm>

#include "props/oracles/complaint.h"
#include "runtime/build/host_build.h"
#include "runtime/packet/packet.h"

namespace lockstep::conformance {
namespace {

struct Observation {
  SceneResult result;
  // Holds the edges too. Empty if the scene was refused.
  Packet packet;
};

Observation observe(const Scene& scene, const props::RunSetup& setup) {
  Worker worker(*setup.arch);
  Result<SceneResult> result = scene.run(worker, setup.options);
  if (!result) {
    return {
        {.verdict = std::unexpected(result.error()), .mismatches = {to_string(result.error())}}};
  }
  Observation seen{std::move(*result)};
  if (const HostBuild* build = worker.last_build()) seen.packet.serialize(build->image.view());
  return seen;
}

props::Complaint unmet_expectations(const SceneResult& result) {
  props::Complaint all;
  for (const std::string& line : result.mismatches) all = all ? *all + "; " + line : line;
  return all;
}

props::Complaint difference(const Observation& first, const Observation& other) {
  if (other.result.verdict != first.result.verdict) {
    const auto text = [](const Result<std::uint32_t>& verdict) {
      return verdict ? fmt::format("a count of {}", *verdict) : to_string(verdict.error());
    };
    return fmt::format("it gave {}; the first run gave {}", text(other.result.verdict),
                       text(first.result.verdict));
  }
  if (!std::ranges::equal(other.packet.bytes(), first.packet.bytes())) {
    return "its packet differs from the first run's";
  }
  if (other.result.tensors.size() != first.result.tensors.size()) {
    return "it returned another number of tensors than the first run";
  }
  const auto [ours, theirs] = std::ranges::mismatch(other.result.tensors, first.result.tensors);
  if (ours == other.result.tensors.end()) return std::nullopt;
  return fmt::format("byte {} of {} differs from the first run's",
                     std::ranges::mismatch(ours->bytes, theirs->bytes).in1 - ours->bytes.begin(),
                     in_quotes(ours->name));
}

}  // namespace

SceneParity examine_scene(const Scene& scene, std::span<const props::RunSetup> setups) {
  SceneParity parity;
  std::optional<Observation> first;
  for (const props::RunSetup& setup : setups) {
    Observation seen = observe(scene, setup);
    if (seen.result.verdict) ++parity.schedules;
    if (const props::Complaint unmet = unmet_expectations(seen.result)) {
      parity.mismatch = {props::Claim::kSequentialMeaning, to_flags(setup), *unmet};
    } else if (!first) {
      parity.completed = seen.result.verdict;
      first = std::move(seen);
    } else if (const props::Complaint differs = difference(*first, seen)) {
      parity.mismatch = {props::Claim::kParity, to_flags(setup), *differs};
    }
    if (parity.mismatch) break;
  }
  return parity;
}

}  // namespace lockstep::conformance
