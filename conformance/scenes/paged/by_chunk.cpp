#include <algorithm>

#include "conformance/scenes/paged/kernels.h"
#include "conformance/scenes/paged/scenes.h"

namespace lockstep::conformance::paged {
namespace {

constexpr std::uint32_t kChunkSequences = 16;

enum class Cache : std::uint8_t { kKeys, kValues };

// Inputs: the left operand, which for keys is the whole query; the whole cache; the page table.
// Output: each sequence's rows times its page. Scalars: the chunk's first sequence, the page.
template <Cache kCache>
void page_product_kernel(const KernelContext& task) {
  constexpr bool kTransposes = kCache == Cache::kKeys;
  const auto cache = task.input<BFloat16>(1);
  const auto product = task.output<float>(3).readable();
  const auto first = task.scalar<std::size_t>(0);
  const std::size_t heads = product.size(0) / kChunkSequences;
  const std::size_t tokens = cache.size(1);
  const std::size_t width = cache.size(3);
  const std::size_t inner = kTransposes ? width : tokens;
  const std::size_t columns = product.size(1);
  const BFloat16* left = task.input<BFloat16>(0).data() + (kTransposes ? first * heads * inner : 0);
  float* sums = product.data();
  std::vector<float> page(tokens * width);
  for (std::size_t sequence = first; sequence < first + kChunkSequences; ++sequence) {
    const BFloat16* stored =
        &cache(task.input<std::int32_t>(2)(sequence, task.scalar<std::size_t>(1)), 0, 0, 0);
    for (std::size_t token = 0; token < tokens; ++token) {
      for (std::size_t at = 0; at < width; ++at)
        page[kTransposes ? at * tokens + token : token * width + at] = (stored++)->to_float();
    }
    for (std::size_t head = 0; head < heads; ++head, sums += columns) {
      std::fill_n(sums, columns, 0.0F);
      for (std::size_t k = 0; k < inner; ++k) {
        const float factor = (left++)->to_float();
        for (std::size_t at = 0; at < columns; ++at) sums[at] += factor * page[k * columns + at];
      }
    }
  }
}

}  // namespace

Problem ring_wrap_problem() {
  return {{.heads = 16, .width = 128, .page_tokens = 128, .longest = 32768},
          std::vector<std::int32_t>(32, 4096)};
}

Result<SceneResult> by_chunk(SceneRun& run, const Problem& problem, std::uint64_t heap_bytes) {
  const KernelId scores_of =
      run.kernel("scores", CoreType::kAic, page_product_kernel<Cache::kKeys>);
  const KernelId softmax_of = run.kernel("softmax", CoreType::kAiv, softmax_kernel);
  const KernelId weigh = run.kernel("weigh", CoreType::kAic, page_product_kernel<Cache::kValues>);
  const KernelId update = run.kernel("update", CoreType::kAiv, update_kernel);
  const Size& size = problem.size;
  const std::uint32_t pages = size.pages_of(problem.lengths.front());
  const std::uint32_t rows = kChunkSequences * size.heads;
  const NewTensor per_row{DType::kF32, {rows}};
  const NewTensor weighted{DType::kF32, {rows, size.width}};
  const NewTensor page_scores{DType::kF32, {rows, size.page_tokens}};
  const NewTensor page_weights{DType::kBf16, {rows, size.page_tokens}};
  problem.add_to(run);
  run.limit_rings(each_ring({.slots = 64, .heap_bytes = heap_bytes, .dependencies = 256}));
  run.expect_need({RingSize{}, need_of(1, {per_row, per_row, weighted}),
                   need_of(4, {page_scores, per_row, per_row, page_weights, weighted})});

  const auto submit_page = [&](Orchestration& graph, const Submitted& state, std::uint32_t first,
                               std::uint32_t page) {
    const Scope step = graph.scope();
    const auto product = [&](KernelId kernel, const Tensor& left, std::string_view cache,
                             const NewTensor& result) {
      TaskArgs args;
      args.add_input(left, graph.tensor(cache), graph.tensor("page_table")).add_output(result);
      return graph.submit(kernel, args.add_scalar(first, page)).output();
    };
    const Submitted softmax = graph.submit(
        softmax_of, softmax_args(product(scores_of, graph.tensor("query"), "keys", page_scores),
                                 page_weights, graph.scalar(0)));
    const bool is_last = page + 1 == pages;
    TaskArgs args = update_args(softmax, product(weigh, softmax.output(2), "values", weighted),
                                state, page == 0, is_last);
    if (is_last) {
      const Tensor own = graph.tensor("out").slice(0, first, first + kChunkSequences);
      args.add_output(own.reshape(weighted.shape)).no_dep();
    }
    graph.submit(update, args);
  };
  const std::uint32_t chunks = problem.batch() / kChunkSequences;
  const std::uint32_t steps = 4 * pages * chunks;
  return run.expect({.completed = steps, .slots = steps + chunks}, [&](Orchestration& graph) {
    for (std::uint32_t first = 0; first < problem.batch(); first += kChunkSequences) {
      const Scope chunk = graph.scope();
      const Submitted state = allocate_state(graph, weighted);
      for (std::uint32_t page = 0; page < pages; ++page) submit_page(graph, state, first, page);
    }
  });
}

}  // namespace lockstep::conformance::paged
