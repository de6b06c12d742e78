#include "props/generate/submission.h"

#include <algorithm>

#include "arch/arch.h"
#include "props/generate/operands.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

// Each side of the cluster, vector-core and core counts of the chips, and of a 64-bit mask.
constexpr std::array kEdgeWidths{23U, 24U, 25U, 32U, 33U, 35U, 36U,  37U,  47U, 48U,
                                 49U, 64U, 65U, 71U, 72U, 73U, 107U, 108U, 109U};

std::uint32_t fewest_clusters() {
  return std::ranges::min(architectures(), {}, &Arch::clusters)->clusters;
}

// Every view and value becomes a parameter, so that the one graph meets all shapes and dtypes.
GraphCall as_call(Library& library, KernelTask task) {
  GraphCall call{{.no_dep = std::exchange(task.no_dep, {})}};
  Body graph;
  Step& node = graph.root.steps.emplace_back(std::move(task));
  for_each_value(node, [&](Value& value) {
    graph.scalars.push_back('k' + std::to_string(call.scalars.size()));
    call.scalars.push_back(std::exchange(value, static_cast<ScalarIndex>(call.scalars.size())));
  });
  for_each_view(node, [&](View& view) {
    graph.params.push_back('p' + std::to_string(call.args.size()));
    call.args.push_back(std::exchange(view, {static_cast<TensorIndex>(call.args.size())}));
  });
  call.graph = library.add(std::move(graph));
  return call;
}

}  // namespace

std::uint32_t some_wide_count(Choices& choices) {
  return choices.percent(50) ? choices.between(36, 160) : choices.pick(kEdgeWidths);
}

void spread(const Draft& draft, KernelTask& task) {
  Choices& choices = draft.choices();
  if (draft.sometimes(Feature::kSecondLane, 15)) {
    std::swap(task.kernel_on(Lane::kAiv0), task.kernel_on(Lane::kAiv1));
  }
  if (!draft.sometimes(Feature::kBlocks, 15)) return;
  task.blocks =
      std::int64_t{choices.percent(20) ? some_wide_count(choices) : choices.between(2, 8)};
  if (draft.sometimes(Feature::kQueries, 30)) task.blocks = static_cast<Query>(choices.below(2));
}

void start_together(const Draft& draft, KernelTask& task) {
  Choices& choices = draft.choices();
  const auto most = static_cast<std::uint32_t>(answer(places_for(task), fewest_clusters()));
  const std::array widths{choices.between(2, 5), 3U, choices.between(2, most), most};
  task.blocks = std::int64_t{std::min(choices.pick(widths), most)};
  if (draft.sometimes(Feature::kQueries, 30)) task.blocks = places_for(task);
  task.sync_start = true;
}

void submit_kernel(Draft& draft, KernelTask task, const Argument* target) {
  if (draft.sometimes(Feature::kSyncStart, task.blocks == Blocks(1) ? 2 : 35)) {
    const std::uint32_t clusters = fewest_clusters();
    task.sync_start = block_count(task.blocks, clusters) <= answer(places_for(task), clusters);
  }
  // Scalars of these kernels are otherwise never a graph's, nor their accesses a parameter's.
  const Kernel kernel = signature_of(task)->kernel;
  const bool is_rare_in_graphs =
      kernel == Kernel::kStamp || kernel == Kernel::kAwait || kernel == Kernel::kReduceAdd;
  if (draft.sometimes(Feature::kGraphs, is_rare_in_graphs ? 19 : 3)) {
    draft.submit(as_call(draft.library(), std::move(task)), target);
  } else {
    draft.submit(std::move(task), target);
  }
}

void submit_writer(Draft& draft, KernelTask task, const Argument& target) {
  if (draft.sometimes(Feature::kPredicates, draft.call_depth() == 0 ? 7 : 15) &&
      draft.can_read(target)) {
    task.predicate = some_predicate(draft);
  }
  submit_kernel(draft, std::move(task), &target);
}

}  // namespace lockstep::props
