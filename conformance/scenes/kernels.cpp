#include "conformance/scenes/kernels.h"

#include <algorithm>
#include <vector>

namespace lockstep::conformance {
namespace {

float as_float(float value) { return value; }
template <class ShortFloat>
float as_float(ShortFloat value) {
  return value.to_float();
}

template <class Element>
std::vector<float> load(const View<const Element>& view) {
  std::vector<float> values(view.size());
  float* next = values.data();
  for (std::size_t row = 0; row < view.size(0); ++row) {
    for (std::size_t column = 0; column < view.size(1); ++column)
      *next++ = as_float(view(row, column));
  }
  return values;
}

}  // namespace

void add_scalar_kernel(const KernelContext& task) {
  const auto source = task.input<float>(0);
  const auto result = task.output<float>(1);
  const auto addend = task.scalar<float>(0);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = source[i] + addend;
}

template <class Element>
void matmul_kernel(const KernelContext& task) {
  const auto left = task.input<Element>(0);
  const std::vector<float> right = load(task.input<Element>(1));
  const auto product = task.output<float>(2);
  std::vector<float> sums(product.size(1));
  for (std::size_t row = 0; row < product.size(0); ++row) {
    std::ranges::fill(sums, 0.0F);
    const float* term = right.data();
    for (std::size_t k = 0; k < left.size(1); ++k) {
      const float factor = as_float(left(row, k));
      for (float& sum : sums) sum += factor * *term++;
    }
    for (std::size_t column = 0; column < sums.size(); ++column)
      product(row, column) = sums[column];
  }
}

template void matmul_kernel<float>(const KernelContext& task);
template void matmul_kernel<Half>(const KernelContext& task);
template void matmul_kernel<BFloat16>(const KernelContext& task);

}  // namespace lockstep::conformance
