#include "runtime/pto/observations.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/packet/image.h"
#include "runtime/pto/notes.h"

namespace lockstep::pto {
namespace {

// The reference keeps 16 Definitions, and runs further graphs as ordinary tasks.
constexpr std::size_t kMostGraphsCompared = 256;
constexpr std::size_t kMostContraries = 8;
constexpr std::size_t kMostContraryBuffers = 4096;

}  // namespace

void Observations::remark(Remark found) {
  const bool is_known = std::ranges::any_of(remarks, [&](const Remark& other) {
    return other.kind == found.kind && other.site.line() == found.site.line() &&
           other.site.file_name() == found.site.file_name();
  });
  if (!is_known) remarks.push_back(std::move(found));
}

void Observations::note_contrary(std::uint64_t bits, std::uint64_t buffer) {
  auto contrary = std::ranges::find(contraries, bits, &Contrary::bits);
  if (contrary == contraries.end()) {
    if (contraries.size() == kMostContraries) return;
    contrary = contraries.insert(contrary, {bits});
  }
  std::vector<std::uint64_t>& tested = contrary->buffers;
  const auto place = std::ranges::lower_bound(tested, buffer);
  if (tested.size() < kMostContraryBuffers && (place == tested.end() || *place != buffer)) {
    tested.insert(place, buffer);
  }
}

void Observations::note_call(std::uint64_t key, std::uint32_t task, const Tape& tape,
                             const std::string* undeclared) {
  const auto call = [&] {
    return fmt::format("task {} (graph, {})", task, site_text(tape.site()));
  };
  if (undeclared != nullptr) {
    remark({Remark::Kind::kUndeclaredBoundary,
            fmt::format("the body of {} uses {} beyond what the call's tensors and tags declare. "
                        "The reference orders a call by those alone",
                        call(), in_quotes(*undeclared)),
            "pass all that the body uses to the call, with add_inout where the body writes",
            tape.site()});
  }
  const std::span<const NodeDigest> nodes = tape.digests();
  const auto known = first_calls_.find({key, tape.boundary_digest()});
  if (known == first_calls_.end()) {
    if (first_calls_.size() == kMostGraphsCompared) return;
    first_calls_[{key, tape.boundary_digest()}] = {task, {nodes.begin(), nodes.end()}};
    return;
  }
  const FirstCall& first = known->second;
  if (!std::ranges::equal(nodes, first.nodes, {}, &NodeDigest::structure, &NodeDigest::structure)) {
    remark({Remark::Kind::kChangingBody,
            fmt::format("{} submits other nodes than task {} did under the same key. The reference "
                        "runs the body once, and would replay task {}'s",
                        call(), first.task, first.task),
            "pass what shapes the graph as a configuration value, and give each body its own key",
            tape.site()});
    return;
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].constants == first.nodes[node].constants) continue;
    remark({Remark::Kind::kFrozenScalar,
            fmt::format("node {} ({}) of {} is given a scalar that the body derives, and that was "
                        "different in task {}. The reference would freeze it at the first call's "
                        "value",
                        node, site_text(nodes[node].site), call(), first.task),
            "compute it before the call, and hand args.scalar(i) straight to add_scalar",
            nodes[node].site});
  }
}

}  // namespace lockstep::pto
