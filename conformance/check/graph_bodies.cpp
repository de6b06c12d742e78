#include "conformance/check/graph_bodies.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::conformance {
namespace {

constexpr const char* kRemedy =
    "pass whatever the body's tasks depend on as a construction parameter, or as a boundary scalar "
    "if it only reaches kernels";

std::vector<std::uint32_t> submitted_in(const FlatFrame& frame) {
  std::vector<std::uint32_t> tasks;
  for (std::uint32_t index = 0; index < frame.image->tasks.size(); ++index) {
    if (frame.image->tasks[index].kind != TaskKind::kJoin)
      tasks.push_back(frame.first_task + index);
  }
  return tasks;
}

// One task, as it was replayed or as it is recorded afresh.
struct Side {
  const FlatGraph& graph;
  std::uint32_t task;

  [[nodiscard]] const Image& image() const { return *graph.frame_of(task).image; }
  [[nodiscard]] const TaskRecord& record() const { return *graph.task(task).record; }
  [[nodiscard]] std::string work() const {
    std::array<std::string_view, kLanes> names;
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) names[lane] = graph.kernel_name(task, lane);
    const std::string text = describe_work(record().kind, names);
    return text.empty() ? "no kernel" : text;
  }
};

// Empty if all but their edges and their callees' nodes agree.
std::string difference(const Side& old, const Side& fresh) {
  const std::uint32_t node = old.graph.task(old.task).number;
  if (old.work() != fresh.work())
    return fmt::format("node {} is {} in place of {}", node, fresh.work(), old.work());
  const auto text_of = [](const ScalarRecord& scalar) {
    return scalar.from_boundary != 0 ? fmt::format("the call's scalar {}", scalar.bits)
                                     : to_string(scalar.value());
  };
  const std::span old_scalars = old.image().scalars_of(old.record());
  const std::span fresh_scalars = fresh.image().scalars_of(fresh.record());
  for (std::size_t at = 0; at < std::min(old_scalars.size(), fresh_scalars.size()); ++at) {
    if (text_of(old_scalars[at]) == text_of(fresh_scalars[at])) continue;
    return fmt::format("scalar {} of node {} is {} in place of {}", at, node,
                       text_of(fresh_scalars[at]), text_of(old_scalars[at]));
  }
  const bool same_arguments =
      std::ranges::equal(old.image().args_of(old.record()), fresh.image().args_of(fresh.record()),
                         [&](const ArgRecord& left, const ArgRecord& right) {
                           return left.buffer == right.buffer && left.offset == right.offset &&
                                  left.access() == right.access() &&
                                  old.image().layouts[left.layout()].layout ==
                                      fresh.image().layouts[right.layout()].layout;
                         });
  if (!same_arguments || old_scalars.size() != fresh_scalars.size())
    return fmt::format("node {} has other arguments", node);
  if (old.record().blocks != fresh.record().blocks)
    return fmt::format("node {} has another number of blocks", node);
  return "";
}

class BodyComparer {
 public:
  BodyComparer(const FlatGraph& old, const FlatGraph& fresh, Findings& findings)
      : old_(old), fresh_(fresh), findings_(findings) {}

  // Whether it reported anything.
  bool compare_calls(const FlatFrame& old, const FlatFrame& fresh) {
    const std::vector<std::uint32_t> left = submitted_in(old);
    const std::vector<std::uint32_t> right = submitted_in(fresh);
    bool reported = false;
    for (std::size_t at = 0; at < std::min(left.size(), right.size()); ++at) {
      const std::uint32_t one = old_.task(left[at]).callee;
      const std::uint32_t other = fresh_.task(right[at]).callee;
      // An orchestration that changes from run to run cannot be compared any further.
      if (old.call == kNoIndex && !difference({old_, left[at]}, {fresh_, right[at]}).empty() &&
          (one == kNoIndex || other == kNoIndex)) {
        break;
      }
      if (one != kNoIndex && other != kNoIndex)
        reported |= compare_bodies(old_.frames()[one], fresh_.frames()[other]);
    }
    return reported;
  }

 private:
  bool compare_bodies(const FlatFrame& old, const FlatFrame& fresh) {
    const std::uint32_t first_call = first_calls_.emplace(old.definition, old.call).first->second;
    if (old.definition->id() == fresh.definition->id()) return false;
    const std::vector<std::uint32_t> left = submitted_in(old);
    const std::vector<std::uint32_t> right = submitted_in(fresh);
    std::string what;
    for (std::size_t at = 0; at < std::min(left.size(), right.size()) && what.empty(); ++at)
      what = difference({old_, left[at]}, {fresh_, right[at]});
    if (what.empty() && left.size() != right.size())
      what = fmt::format("it has {} nodes in place of {}", right.size(), left.size());
    // The innermost body that differs is the cause.
    if (what.empty() && compare_calls(old, fresh)) return true;
    if (what.empty()) what = "its edges, predicates or temporaries differ";

    findings_.add(
        std::string(codes::kUnstableGraph).append(key_of(*old.definition)), {{old.call}}, [&] {
          Finding finding{.code = std::string(codes::kUnstableGraph),
                          .message = fmt::format("{} replays a Definition that its body no longer "
                                                 "gives: recorded again, {}",
                                                 findings_.title(old.call), what),
                          .remedy = kRemedy};
          if (first_call != old.call)
            finding.accesses.push_back(findings_.access("recorded", {first_call}));
          finding.accesses.push_back(findings_.access("replayed", {old.call}));
          return finding;
        });
    return true;
  }

  const FlatGraph& old_;
  const FlatGraph& fresh_;
  Findings& findings_;
  std::map<const Definition*, std::uint32_t> first_calls_;
};

}  // namespace

void report_unstable_graphs(Subject& subject, const FlatGraph& graph, Findings& findings) {
  if (graph.build().hits == 0) return;
  const Result<std::shared_ptr<const HostBuild>> fresh =
      subject.build_elsewhere(subject.worker().arch(), /*caches=*/false);
  if (fresh) {
    const FlatGraph recorded(**fresh);
    BodyComparer(graph, recorded, findings).compare_calls(graph.frames()[0], recorded.frames()[0]);
    return;
  }
  // A failure that the cache has no part in is reported elsewhere.
  if (!subject.build_elsewhere(subject.worker().arch(), /*caches=*/true)) return;
  findings.add(codes::kUnstableGraph, {}, [&] {
    Finding finding = Finding::of(fresh.error());
    for (FindingAccess& access : finding.accesses) findings.place(access);
    finding.code = codes::kUnstableGraph;
    finding.message =
        "the program is refused when each call records its body again: " + finding.message;
    finding.remedy = kRemedy;
    return finding;
  });
}

}  // namespace lockstep::conformance
