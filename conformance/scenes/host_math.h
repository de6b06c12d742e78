// Inputs and expected results, computed plainly on the host. Kernels share none of this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "runtime/base/random.h"

namespace lockstep::conformance {

// Close to normal, and the same bits on every host.
[[nodiscard]] std::vector<float> normal_values(Random& random, std::size_t count, float mean,
                                               float deviation);

[[nodiscard]] std::vector<float> uniform_values(Random& random, std::size_t count, float low,
                                                float high);

// sum += left @ right, for row-major matrices of side x side.
void add_product(std::span<const float> left, std::span<const float> right, std::size_t side,
                 std::span<float> sum);

template <class Operation>
[[nodiscard]] std::vector<float> pairwise(std::vector<float> left, const std::vector<float>& right,
                                          Operation operation) {
  std::ranges::transform(left, right, left.begin(), operation);
  return left;
}

[[nodiscard]] std::vector<float> repeated(const std::vector<float>& values, std::size_t times);

}  // namespace lockstep::conformance
