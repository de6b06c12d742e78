#include "conformance/scenes/host_math.h"

namespace lockstep::conformance {

std::vector<float> normal_values(Random& random, std::size_t count, float mean, float deviation) {
  // Twelve uniform draws sum to a variance of 1, and need nothing from the host's libm.
  constexpr std::uint32_t kDraws = 12;
  constexpr std::uint32_t kSteps = 1U << 16;
  std::vector<float> values(count);
  for (float& value : values) {
    std::uint32_t sum = 0;
    for (std::uint32_t draw = 0; draw < kDraws; ++draw) sum += random.below(kSteps);
    value = mean + deviation * (static_cast<float>(sum) / kSteps - kDraws / 2.0F);
  }
  return values;
}

std::vector<float> uniform_values(Random& random, std::size_t count, float low, float high) {
  constexpr std::uint32_t kSteps = 1U << 24;
  std::vector<float> values(count);
  for (float& value : values) {
    value = low + (high - low) * (static_cast<float>(random.below(kSteps)) / kSteps);
  }
  return values;
}

void add_product(std::span<const float> left, std::span<const float> right, std::size_t side,
                 std::span<float> sum) {
  std::vector<double> row(side);
  for (std::size_t i = 0; i < side; ++i) {
    std::ranges::copy(sum.subspan(i * side, side), row.begin());
    for (std::size_t k = 0; k < side; ++k) {
      const double factor = left[i * side + k];
      for (std::size_t j = 0; j < side; ++j) row[j] += factor * right[k * side + j];
    }
    for (std::size_t j = 0; j < side; ++j) sum[i * side + j] = static_cast<float>(row[j]);
  }
}

std::vector<float> repeated(const std::vector<float>& values, std::size_t times) {
  std::vector<float> result;
  for (; times > 0; --times) result.insert(result.end(), values.begin(), values.end());
  return result;
}

}  // namespace lockstep::conformance
