#include "props/generate/task_mistakes.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "props/generate/edit.h"
#include "props/generate/views.h"
#include "props/program/limits.h"
#include "props/program/signature.h"
#include "props/reference/selection.h"

namespace lockstep::props {
namespace {

void use_kernel(KernelTask& task, Kernel kernel) {
  const std::string_view name = signature_of(kernel).name;
  task.kernels = {};
  task.kernel_on(default_lane(name)) = name;
  task.scalars.assign(signature_of(kernel).scalar_count, 1);
}

// Points an argument at a new tensor that every task may read and write.
void replace_argument(Program& program, View& view, DType dtype, Shape shape) {
  view = {static_cast<TensorIndex>(program.tensors.size())};
  program.root.tensors.push_back(view.tensor);
  program.tensors.push_back({"misfit", dtype, std::move(shape), Direction::kInOut, Fill{1}});
  renumber_tensors(program);
}

bool misfit_scalar(KernelTask& task, DType dtype, std::uint32_t size, Choices& choices) {
  if (task.scalars.empty()) return false;
  std::vector<Scalar> wrong{1e39, -1e39};
  if (signature_of(task)->kernel == Kernel::kStamp) {
    Lane highest = Lane::kAic;
    for (const Lane lane : kLanes) {
      if (!task.kernel_on(lane).empty()) highest = lane;
    }
    const std::uint64_t room = size - stamp_position(0, task.blocks - 1, highest);
    const auto least_too_large = static_cast<std::int64_t>((room + 15) / 16);
    // 16 times 2^60 wraps to 0.
    wrong = {least_too_large, least_too_large, -1, 0.5, std::int64_t{1} << 60};
  } else if (kind_of(dtype) != NumberKind::kFloat) {
    wrong.emplace_back(0.5);
    if (kind_of(dtype) != NumberKind::kSigned) wrong.emplace_back(-1);
    if (element_bytes(dtype) < 8) wrong.emplace_back(std::int64_t{1} << (8 * element_bytes(dtype)));
  }
  task.scalars[0] = choices.pick(wrong);
  return true;
}

}  // namespace

bool push_view_out_of_bounds(Program& program, KernelTask& task, Choices& choices) {
  using Limits = std::numeric_limits<std::int64_t>;
  View& view = choices.pick(task.args);
  const Shape shape = select_sound(program, view).shape;
  Subscript subscript{std::vector<Slice>(1 + choices.below(shape.size()))};
  const std::int64_t size = shape[subscript.slices.size() - 1];
  const auto wrong = std::to_array<Slice>({
      Range{.stop = size + 1},
      Range{.start = size + 1},
      Range{.start = size + 1, .stop = size + 1},
      Range{.start = -size - 1},
      Range{.stop = -size - 1},
      Range{.start = 1, .stop = 0},
      Range{.stop = size + 1, .step = size + 2},  // Every element that it names is in bounds.
      Range{.stop = size + (std::int64_t{1} << 32)},
      Range{.stop = Limits::max()},
      Index{size},
      Index{-size - 1},
      Index{std::int64_t{1} << 32},
      Index{Limits::min()},
  });
  subscript.slices.back() = choices.pick(wrong);
  view.ops.emplace_back(std::move(subscript));
  return true;
}

bool malform_view(Program& program, KernelTask& task, Choices& choices) {
  View& view = choices.pick(task.args);
  const Selection selection = select_sound(program, view);
  const auto rank = static_cast<std::uint32_t>(selection.shape.size());
  const auto count = static_cast<std::uint32_t>(selection.elements.size());
  std::vector<std::uint32_t> from_one(rank);
  std::iota(from_one.begin(), from_one.end(), 1U);
  std::vector<ViewOp> wrong{
      Subscript{std::vector<Slice>(rank + 1)},
      Permute{from_one},
      Permute{std::vector<std::uint32_t>(std::max(rank, 2U))},
      Permute{std::vector<std::uint32_t>(rank - 1)},
      Reshape{{count + 1}},
      Reshape{{count, 1, 1, 1, 1, 1}},
      Reshape{},
      Reshape{{1U << 16, 1U << 16, 1U << 16, 1U << 16}},  // The product wraps to 0.
  };
  if (!is_contiguous(selection)) wrong.insert(wrong.end(), 4, Reshape{selection.shape});
  view.ops.push_back(choices.pick(wrong));
  return true;
}

bool overlap_arguments(Program& program, KernelTask& task, Choices& choices) {
  const View view = choices.pick(task.args);
  const Tensor& tensor = program.tensor(view.tensor);
  const auto size = static_cast<std::int64_t>(element_count(tensor.shape));
  if (tensor.direction != Direction::kInOut || size < 4) return false;
  const auto flat = [&](const Range& range) { return flat_view(view.tensor, tensor.shape, range); };
  const std::int64_t start = choices.below(size - 3);
  View square = flat({start, start + 4});
  square.ops.emplace_back(Reshape{{2, 2}});
  View transposed = square;
  transposed.ops.emplace_back(Transpose{});
  const std::int64_t length = 2 + choices.below(size / 2 - 1);

  use_kernel(task, Kernel::kCopy);
  switch (choices.below(4)) {
    case 0: task.args = {flat({0, length}), flat({length - 1, 2 * length - 1})}; break;
    case 1: task.args = {square, transposed}; break;
    case 2:
      use_kernel(task, Kernel::kAccumulate);
      task.args = {flat({0, length}), flat({0, 2 * length - 1, 2})};
      break;
    default: use_kernel(task, Kernel::kMatmul); task.args = {square, square, square};
  }
  return true;
}

bool misfit_kernel(Program& program, KernelTask& task, Choices& choices) {
  const Kernel kernel = signature_of(task)->kernel;
  View& view = choices.pick(task.args);
  const DType dtype = program.tensor(view.tensor).dtype;
  Shape shape = select_sound(program, view).shape;
  switch (choices.below(5)) {
    case 0: return misfit_scalar(task, dtype, shape[0], choices);
    case 1: {  // Another dtype.
      if (task.args.size() == 1) return false;
      const auto other = std::to_underlying(dtype) + choices.between(1, kDTypeCount - 1);
      replace_argument(program, view, static_cast<DType>(other % kDTypeCount), shape);
      return true;
    }
    case 2:  // Another size.
      if (task.args.size() == 1) return false;
      ++choices.pick(shape);
      replace_argument(program, view, dtype, shape);
      return true;
    case 3:  // Another rank.
      if (kernel == Kernel::kFill || shape.size() == kMaxTensorRank) return false;
      shape.push_back(1);
      replace_argument(program, view, dtype, shape);
      return true;
    default: {  // A dtype without arithmetic.
      constexpr std::array kInert{DType::kBool, DType::kF8E4M3, DType::kF8E8M0, DType::kF4E2M1};
      if (kernel == Kernel::kFill || kernel == Kernel::kCopy || kernel == Kernel::kMatmul) {
        return false;
      }
      replace_argument(program, view, choices.pick(kInert), shape);
      task.args.assign(task.args.size(), View(view));
      if (kernel == Kernel::kAddScalar) task.scalars[0] = 1;
      return true;
    }
  }
}

bool malform_task(Program& /*program*/, KernelTask& task, Choices& choices) {
  constexpr std::array<std::int64_t, 4> kWrongBlocks{0, -1, kMaxTaskBlocks + 1,
                                                     (std::int64_t{1} << 32) + 1};
  const Signature& signature = *signature_of(task);
  switch (choices.below(7)) {
    case 0: task.blocks = choices.pick(kWrongBlocks); break;
    case 1: task.args.pop_back(); break;
    case 2: task.args.push_back(View(task.args.front())); break;
    case 3: task.scalars.resize(task.scalars.empty() ? 1 : 2 * choices.below(2)); break;
    case 4: task.kernels = {}; break;
    case 5:
      if (signature.cores == RunsOn::kAny) return false;
      task.kernels = {};
      task.kernel_on(signature.cores == RunsOn::kAic ? Lane::kAiv0 : Lane::kAic) = signature.name;
      break;
    default:
      task.kernel_on(Lane::kAiv0) = signature.name;
      task.kernel_on(Lane::kAiv1) = signature.cores == RunsOn::kAny ? "fill" : signature.name;
  }
  return true;
}

bool swap_tensors(Program& program, KernelTask& task, Choices& choices) {
  // The table is in order of declaration, so all up to the task's last tensor have been declared.
  const TensorIndex last =
      std::max(std::ranges::max(task.args, {}, &View::tensor).tensor,
               program.root.tensors.empty() ? TensorIndex{} : program.root.tensors.back());
  for (View& view : task.args) {
    if (choices.percent(70)) view.tensor = TensorIndex{choices.below(std::to_underlying(last) + 1)};
    if (choices.percent(30)) view.ops.clear();
  }
  return true;
}

}  // namespace lockstep::props
