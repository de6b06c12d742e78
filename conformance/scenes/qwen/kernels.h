// The kernels of the Qwen3 decode step. x is the f32 hidden state, h is x after attention, and
// r(z) is 1 / rms(z) of each row. Products and the activations that feed them are f32 and bf16.
#pragma once

#include <functional>

#include "runtime/kernel/table.h"

namespace lockstep::conformance::qwen {

// Fit to be a construction parameter. Each kernel's arguments are listed at its definition.
struct Kernels {
  KernelId convert;
  KernelId nothing;
  KernelId zero;
  KernelId inverse_rms;
  KernelId product;
  KernelId residual;
  KernelId apply_gain;
  KernelId activation;
  KernelId plan;
  KernelId attention;
};

[[nodiscard]] Kernels register_kernels(const std::function<KernelId(KernelSpec)>& add);

}  // namespace lockstep::conformance::qwen
