#include <fmt/core.h>

#include <algorithm>

#include "props/program/json.h"
#include "props/program/limits.h"
#include "props/program/signature.h"
#include "props/reference/kernels.h"

namespace lockstep::props {
namespace {

Status require(bool holds, const char* otherwise) {
  if (!holds) return fail(ErrorCode::kInvalidProgram, otherwise);
  return {};
}

Status check_matmul(const Shape& left, const Shape& right, const Shape& product) {
  return require(left.size() == 2 && right.size() == 2 && product.size() == 2 &&
                     left[1] == right[0] && product[0] == left[0] && product[1] == right[1],
                 "matmul takes shapes [m, k], [k, n] and [m, n]");
}

Status check_stamp(const Launch& launch, const Shape& shape) {
  LOCKSTEP_TRY(require(shape.size() == 1, "stamp takes a view of rank 1"));
  const auto base = launch.scalars[0].to_integer<std::uint64_t>();
  if (!base) return require(false, "stamp's base must be a whole number, 0 or more");
  for (const Lane lane : kLanes) {
    if (launch.task->kernel_on(lane).empty()) continue;
    // The first test keeps the second from overflowing.
    LOCKSTEP_TRY(
        require(*base < shape[0] && stamp_position(*base, launch.blocks - 1, lane) < shape[0],
                "stamp's last block would store past the end of its view"));
  }
  return {};
}

Status check_await(const Launch& launch) {
  const Place& counter = launch.args[0];
  LOCKSTEP_TRY(require(counter.dtype == DType::kU32 && counter.view.elements.size() == 1,
                       "await takes one element of u32"));
  return require(launch.scalars[0].to_integer<std::uint32_t>().has_value(),
                 "await's scalar must be a value of u32");
}

Status check_roll(const Launch& launch, const Shape& shape) {
  LOCKSTEP_TRY(require(shape.size() == 1, "roll takes a view of rank 1"));
  return require(launch.blocks == 1 || launch.task->sync_start,
                 "roll's blocks meet at a barrier, so it needs sync_start");
}

Status check_overlaps(const Signature& signature, std::span<const Place> operands) {
  const bool works_in_place = signature.kernel != Kernel::kMatmul &&
                              signature.kernel != Kernel::kReduceAdd &&
                              signature.kernel != Kernel::kCopyAsync;
  for (std::size_t written = 0; written < operands.size(); ++written) {
    if (!writes(signature.accesses[written])) continue;
    for (std::size_t read = 0; read < operands.size(); ++read) {
      if (read == written || !reads(signature.accesses[read])) continue;
      if (operands[read].buffer != operands[written].buffer) continue;
      const Selection& source = operands[read].view;
      const Selection& target = operands[written].view;
      if (works_in_place && source.elements == target.elements) continue;
      LOCKSTEP_TRY(require(!share_an_element(source, target),
                           "an argument that it writes overlaps one that it reads"));
    }
  }
  return {};
}

}  // namespace

Status check_form(const KernelTask& task, std::uint32_t clusters) {
  LOCKSTEP_TRY(require(lane_count(task) > 0, "it has no kernel on any lane"));
  for (const Lane lane : kLanes) {
    const std::string& name = task.kernel_on(lane);
    if (name.empty()) continue;
    const Signature* signature = signature_named(name);
    if (signature == nullptr) {
      return fail(ErrorCode::kInvalidProgram, "unknown kernel " + excerpt(name));
    }
    const RunsOn core = lane == Lane::kAic ? RunsOn::kAic : RunsOn::kAiv;
    if (signature->cores != RunsOn::kAny && signature->cores != core) {
      return fail(ErrorCode::kInvalidProgram,
                  fmt::format("{} cannot run on {}", name, lane_name(lane)));
    }
    if (task.args.size() != signature->arg_count ||
        task.scalars.size() != signature->scalar_count) {
      return fail(ErrorCode::kInvalidProgram,
                  fmt::format("{} takes {} arguments and {} scalars", name, signature->arg_count,
                              signature->scalar_count));
    }
  }
  const std::int64_t blocks = block_count(task.blocks, clusters);
  LOCKSTEP_TRY(require(blocks >= 1 && blocks <= kMaxTaskBlocks, "blocks must be 1 to 2^24"));
  if (const std::int64_t places = answer(places_for(task), clusters);
      task.sync_start && blocks > places) {
    return fail(ErrorCode::kSyncStartTooWide,
                fmt::format("{} blocks cannot start together in {} places", blocks, places));
  }
  return {};
}

Status check_fit(const Launch& launch) {
  const std::span<const Place> operands = launch.args;
  const Signature& signature = *signature_of(*launch.task);
  const Kernel kernel = signature.kernel;
  const DType dtype = operands[0].dtype;
  const auto lanes = static_cast<std::ptrdiff_t>(lane_count(*launch.task));
  LOCKSTEP_TRY(
      require(lanes == 1 || (signature.cores == RunsOn::kAny &&
                             std::ranges::count(launch.task->kernels, signature.name) == lanes),
              "several lanes must all run stamp, or all run roll"));
  for (const Place& operand : operands) {
    LOCKSTEP_TRY(require(operand.dtype == dtype, "its arguments differ in dtype"));
    LOCKSTEP_TRY(require(kernel == Kernel::kMatmul || operand.view.shape == operands[0].view.shape,
                         "its arguments differ in shape"));
  }
  LOCKSTEP_TRY(
      require(takes_any_dtype(kernel) || has_arithmetic(dtype), "the dtype has no arithmetic"));
  if (kernel == Kernel::kFill || kernel == Kernel::kAddScalar) {
    LOCKSTEP_TRY(require(encode_element(launch.scalars[0], dtype).has_value(),
                         "the dtype cannot hold its scalar"));
  }
  if (kernel == Kernel::kMatmul) {
    LOCKSTEP_TRY(
        check_matmul(operands[0].view.shape, operands[1].view.shape, operands[2].view.shape));
  }
  if (kernel == Kernel::kStamp) LOCKSTEP_TRY(check_stamp(launch, operands[0].view.shape));
  if (kernel == Kernel::kAwait) LOCKSTEP_TRY(check_await(launch));
  if (kernel == Kernel::kRoll) LOCKSTEP_TRY(check_roll(launch, operands[0].view.shape));
  return check_overlaps(signature, operands);
}

}  // namespace lockstep::props
