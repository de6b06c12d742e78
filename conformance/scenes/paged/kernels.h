// The vector kernels of paged attention, and their arguments. A row is one head of one sequence.
#pragma once

#include "runtime/build/orchestration.h"

namespace lockstep::conformance::paged {

// Input: the scores of a page's valid tokens. Outputs: each row's maximum, the sum of its weights,
// and the weights of the whole page. Scalar: the scale.
void softmax_kernel(const KernelContext& task);
[[nodiscard]] TaskArgs softmax_args(const Tensor& scores, const NewTensor& weights, Scalar scale);

// Inputs: a page's maxima, sums and weighted values. Then the same three for the pages so far,
// which the first page only writes, and on the last page the output. Scalars: first, last.
void update_kernel(const KernelContext& task);
// All but the output.
[[nodiscard]] TaskArgs update_args(const Submitted& softmax, const Tensor& weighted,
                                   const Submitted& state, bool first, bool last);
// The three tensors for the pages so far.
[[nodiscard]] Submitted allocate_state(Orchestration& graph, const NewTensor& weighted);

}  // namespace lockstep::conformance::paged
