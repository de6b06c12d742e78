// The bodies of the built-in kernels. Each relies on its signature's check in builtins.cpp, and
// then stays inside its views even if they overlap.
#pragma once

#include "runtime/kernel/builtin/vectors.h"
#include "runtime/kernel/context.h"

namespace lockstep::builtin {

void fill(const KernelContext& context);
void copy(const KernelContext& context);
void add(const KernelContext& context);
void mul(const KernelContext& context);
void add_scalar(const KernelContext& context);
void accumulate(const KernelContext& context);
void matmul(const KernelContext& context);
// For tests of the widths that matmul() would not pick on this host.
void matmul_on(VectorWidth width, const KernelContext& context);
void stamp(const KernelContext& context);
void reduce_add(const KernelContext& context);
void copy_async(const KernelContext& context);
void await(const KernelContext& context);
void roll(const KernelContext& context);

constexpr std::uint64_t stamp_position(std::uint64_t base, std::uint64_t block, Lane lane) {
  return 16 * (base + kLanes * block + static_cast<std::uint64_t>(lane));
}

}  // namespace lockstep::builtin
