#include "conformance/scenes/paged/problem.h"

#include <cmath>

#include "conformance/scenes/host_math.h"

namespace lockstep::conformance::paged {
namespace {

std::vector<BFloat16> uniform_bf16(Random& random, std::size_t count, float bound) {
  // A large cache would take twice its size again as floats.
  constexpr std::size_t kChunk = std::size_t{1} << 14;
  std::vector<BFloat16> values(count);
  for (std::size_t done = 0; done < count; done += kChunk) {
    std::ranges::transform(uniform_values(random, std::min(kChunk, count - done), -bound, bound),
                           values.data() + done, BFloat16::from);
  }
  return values;
}

// One sequence's output, all heads at once, so that the compiler can work on several together. The
// scores are small enough to need no running maximum.
class Attention {
 public:
  Attention(const Problem& problem, std::size_t sequence)
      : problem_(problem),
        heads_(problem.size.heads),
        width_(problem.size.width),
        query_(width_ * heads_),
        weighted_(width_ * heads_),
        totals_(heads_) {
    for (std::size_t at = 0; at < query_.size(); ++at) {
      query_[at % width_ * heads_ + at / width_] =
          kScale * problem.query[sequence * query_.size() + at].to_float();
    }
  }

  void add_page(std::size_t first_row, std::size_t tokens) {
    std::vector<double> weights(tokens * heads_);
    for (std::size_t token = 0; token < tokens; ++token) {
      for (std::size_t column = 0; column < width_; ++column) {
        add_scaled(&weights[token * heads_], &query_[column * heads_],
                   problem_.keys[(first_row + token) * width_ + column]);
      }
    }
    for (std::size_t head = 0; head < heads_; ++head) weigh(weights, head);
    for (std::size_t token = 0; token < tokens; ++token) {
      for (std::size_t column = 0; column < width_; ++column) {
        add_scaled(&weighted_[column * heads_], &weights[token * heads_],
                   problem_.values[(first_row + token) * width_ + column]);
      }
    }
  }

  void append_to(std::vector<float>& out) const {
    for (std::size_t head = 0; head < heads_; ++head) {
      for (std::size_t column = 0; column < width_; ++column)
        out.push_back(static_cast<float>(weighted_[column * heads_ + head] / totals_[head]));
    }
  }

 private:
  void add_scaled(double* sums, const double* terms, BFloat16 scale) const {
    const double factor = scale.to_float();
    for (std::size_t head = 0; head < heads_; ++head) sums[head] += factor * terms[head];
  }

  // Turns one head's scores into weights, rounded as the kernels round them.
  void weigh(std::span<double> scores, std::size_t head) {
    double maximum = -std::numeric_limits<double>::infinity();
    for (std::size_t at = head; at < scores.size(); at += heads_)
      maximum = std::max(maximum, scores[at]);
    const double unit = std::exp(maximum);
    for (std::size_t at = head; at < scores.size(); at += heads_) {
      const auto exact = static_cast<float>(std::exp(scores[at] - maximum));
      scores[at] = BFloat16::from(exact).to_float() * unit;
      totals_[head] += scores[at];
    }
  }

  const Problem& problem_;
  std::size_t heads_;
  std::size_t width_;
  // Both by column, and then by head.
  std::vector<double> query_;
  std::vector<double> weighted_;
  std::vector<double> totals_;
};

}  // namespace

Problem::Problem(const Size& problem_size, std::vector<std::int32_t> sequence_lengths)
    : size(problem_size),
      lengths(std::move(sequence_lengths)),
      pool(batch() * size.pages_of(std::ranges::max(lengths))),
      page_table(std::size_t{batch()} * size.pages_of(size.longest)) {
  Random random(4);
  const std::size_t cache_elements = std::size_t{pool} * size.page_tokens * size.width;
  query = uniform_bf16(random, std::size_t{batch()} * size.heads * size.width, 0.5F);
  keys = uniform_bf16(random, cache_elements, 0.5F);
  values = uniform_bf16(random, cache_elements, 1);
  for (std::int32_t& page : page_table) page = static_cast<std::int32_t>(random.below(pool));

  for (std::size_t sequence = 0; sequence < batch(); ++sequence) {
    const std::uint32_t length = lengths[sequence];
    Attention attention(*this, sequence);
    for (std::uint32_t page = 0; page < size.pages_of(length); ++page) {
      const std::size_t stored = page_table[sequence * size.pages_of(size.longest) + page];
      attention.add_page(stored * size.page_tokens,
                         std::min(size.page_tokens, length - page * size.page_tokens));
    }
    attention.append_to(expected);
  }
}

void Problem::add_to(SceneRun& run) const {
  const Shape heads{batch(), size.heads, size.width};
  const Shape cache{pool, size.page_tokens, 1, size.width};
  run.borrow_in("query", query, heads);
  run.borrow_in("keys", keys, cache);
  run.borrow_in("values", values, cache);
  run.borrow_in("page_table", page_table, Shape{batch(), size.pages_of(size.longest)});
  run.in("lengths", lengths);
  run.add("out", Direction::kOut, std::vector(expected.size(), NAN), {expected, 1e-3}, heads);
  run.scalar(kScale);
}

}  // namespace lockstep::conformance::paged
