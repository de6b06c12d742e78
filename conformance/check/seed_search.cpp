#include "conformance/check/seed_search.h"

#include <algorithm>
#include <set>

namespace lockstep::conformance {
namespace {

struct Tried {
  std::uint64_t seed;
  // Empty if the run failed.
  std::optional<std::uint64_t> results;
  // By pair. Empty where a predicate or a failure kept one of the two from running.
  std::vector<std::optional<bool>> overtook;
};

Tried try_seed(Subject& subject, const FlatGraph& graph, std::span<const Overtaking> pairs,
               std::uint64_t seed) {
  // When each task's first and last blocks ran, counting from 1.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> turns(graph.tasks().size());
  std::uint64_t turn = 0;
  const KernelWrapper& own = subject.options().run.kernel_wrapper;
  const Status status = subject.run(
      seed, [&](std::uint32_t number, const KernelSpec& kernel, const KernelContext& context) {
        if (const std::uint32_t task = graph.task_numbered(number); task < turns.size()) {
          turns[task].second = ++turn;
          if (turns[task].first == 0) turns[task].first = turn;
        }
        own ? own(number, kernel, context) : kernel.function(context);
      });
  Tried tried{seed, status ? std::optional(subject.results_checksum()) : std::nullopt};
  for (const Overtaking& pair : pairs) {
    const std::uint64_t ended = turns[pair.earlier].second;
    const std::uint64_t started = turns[pair.later].first;
    tried.overtook.push_back(ended != 0 && started != 0 ? std::optional(started < ended)
                                                        : std::nullopt);
  }
  return tried;
}

void choose(std::span<const Tried> runs, std::size_t index, Overtaking& pair) {
  std::set<std::optional<std::uint64_t>> in_order;
  for (const Tried& run : runs) {
    if (run.overtook[index] == false) in_order.insert(run.results);
  }
  pair.seed.reset();
  pair.changes_results = false;
  for (const Tried& run : runs) {
    if (run.overtook[index] != true) continue;
    pair.changes_results = !in_order.empty() && !in_order.contains(run.results);
    if (pair.changes_results || !pair.seed) pair.seed = run.seed;
    if (pair.changes_results) return;
  }
}

}  // namespace

void search_for_seeds(Subject& subject, const FlatGraph& graph, std::span<Overtaking> pairs) {
  constexpr std::uint64_t kMostTasksRun = 400'000;
  constexpr std::uint64_t kMostElementsRun = std::uint64_t{1} << 30;
  constexpr std::uint64_t kFewestSeeds = 4;
  std::uint64_t elements = 1;
  for (const FlatTensor& tensor : graph.tensors()) elements += tensor.declared_elements;
  const std::uint64_t affordable =
      std::min(kMostTasksRun / (graph.tasks().size() + 1), kMostElementsRun / elements);
  const std::uint64_t most =
      std::min<std::uint64_t>(subject.options().seeds, std::max(kFewestSeeds, affordable));
  std::vector<Tried> runs;
  while (runs.size() < most && !std::ranges::all_of(pairs, &Overtaking::changes_results)) {
    runs.push_back(try_seed(subject, graph, pairs, subject.first_seed() + runs.size()));
    for (std::size_t index = 0; index < pairs.size(); ++index) choose(runs, index, pairs[index]);
  }
}

}  // namespace lockstep::conformance
