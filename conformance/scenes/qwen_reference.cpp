#include "conformance/scenes/qwen_reference.h"

#include <cmath>
#include <functional>

#include "conformance/scenes/host_math.h"

namespace lockstep::conformance::qwen {
namespace {

// A row for each sequence.
using Matrix = std::vector<float>;

float rounded(float value) { return BFloat16::from(value).to_float(); }

float inverse_rms(std::span<const float> row) {
  double mean_square = 0;
  for (const double value : row) mean_square += value * value / static_cast<double>(row.size());
  return static_cast<float>(1 / std::sqrt(mean_square + kRmsEpsilon));
}

class HostLayer {
 public:
  HostLayer(const Size& size, const Inputs& inputs, std::size_t layer)
      : size_(size), inputs_(inputs), layer_(layer) {}

  // Takes x to the next layer's, and notes the new tokens' keys and values by position in a pool.
  void apply(Matrix& x, std::map<std::size_t, float>& new_keys,
             std::map<std::size_t, float>& new_values) const {
    Matrix q = normed_product(x, "input_gain", "wq");
    Matrix k = normed_product(x, "input_gain", "wk");
    const Matrix v = normed_product(x, "input_gain", "wv");
    rotate(q, "q_gain");
    rotate(k, "k_gain");
    const std::size_t layer_start = layer_ * own<BFloat16>("keys").size();
    for (std::size_t i = 0; i < k.size(); ++i) {
      const std::size_t slot = whole<std::int32_t>("slots")[i / size_.tile];
      new_keys[layer_start + slot * size_.tile + i % size_.tile] = k[i];
      new_values[layer_start + slot * size_.tile + i % size_.tile] = v[i];
    }
    Matrix attended;
    for (std::size_t head = 0; head < size_.batch * kHeads; ++head) attend(q, k, v, head, attended);
    x = pairwise(x, product(attended, "wo"), std::plus());

    const Matrix activated =
        pairwise(normed_product(x, "post_gain", "wgate"), normed_product(x, "post_gain", "wup"),
                 [](float gate, float up) { return rounded(gate * up / (1 + std::exp(-gate))); });
    x = pairwise(x, product(activated, "wdown"), std::plus());
  }

 private:
  template <class T>
  [[nodiscard]] std::span<const T> whole(const std::string& name) const {
    return std::get<std::vector<T>>(inputs_.at(name));
  }
  template <class T>
  [[nodiscard]] std::span<const T> own(const std::string& name) const {
    const std::size_t elements = whole<T>(name).size() / size_.layers;
    return whole<T>(name).subspan(layer_ * elements, elements);
  }

  [[nodiscard]] Matrix product(const Matrix& left, const std::string& name) const {
    const std::span weights = own<BFloat16>(name);
    const std::size_t depth = left.size() / size_.batch;
    const std::size_t width = weights.size() / depth;
    Matrix result(size_.batch * width);
    for (std::size_t k = 0; k < depth; ++k) {
      const BFloat16* terms = &weights[k * width];
      for (std::size_t row = 0; row < size_.batch; ++row) {
        const float factor = left[row * depth + k];
        float* sums = &result[row * width];
        for (std::size_t j = 0; j < width; ++j) sums[j] += factor * terms[j].to_float();
      }
    }
    return result;
  }

  // (bf16(x * gain) @ weights) / rms(x)
  [[nodiscard]] Matrix normed_product(const Matrix& x, const std::string& gain,
                                      const std::string& weights) const {
    const std::span gains = own<float>(gain);
    Matrix gained = x;
    for (std::size_t i = 0; i < x.size(); ++i) gained[i] = rounded(x[i] * gains[i % gains.size()]);
    Matrix result = product(gained, weights);
    const std::size_t width = result.size() / size_.batch;
    for (std::size_t row = 0; row < size_.batch; ++row) {
      const float scale = inverse_rms(std::span(x).subspan(row * gains.size(), gains.size()));
      for (float& value : std::span(result).subspan(row * width, width)) value *= scale;
    }
    return result;
  }

  void rotate(Matrix& heads, const std::string& gain) const {
    const std::span gains = own<float>(gain);
    const std::size_t half = width_ / 2;
    for (std::size_t start = 0; start < heads.size(); start += width_) {
      const std::size_t sequence = start / (heads.size() / size_.batch);
      const std::size_t angles = (whole<std::int32_t>("lengths")[sequence] - 1) * width_;
      const std::span cos = whole<float>("cos").subspan(angles);
      const std::span sin = whole<float>("sin").subspan(angles);
      std::vector<float> head(&heads[start], &heads[start] + width_);
      const float scale = inverse_rms(head);
      for (std::size_t i = 0; i < width_; ++i) head[i] *= scale * gains[i];
      for (std::size_t i = 0; i < width_; ++i) {
        heads[start + i] =
            head[i] * cos[i] + (i < half ? -head[i + half] : head[i - half]) * sin[i];
      }
    }
  }

  // Appends the result of one head, counted across the batch. The new token's key and value come
  // from k and v, and the others from the pools.
  void attend(const Matrix& q, const Matrix& k, const Matrix& v, std::size_t head,
              Matrix& results) const {
    const std::size_t sequence = head / kHeads;
    const std::size_t kv_column = head % kHeads / kHeadsPerKvHead * width_;
    const auto in_bf16 = [&](const Matrix& matrix, std::size_t start) {
      std::vector<BFloat16> values(width_);
      std::ranges::transform(std::span(matrix).subspan(start, width_), values.begin(),
                             BFloat16::from);
      return values;
    };
    const std::vector<BFloat16> query = in_bf16(q, head * width_);
    std::vector<double> sums(width_);
    double total = 0;
    // Heads are normalised, so no score is large enough to overflow.
    const auto add_token = [&](const BFloat16* key, const BFloat16* value) {
      double score = 0;
      for (std::size_t i = 0; i < width_; ++i) score += query[i].to_float() * key[i].to_float();
      const double weight = std::exp(score / std::sqrt(width_));
      total += weight;
      for (std::size_t i = 0; i < width_; ++i) sums[i] += weight * value[i].to_float();
    };

    const std::span keys = own<BFloat16>("keys");
    const std::span values = own<BFloat16>("values");
    const std::span pages =
        whole<std::int32_t>("page_table").subspan(sequence * size_.pages_per_sequence());
    const std::size_t cached = whole<std::int32_t>("lengths")[sequence] - 1;
    for (std::size_t token = 0; token < cached; ++token) {
      const std::size_t slot =
          pages[token / size_.page_tokens] * size_.page_tokens + token % size_.page_tokens;
      add_token(&keys[slot * size_.tile + kv_column], &values[slot * size_.tile + kv_column]);
    }
    const std::size_t newest = sequence * size_.tile + kv_column;
    add_token(in_bf16(k, newest).data(), in_bf16(v, newest).data());
    for (const double sum : sums) results.push_back(rounded(static_cast<float>(sum / total)));
  }

  const Size& size_;
  const Inputs& inputs_;
  std::size_t layer_;
  std::size_t width_ = size_.head_width();
};

Expected changes(const std::map<std::size_t, float>& by_position, double tolerance) {
  Expected expected{.tolerance = tolerance};
  for (const auto& [position, value] : by_position) {
    expected.positions.push_back(position);
    expected.values.push_back(value);
  }
  return expected;
}

}  // namespace

Outputs compute_on_host(const Setting& setting, const Inputs& inputs) {
  const auto& hidden = std::get<std::vector<BFloat16>>(inputs.at("hidden"));
  Matrix x(hidden.size());
  std::ranges::transform(hidden, x.begin(), &BFloat16::to_float);
  std::map<std::size_t, float> keys;
  std::map<std::size_t, float> values;
  for (std::size_t layer = 0; layer < setting.size.layers; ++layer) {
    HostLayer(setting.size, inputs, layer).apply(x, keys, values);
  }
  return {{"out", {std::move(x), setting.out_tolerance}},
          {"keys", changes(keys, setting.pool_tolerance)},
          {"values", changes(values, setting.pool_tolerance)}};
}

}  // namespace lockstep::conformance::qwen
