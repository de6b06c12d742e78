#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"

namespace lockstep::builtin {

void stamp(const KernelContext& context) {
  const LayoutRecord& target = context.call().view(0);
  const std::uint64_t position =
      stamp_position(context.scalar<std::uint32_t>(0), context.block_index(), context.lane());
  with_number_type(target.layout.dtype, [&]<class T>(T) {
    const View<T> elements = view_as<T>(context, 0, Access::kReadWrite);
    elements(position) = narrow<T>(static_cast<Wide<T>>(context.block_index()));
  });
}

}  // namespace lockstep::builtin
