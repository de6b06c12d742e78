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

Status check_stamp(const KernelTask& task, const Shape& shape) {
  LOCKSTEP_TRY(require(shape.size() == 1, "stamp takes a view of rank 1"));
  const auto base = task.scalars[0].to_integer<std::uint64_t>();
  if (!base) return require(false, "stamp's base must be a whole number, 0 or more");
  for (const Lane lane : kLanes) {
    if (task.kernel_on(lane).empty()) continue;
    // The first test keeps the second from overflowing.
    LOCKSTEP_TRY(
        require(*base < shape[0] && stamp_position(*base, task.blocks - 1, lane) < shape[0],
                "stamp's last block would store past the end of its view"));
  }
  return {};
}

Status check_overlaps(const Signature& signature, std::span<const Operand> operands) {
  for (std::size_t written = 0; written < operands.size(); ++written) {
    if (!writes(signature.accesses[written])) continue;
    for (std::size_t read = 0; read < operands.size(); ++read) {
      if (read == written || !reads(signature.accesses[read])) continue;
      if (operands[read].buffer != operands[written].buffer) continue;
      const Selection& source = operands[read].view;
      const Selection& target = operands[written].view;
      if (signature.kernel != Kernel::kMatmul && source.elements == target.elements) continue;
      LOCKSTEP_TRY(require(!share_an_element(source, target),
                           "an argument that it writes overlaps one that it reads"));
    }
  }
  return {};
}

}  // namespace

Status check_form(const KernelTask& task) {
  const auto lanes = std::ranges::count_if(task.kernels, [](auto& name) { return !name.empty(); });
  LOCKSTEP_TRY(require(lanes > 0, "it has no kernel on any lane"));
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
    LOCKSTEP_TRY(require(lanes == 1 || signature->kernel == Kernel::kStamp,
                         "only stamp may run on several lanes"));
    if (task.args.size() != signature->arg_count ||
        task.scalars.size() != signature->scalar_count) {
      return fail(ErrorCode::kInvalidProgram,
                  fmt::format("{} takes {} arguments and {} scalars", name, signature->arg_count,
                              signature->scalar_count));
    }
  }
  return require(task.blocks >= 1 && task.blocks <= kMaxTaskBlocks, "blocks must be 1 to 2^24");
}

Status check_fit(const KernelTask& task, std::span<const Operand> operands) {
  const Signature& signature = *signature_of(task);
  const Kernel kernel = signature.kernel;
  const DType dtype = operands[0].dtype;
  for (const Operand& operand : operands) {
    LOCKSTEP_TRY(require(operand.dtype == dtype, "its arguments differ in dtype"));
    LOCKSTEP_TRY(require(kernel == Kernel::kMatmul || operand.view.shape == operands[0].view.shape,
                         "its arguments differ in shape"));
  }
  LOCKSTEP_TRY(require(kernel == Kernel::kFill || kernel == Kernel::kCopy || has_arithmetic(dtype),
                       "the dtype has no arithmetic"));
  if (kernel == Kernel::kFill || kernel == Kernel::kAddScalar) {
    LOCKSTEP_TRY(require(encode_element(task.scalars[0], dtype).has_value(),
                         "the dtype cannot hold its scalar"));
  }
  if (kernel == Kernel::kMatmul) {
    LOCKSTEP_TRY(
        check_matmul(operands[0].view.shape, operands[1].view.shape, operands[2].view.shape));
  }
  if (kernel == Kernel::kStamp) LOCKSTEP_TRY(check_stamp(task, operands[0].view.shape));
  return check_overlaps(signature, operands);
}

}  // namespace lockstep::props
