// Kernels that several scenes use, written as a user would write them. Tensors are f32 unless said
// otherwise. The lanes of a MIX task share one argument list, so some kernels are told where their
// own three tensors start.
#pragma once

#include <cstddef>

#include "runtime/kernel/table.h"

namespace lockstep::conformance {

// Input, input, output: each element is operation(left, right).
template <class Operation>
[[nodiscard]] KernelFunction pairwise_kernel(Operation operation, std::size_t first = 0) {
  return [=](const KernelContext& task) {
    const auto left = task.input<float>(first);
    const auto right = task.input<float>(first + 1);
    const auto result = task.output<float>(first + 2);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = operation(left[i], right[i]);
  };
}

// Input, output, and a scalar to add to each element.
void add_scalar_kernel(const KernelContext& task);

// Input [m, k] and input [k, n] of Element, which is float, Half or BFloat16; output [m, n].
template <class Element>
void matmul_kernel(const KernelContext& task);

}  // namespace lockstep::conformance
