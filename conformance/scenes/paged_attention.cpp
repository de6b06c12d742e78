#include <algorithm>
#include <cmath>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/host_math.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

constexpr std::uint32_t kHeads = 16;
constexpr std::uint32_t kWidth = 16;
constexpr std::uint32_t kPageTokens = 16;
constexpr std::uint32_t kTableColumns = 16;
constexpr float kScale = 1;

constexpr NewTensor kPerHead{DType::kF32, {kHeads}};
constexpr NewTensor kWeighted{DType::kF32, {kHeads, kWidth}};

std::uint32_t pages_of(std::uint32_t length) { return (length + kPageTokens - 1) / kPageTokens; }

// Input: the scores of a page's valid tokens. Outputs: each head's maximum, the sum of its weights,
// and the weights of the whole page.
void softmax_kernel(const KernelContext& task) {
  const auto scores = task.input<float>(0);
  const auto maxima = task.output<float>(1).readable();
  const auto sums = task.output<float>(2).readable();
  const auto weights = task.output<BFloat16>(3).readable();
  const auto scale = task.scalar<float>(0);
  for (std::uint32_t head = 0; head < scores.size(0); ++head) {
    maxima[head] = -INFINITY;
    for (std::uint32_t token = 0; token < scores.size(1); ++token) {
      maxima[head] = std::max(maxima[head], scale * scores(head, token));
    }
    sums[head] = 0;
    for (std::uint32_t token = 0; token < weights.size(1); ++token) {
      const float score = token < scores.size(1) ? scale * scores(head, token) : -INFINITY;
      weights(head, token) = BFloat16::from(std::exp(score - maxima[head]));
      sums[head] += weights(head, token).to_float();
    }
  }
}

// Inputs: a page's maxima, sums and weighted values. Then the same three for the pages so far,
// which the first page only writes, and on the last page the output.
void update_kernel(const KernelContext& task) {
  const auto first = task.scalar<bool>(0);
  const auto last = task.scalar<bool>(1);
  const auto state = [&](std::size_t arg) {
    return first ? task.output<float>(arg).readable() : task.inout<float>(arg);
  };
  const auto maxima = state(3);
  const auto sums = state(4);
  const auto values = state(5);
  const auto page_values = task.input<float>(2);
  for (std::uint32_t head = 0; head < values.size(0); ++head) {
    const float page_maximum = task.input<float>(0)[head];
    const float maximum = first ? page_maximum : std::max(maxima[head], page_maximum);
    const float old_share = first ? 0 : std::exp(maxima[head] - maximum);
    const float page_share = std::exp(page_maximum - maximum);
    const auto merge = [&](float& total, float page) {
      total = first ? page : old_share * total + page_share * page;
    };
    maxima[head] = maximum;
    merge(sums[head], task.input<float>(1)[head]);
    for (std::uint32_t column = 0; column < values.size(1); ++column) {
      merge(values(head, column), page_values(head, column));
      if (last) task.output<float>(6)(head, column) = values(head, column) / sums[head];
    }
  }
}

struct Kernels {
  KernelId multiply;
  KernelId softmax;
  KernelId update;
};

class Sequence {
 public:
  Sequence(Orchestration& graph, Kernels kernels, std::uint32_t index, bool manual)
      : graph_(graph),
        kernels_(kernels),
        index_(index),
        manual_(manual),
        length_(graph.get<std::uint32_t>(graph.tensor("lengths"), {index})),
        scope_(manual ? graph.manual_scope() : graph.scope()),
        state_(graph.submit_allocation(
            TaskArgs().add_output(kPerHead).add_output(kPerHead).add_output(kWeighted))) {}

  void submit() {
    for (std::uint32_t page = 0; page < pages_of(length_); ++page) {
      if (manual_) {
        submit_page(page);
      } else {
        const Scope inner = graph_.scope();
        submit_page(page);
      }
    }
  }

 private:
  [[nodiscard]] std::optional<TaskId> if_manual(std::optional<TaskId> task) const {
    return manual_ ? task : std::nullopt;
  }

  void submit_page(std::uint32_t page) {
    const auto stored = graph_.get<std::uint32_t>(graph_.tensor("page_table"), {index_, page});
    const auto of_page = [&](std::string_view cache) {
      return graph_.tensor(cache).select(0, stored).reshape({kPageTokens, kWidth});
    };
    const Submitted scores = graph_.submit(
        kernels_.multiply,
        TaskArgs()
            .add_input(graph_.tensor("query").select(0, index_), of_page("keys").transpose())
            .add_output(NewTensor{DType::kF32, {kHeads, kPageTokens}}));

    const std::uint32_t valid = std::min(kPageTokens, length_ - page * kPageTokens);
    const Submitted softmax = graph_.submit(
        kernels_.softmax, TaskArgs()
                              .add_input(scores.output().slice(1, 0, valid))
                              .add_output(kPerHead)
                              .add_output(kPerHead)
                              .add_output(NewTensor{DType::kBf16, {kHeads, kPageTokens}})
                              .add_scalar(graph_.scalar(0))
                              .after(if_manual(scores.id())));

    const Submitted weighted =
        graph_.submit(kernels_.multiply, TaskArgs()
                                             .add_input(softmax.output(2), of_page("values"))
                                             .add_output(kWeighted)
                                             .after(if_manual(softmax.id())));

    const bool first = page == 0;
    const bool last = page + 1 == pages_of(length_);
    TaskArgs update;
    update.add_input(softmax.output(0), softmax.output(1), weighted.output());
    for (std::uint32_t part = 0; part < 3; ++part) {
      update.add(state_.output(part), first ? Access::kWrite : Access::kReadWrite);
    }
    if (last)
      update.add_output(graph_.tensor("out").select(0, index_)).after(if_manual(state_.id()));
    update.add_scalar(first, last).after(if_manual(weighted.id())).after(if_manual(last_update_));
    last_update_ = graph_.submit(kernels_.update, update).id();
  }

  Orchestration& graph_;
  Kernels kernels_;
  std::uint32_t index_;
  bool manual_;
  std::uint32_t length_;
  Scope scope_;
  Submitted state_;
  std::optional<TaskId> last_update_;
};

struct Inputs {
  std::vector<BFloat16> query;
  std::vector<BFloat16> keys;
  std::vector<BFloat16> values;
  std::vector<std::int32_t> page_table;
};

std::vector<BFloat16> uniform_bf16(Random& random, std::size_t count, float bound) {
  std::vector<BFloat16> values(count);
  std::ranges::transform(uniform_values(random, count, -bound, bound), values.begin(),
                         BFloat16::from);
  return values;
}

// One head's output. The scores are small enough to need no running maximum.
std::vector<double> attend(const Inputs& inputs, std::size_t sequence, std::size_t head,
                           std::uint32_t length) {
  const BFloat16* query = &inputs.query[(sequence * kHeads + head) * kWidth];
  std::vector<double> result(kWidth);
  double total = 0;
  for (std::uint32_t page = 0; page < pages_of(length); ++page) {
    const std::size_t first_row = inputs.page_table[sequence * kTableColumns + page] * kPageTokens;
    std::vector<double> scores(std::min(kPageTokens, length - page * kPageTokens));
    for (std::size_t i = 0; i < scores.size() * kWidth; ++i) {
      scores[i / kWidth] +=
          kScale * query[i % kWidth].to_float() * inputs.keys[first_row * kWidth + i].to_float();
    }
    const double maximum = std::ranges::max(scores);
    for (std::size_t token = 0; token < scores.size(); ++token) {
      const auto exact = static_cast<float>(std::exp(scores[token] - maximum));
      const double weight = BFloat16::from(exact).to_float() * std::exp(maximum);
      total += weight;
      for (std::size_t column = 0; column < kWidth; ++column) {
        result[column] += weight * inputs.values[(first_row + token) * kWidth + column].to_float();
      }
    }
  }
  for (double& value : result) value /= total;
  return result;
}

}  // namespace

Result<SceneResult> paged_attention(SceneRun& run, const PagedCase& setting) {
  const Kernels kernels{run.kernel("matmul_bf16", CoreType::kAic, matmul_kernel<BFloat16>),
                        run.kernel("softmax", CoreType::kAiv, softmax_kernel),
                        run.kernel("update", CoreType::kAiv, update_kernel)};
  const std::uint32_t batch = size32(setting.lengths);
  const std::uint32_t pool = batch * pages_of(std::ranges::max(setting.lengths));
  Random random(4);
  Inputs inputs{uniform_bf16(random, batch * kHeads * kWidth, 0.5F),
                uniform_bf16(random, pool * kPageTokens * kWidth, 0.5F),
                uniform_bf16(random, pool * kPageTokens * kWidth, 1),
                std::vector<std::int32_t>(batch * kTableColumns)};
  for (std::int32_t& page : inputs.page_table) page = static_cast<std::int32_t>(random.below(pool));

  Expected out{.tolerance = 1e-3};
  std::uint32_t steps = 0;
  for (std::uint32_t sequence = 0; sequence < batch; ++sequence) {
    steps += 4 * pages_of(setting.lengths[sequence]);
    for (std::uint32_t head = 0; head < kHeads; ++head) {
      for (const double value : attend(inputs, sequence, head, setting.lengths[sequence])) {
        out.values.push_back(static_cast<float>(value));
      }
    }
  }

  const Shape heads{batch, kHeads, kWidth};
  const Shape cache{pool, kPageTokens, 1, kWidth};
  run.add("query", Direction::kIn, inputs.query, {}, heads);
  run.add("keys", Direction::kIn, inputs.keys, {}, cache);
  run.add("values", Direction::kIn, inputs.values, {}, cache);
  run.add("page_table", Direction::kIn, inputs.page_table, {}, Shape{batch, kTableColumns});
  run.in("lengths", setting.lengths);
  run.add("out", Direction::kOut, std::vector(out.values.size(), NAN), out, heads);
  run.scalar(kScale);
  return run.expect({.completed = steps, .slots = steps + batch}, [&](Orchestration& graph) {
    for (std::uint32_t sequence = 0; sequence < batch; ++sequence) {
      Sequence(graph, kernels, sequence, setting.manual).submit();
    }
  });
}

}  // namespace lockstep::conformance
