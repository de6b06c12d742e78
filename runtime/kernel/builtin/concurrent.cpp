// The kernels that cooperate with other tasks, blocks or engines.
#include <bit>

#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"

namespace lockstep::builtin {

void reduce_add(const KernelContext& context) {
  with_number_type(context.call().view(0).layout.dtype, [&]<class T>(T) {
    const Reduction<T> sums(view_as<T>(context, 0, Access::kReduce));
    const View<const T> terms = view_as<const T>(context, 1, Access::kRead);
    const Share share = share_of(context, sums.size());
    for (std::uint64_t at = share.begin; at < share.end; ++at) sums.add(at, terms[at]);
  });
}

void copy_async(const KernelContext& context) {
  const Share share = share_of(context, context.call().view(0).elements);
  context.copy_async(1, 0, share.begin, share.end);
}

void await(const KernelContext& context) {
  context.complete_when_at_least(0, 0, context.scalar<std::uint32_t>(0));
}

void roll(const KernelContext& context) {
  const KernelCall& call = context.call();
  const std::uint64_t lanes = std::popcount(call.lane_mask);
  const std::uint32_t lower_lanes = (1U << static_cast<std::uint32_t>(call.lane)) - 1;
  const std::uint64_t party =
      context.block_index() * lanes + std::popcount(call.lane_mask & lower_lanes);
  with_bits_type(call.view(0).layout.dtype, [&]<class T>(T) {
    const View<T> elements = view_as<T>(context, 0, Access::kReadWrite);
    const Share share = share_of(party, call.blocks * lanes, elements.size());
    const bool has_work = share.begin != share.end;
    // The element after this share is another's to overwrite, once all have read theirs.
    const T next = has_work ? elements(share.end % elements.size()) : T{};
    context.barrier();
    if (!has_work) return;
    for (std::uint64_t at = share.begin; at + 1 < share.end; ++at) elements(at) = elements(at + 1);
    elements(share.end - 1) = next;
  });
}

}  // namespace lockstep::builtin
