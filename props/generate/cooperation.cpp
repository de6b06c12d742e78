#include "props/generate/cooperation.h"

#include "props/generate/operands.h"
#include "props/generate/submission.h"
#include "props/generate/tasks.h"
#include "props/generate/views.h"

namespace lockstep::props {
namespace {

std::uint32_t some_term_count(Choices& choices) {
  return choices.percent(8) ? choices.between(17, 20) : choices.between(2, 4);
}

void add_to(Draft& draft, const View& sum, const View& term) {
  KernelTask task = kernel_task(Kernel::kReduceAdd, {sum, term});
  spread(draft, task);
  submit_kernel(draft, std::move(task), nullptr);
}

// Whole numbers whose sum stays below 256, which even bf16 holds.
void add_float_reductions(Draft& draft, DType dtype) {
  Choices& choices = draft.choices();
  const auto small = [&] { return std::int64_t{choices.between(1, 12)}; };
  const Shape shape = some_shape(draft);
  const TensorIndex sum = draft.declare_private(dtype, shape, -small());
  const TensorIndex terms = draft.declare_private(dtype, shape, small());
  for (std::uint32_t count = some_term_count(choices); count > 0; --count) {
    const View part = choices.percent(50) ? some_view(draft, sum) : View{sum};
    add_to(draft, part, {terms, part.ops});
  }
  draft.share(sum);
  add_reader(draft, draft.resolve({sum}));
}

}  // namespace

void add_reductions(Draft& draft) {
  Choices& choices = draft.choices();
  const DType dtype = draft.some_arithmetic_dtype();
  if (kind_of(dtype) == NumberKind::kFloat) return add_float_reductions(draft, dtype);
  std::optional<TensorIndex> sum = some_tensor(draft, [&](TensorIndex index) {
    return draft.tensor(index).dtype == dtype && draft.tensor(index).direction == Direction::kInOut;
  });
  if (!sum) sum = draft.declare(dtype, some_shape(draft), Direction::kInOut);
  for (std::uint32_t count = some_term_count(choices); count > 0; --count) {
    const Argument part = draft.resolve(choices.percent(50) ? some_view(draft, *sum) : View{*sum});
    (choices.percent(12) ? add_reader : add_reduction)(draft, part);
  }
}

void add_counter(Draft& draft) {
  Choices& choices = draft.choices();
  // Past 2^31, a signed comparison would go wrong.
  std::int64_t value = choices.percent(20) ? (std::int64_t{1} << 31) - 2 : choices.below(3);
  const std::int64_t step = choices.between(1, 3);
  const std::uint32_t size = choices.between(1, 3);
  const View counter{draft.declare_private(DType::kU32, {size}, value),
                     {Subscript{{Index{choices.below(size)}}}}};
  const View increment{draft.declare_private(DType::kU32, {1}, step)};
  for (std::uint32_t rounds = choices.percent(25) ? 2 : 1; rounds > 0; --rounds) {
    for (std::uint32_t count = choices.between(0, 3); count > 0; --count, value += step) {
      add_to(draft, counter, increment);
    }
    const std::int64_t wanted = choices.percent(25) ? value / 2 : value;
    KernelTask task = kernel_task(Kernel::kAwait, {counter}, {Scalar(wanted)});
    spread(draft, task);
    if (choices.percent(60)) task.no_dep = {0};
    if (draft.sometimes(Feature::kPredicates, 10)) task.predicate = some_predicate(draft);
    submit_kernel(draft, std::move(task), nullptr);
  }
  draft.share(counter.tensor);
  if (choices.percent(50)) add_lone_writer(draft, draft.resolve(counter));
}

void add_rival_groups(Draft& draft) {
  Choices& choices = draft.choices();
  const std::uint32_t count = choices.between(3, 6);
  const DType dtype = draft.some_dtype();
  const TensorIndex rows = draft.declare(dtype, {count, choices.between(1, 50)}, Direction::kInOut);
  for (std::uint32_t row = 0; row < count; ++row) {
    const Argument target = draft.resolve({rows, {Subscript{{Index{row}}}}});
    if (draft.sometimes(Feature::kRolls, 50)) {
      add_roll(draft, target);
      continue;
    }
    KernelTask task = kernel_task(Kernel::kFill, {target.view}, {some_operand(draft, dtype)});
    task.blocks = std::int64_t{some_wide_count(choices)};
    if (choices.percent(50)) start_together(draft, task);
    submit_writer(draft, std::move(task), target);
  }
}

void add_loose_stamps(Draft& draft) {
  Choices& choices = draft.choices();
  const std::uint32_t count = choices.between(2, 3);
  const Argument target = draft.resolve(
      {draft.declare(draft.some_arithmetic_dtype(), {48 * count + 96}, Direction::kInOut)});
  if (choices.percent(50)) add_lone_writer(draft, target);
  for (std::int64_t stamp = 0; stamp < count; ++stamp) {
    // Blocks are 3 apart, so bases 0, 1 and 2 interleave.
    KernelTask task = kernel_task(Kernel::kStamp, {target.view}, {Scalar(stamp)});
    task.blocks = std::int64_t{choices.between(2, count + 1)};
    task.no_dep = {0};
    submit_writer(draft, std::move(task), target);
  }
  if (choices.percent(50)) add_reader(draft, target);
}

}  // namespace lockstep::props
