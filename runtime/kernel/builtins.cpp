#include "runtime/kernel/builtins.h"

#include <bit>

#include "runtime/kernel/builtin/kernels.h"
#include "runtime/packet/image.h"

namespace lockstep {
namespace {

using Misfit = const char*;

constexpr Misfit kMixedDTypes = "its tensors must have one dtype";
constexpr Misfit kNoArithmetic = "this dtype has no arithmetic; only fill and copy take it";
constexpr Misfit kSharedLanes = "the lanes of a MIX task would all write the same elements";

Misfit check_movement(const KernelCall& call) {
  if (!std::has_single_bit(call.lane_mask)) return kSharedLanes;
  const Layout& first = call.view(0).layout;
  for (std::size_t arg = 1; arg < call.args.size(); ++arg) {
    if (call.args[arg].layout() == call.args[0].layout()) continue;
    const Layout& other = call.view(arg).layout;
    if (other.dtype != first.dtype) return kMixedDTypes;
    if (other.rank != first.rank || other.sizes != first.sizes) {
      return "its tensors must have one shape";
    }
  }
  if (!call.scalars.empty() && !encode_element(call.scalars[0].value(), first.dtype)) {
    return "its scalar is not a value of the tensor's dtype";
  }
  return nullptr;
}

Misfit check_arithmetic(const KernelCall& call) {
  return has_arithmetic(call.view(0).layout.dtype) ? check_movement(call) : kNoArithmetic;
}

Misfit check_matmul(const KernelCall& call) {
  if (!std::has_single_bit(call.lane_mask)) return kSharedLanes;
  const Layout& left = call.view(0).layout;
  const Layout& right = call.view(1).layout;
  const Layout& product = call.view(2).layout;
  if (left.dtype != product.dtype || right.dtype != product.dtype) return kMixedDTypes;
  if (!has_arithmetic(product.dtype)) return kNoArithmetic;
  const bool fits = left.rank == 2 && right.rank == 2 && product.rank == 2 &&
                    left.sizes[0] == product.sizes[0] && left.sizes[1] == right.sizes[0] &&
                    right.sizes[1] == product.sizes[1];
  return fits ? nullptr : "its shapes must be [m, k], [k, n] and [m, n]";
}

Misfit check_stamp(const KernelCall& call) {
  const Layout& target = call.view(0).layout;
  if (!has_arithmetic(target.dtype)) return kNoArithmetic;
  if (target.rank != 1) return "its tensor must have rank 1";
  const auto base = call.scalars[0].value().to_integer<std::uint32_t>();
  if (!base) return "its base must be a whole number from 0 to 2^32 - 1";
  if (builtin::stamp_position(*base, call.blocks - 1, call.lane) >= target.sizes[0]) {
    return "its last block stamps element 16 * (base + 3 * block + lane), past the view's end";
  }
  return nullptr;
}

Misfit check_await(const KernelCall& call) {
  if (!std::has_single_bit(call.lane_mask)) return "it runs on one lane";
  if (call.view(0).layout.dtype != DType::kU32 || call.view(0).elements != 1) {
    return "its counter must be one element of u32";
  }
  return call.scalars[0].value().to_integer<std::uint32_t>() ? nullptr
                                                             : "its scalar is not a value of u32";
}

Misfit check_roll(const KernelCall& call) {
  if (call.view(0).layout.rank != 1) return "its tensor must have rank 1";
  return call.blocks > 1 && !call.sync_start
             ? "its blocks meet at a barrier, so it needs sync_start"
             : nullptr;
}

}  // namespace

Result<Builtins> register_builtins(KernelTable& table) {
  using enum Access;
  const auto elementwise = [](const char* name, KernelFunction function,
                              std::vector<Access> tensors, std::uint32_t scalars,
                              Misfit (*check)(const KernelCall&)) {
    return KernelSpec{name, CoreType::kAiv, std::move(function),
                      Signature{std::move(tensors), scalars, Aliasing::kSameViewOnly, check}};
  };
  Builtins ids{};
  std::array<std::pair<KernelId*, KernelSpec>, 12> entries{{
      {&ids.fill, elementwise("fill", builtin::fill, {kWrite}, 1, check_movement)},
      {&ids.copy, elementwise("copy", builtin::copy, {kRead, kWrite}, 0, check_movement)},
      {&ids.add, elementwise("add", builtin::add, {kRead, kRead, kWrite}, 0, check_arithmetic)},
      {&ids.mul, elementwise("mul", builtin::mul, {kRead, kRead, kWrite}, 0, check_arithmetic)},
      {&ids.add_scalar,
       elementwise("add_scalar", builtin::add_scalar, {kRead, kWrite}, 1, check_arithmetic)},
      {&ids.accumulate,
       elementwise("accumulate", builtin::accumulate, {kReadWrite, kRead}, 0, check_arithmetic)},
      {&ids.matmul,
       {"matmul", CoreType::kAic, builtin::matmul,
        Signature{{kRead, kRead, kWrite}, 0, Aliasing::kNone, check_matmul}}},
      {&ids.stamp,
       {"stamp", CoreType::kAny, builtin::stamp,
        Signature{{kReadWrite}, 1, Aliasing::kNone, check_stamp}}},
      {&ids.reduce_add,
       {"reduce_add", CoreType::kAiv, builtin::reduce_add,
        Signature{{kReduce, kRead}, 0, Aliasing::kNone, check_arithmetic}}},
      {&ids.copy_async,
       {"copy_async", CoreType::kAiv, builtin::copy_async,
        Signature{{kRead, kWrite}, 0, Aliasing::kNone, check_movement}}},
      {&ids.await,
       {"await", CoreType::kAiv, builtin::await,
        Signature{{kRead}, 1, Aliasing::kNone, check_await}}},
      {&ids.roll,
       {"roll", CoreType::kAny, builtin::roll,
        Signature{{kReadWrite}, 0, Aliasing::kNone, check_roll}, /*waits_for_peers=*/true}},
  }};
  for (const auto& [id, spec] : entries) {
    if (table.find(spec.name) != KernelId::kNone) {
      return fail(ErrorCode::kInvalidArgument,
                  "cannot register the built-in kernels: " + in_quotes(spec.name) + " is taken");
    }
  }
  for (auto& [id, spec] : entries) {
    if (spec.signature) spec.signature->check_ignores_places = true;
    Result<KernelId> added = table.add(std::move(spec));
    LOCKSTEP_TRY(added);
    *id = *added;
  }
  return ids;
}

}  // namespace lockstep
