#include "conformance/scenes/qwen/attention.h"

#include <array>
#include <cmath>
#include <vector>

#include "conformance/scenes/qwen/size.h"

namespace lockstep::conformance::qwen {
namespace {

class Attention {
 public:
  explicit Attention(const KernelContext& task) : task_(task) {}

  // Normalises and rotates the new token's q and k, and stores its k and v.
  void prepare(std::uint32_t sequence, std::uint32_t kv_head) const {
    for (std::uint32_t member = 0; member < kHeadsPerKvHead; ++member) {
      const std::uint32_t head = kv_head * kHeadsPerKvHead + member;
      rotate(scaled(q_, sequence, head), q_gain_, sequence, &queries_(sequence, head * width_));
    }
    const std::uint32_t slot = slots_[sequence];
    const auto row = [&](const View<BFloat16>& pool) {
      return &pool(slot / page_tokens_, slot % page_tokens_, kv_head, 0);
    };
    rotate(scaled(k_, sequence, kv_head), k_gain_, sequence, row(keys_));
    std::ranges::transform(scaled(v_, sequence, kv_head), row(values_), BFloat16::from);
  }

  void score(std::uint32_t sequence, std::uint32_t head) const {
    const BFloat16* query = &queries_(sequence, head * width_);
    const std::span scores(&scores_(sequence, head, 0), scores_.size(2));
    std::ranges::fill(scores, -INFINITY);
    for (std::uint32_t token = 0; token < length(sequence); ++token) {
      const BFloat16* key = cached(keys_, sequence, token, head);
      float dot = 0;
      for (std::uint32_t i = 0; i < width_; ++i) dot += query[i].to_float() * key[i].to_float();
      scores[token] = dot / std::sqrt(static_cast<float>(width_));
    }
  }

  void mix_values(std::uint32_t sequence, std::uint32_t head) const {
    const std::span scores(&scores_(sequence, head, 0), length(sequence));
    const float highest = std::ranges::max(scores);
    std::vector<float> sums(width_);
    float total = 0;
    for (std::uint32_t token = 0; token < scores.size(); ++token) {
      const float weight = std::exp(scores[token] - highest);
      const BFloat16* value = cached(values_, sequence, token, head);
      total += weight;
      for (float& sum : sums) sum += weight * (value++)->to_float();
    }
    std::ranges::transform(sums, &result_(sequence, head * width_),
                           [&](float sum) { return BFloat16::from(sum / total); });
  }

  [[nodiscard]] std::uint32_t groups() const { return static_cast<std::uint32_t>(plan_.size()); }

  // Calls visit(sequence, head) for the heads that the plan gives this block.
  template <class Visit>
  void for_each_planned(const Visit& visit) const {
    for (std::uint32_t row = 0; row < groups() * kHeadsPerKvHead; ++row) {
      if (plan_[row / kHeadsPerKvHead] == task_.block_index()) visit(row / kHeads, row % kHeads);
    }
  }

 private:
  [[nodiscard]] std::uint32_t length(std::uint32_t sequence) const { return lengths_[sequence]; }

  [[nodiscard]] std::vector<float> scaled(const View<const float>& product, std::uint32_t sequence,
                                          std::uint32_t head) const {
    std::vector<float> values(width_);
    for (std::uint32_t i = 0; i < width_; ++i) {
      values[i] = product(sequence, head * width_ + i) * scale_[sequence];
    }
    return values;
  }

  void rotate(std::span<const float> head, const View<const float>& gain, std::uint32_t sequence,
              BFloat16* rotated) const {
    const float scale = inverse_rms_of(head);
    const std::uint32_t position = length(sequence) - 1;
    for (std::uint32_t i = 0, j = width_ / 2; j < width_; ++i, ++j) {
      const float low = head[i] * scale * gain[i];
      const float high = head[j] * scale * gain[j];
      rotated[i] = BFloat16::from(low * cos_(position, i) - high * sin_(position, i));
      rotated[j] = BFloat16::from(high * cos_(position, j) + low * sin_(position, j));
    }
  }

  [[nodiscard]] const BFloat16* cached(const View<BFloat16>& pool, std::uint32_t sequence,
                                       std::uint32_t token, std::uint32_t head) const {
    return &pool(page_table_(sequence, token / page_tokens_), token % page_tokens_,
                 head / kHeadsPerKvHead, 0);
  }

  const KernelContext& task_;
  View<const float> q_ = task_.input<float>(0);
  View<const float> k_ = task_.input<float>(1);
  View<const float> v_ = task_.input<float>(2);
  View<const float> scale_ = task_.input<float>(3);
  View<const float> q_gain_ = task_.input<float>(4);
  View<const float> k_gain_ = task_.input<float>(5);
  View<const float> cos_ = task_.input<float>(6);
  View<const float> sin_ = task_.input<float>(7);
  View<const std::int32_t> lengths_ = task_.input<std::int32_t>(8);
  View<const std::int32_t> page_table_ = task_.input<std::int32_t>(9);
  View<const std::int32_t> slots_ = task_.input<std::int32_t>(10);
  View<const std::uint32_t> plan_ = task_.input<std::uint32_t>(11);
  View<BFloat16> keys_ = task_.inout<BFloat16>(12);
  View<BFloat16> values_ = task_.inout<BFloat16>(13);
  View<BFloat16> queries_ = task_.output<BFloat16>(14).readable();
  View<float> scores_ = task_.output<float>(15).readable();
  View<BFloat16> result_ = task_.output<BFloat16>(16).readable();
  std::uint32_t page_tokens_ = keys_.size(1);
  std::uint32_t width_ = keys_.size(3);
};

}  // namespace

float inverse_rms_of(std::span<const float> values) {
  float squares = 0;
  for (const float value : values) squares += value * value;
  return 1 / std::sqrt(squares / static_cast<float>(values.size()) + kRmsEpsilon);
}

void plan_kernel(const KernelContext& task) {
  const auto lengths = task.input<std::int32_t>(0);
  const auto plan = task.output<std::uint32_t>(1);
  std::array<std::int64_t, kAttentionBlocks> tokens{};
  for (std::size_t group = 0; group < plan.size(); ++group) {
    const auto lightest = std::ranges::min_element(tokens) - tokens.begin();
    tokens[lightest] += lengths[group / kKvHeads];
    plan[group] = static_cast<std::uint32_t>(lightest);
  }
}

void attention_kernel(const KernelContext& task) {
  const Attention attention(task);
  const bool is_vector = task.lane() != Lane::kAic;
  const std::uint32_t side = task.lane() == Lane::kAiv1 ? 1 : 0;

  // All vector cores share this step, whatever the plan, so the blocks need one another's results.
  for (std::uint32_t group = 2 * task.block_index() + side; is_vector && group < attention.groups();
       group += 2 * task.block_count()) {
    attention.prepare(group / kKvHeads, group % kKvHeads);
  }
  task.barrier();
  attention.for_each_planned([&](std::uint32_t sequence, std::uint32_t head) {
    if (!is_vector) attention.score(sequence, head);
  });
  task.cluster_barrier();
  attention.for_each_planned([&](std::uint32_t sequence, std::uint32_t head) {
    if (is_vector && head % 2 == side) attention.mix_values(sequence, head);
  });
}

}  // namespace lockstep::conformance::qwen
