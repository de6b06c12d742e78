#include "props/generate/operands.h"

#include <cmath>
#include <limits>

#include "props/generate/tasks.h"
#include "props/generate/values.h"
#include "props/generate/views.h"
#include "props/reference/predicate.h"

namespace lockstep::props {
namespace {

using Doubles = std::numeric_limits<double>;
using Integers = std::numeric_limits<std::int64_t>;

// Where rounding, signedness or the kind of a number could change a comparison.
constexpr auto kEdgeValues = std::to_array<Scalar>({0,
                                                    -0.0,
                                                    1,
                                                    -1,
                                                    0.1,
                                                    0.5,
                                                    127,
                                                    128,
                                                    255,
                                                    2049,
                                                    65504,
                                                    65520,
                                                    (1 << 24) + 1,
                                                    1e39,
                                                    0x1p53,
                                                    (std::int64_t{1} << 53) + 1,
                                                    Integers::max(),
                                                    Integers::min(),
                                                    0x1p63,
                                                    -0x1p63,
                                                    ~std::uint64_t{0},
                                                    0x1p64,
                                                    Doubles::infinity(),
                                                    -Doubles::infinity(),
                                                    Doubles::quiet_NaN()});

Argument some_element_of(const Draft& draft, TensorIndex tensor) {
  const Shape shape(draft.choices().percent(15) ? 2 : 1, 1);
  return draft.resolve(view_with_shape(draft, tensor, shape).value());
}

// `admits` judges the tensor, and `suits` the element's history.
template <class Admits, class Suits>
std::optional<Argument> some_element(const Draft& draft, Admits admits, Suits suits) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto tensor = some_tensor(
        draft, [&](TensorIndex index) { return !draft.history(index).empty() && admits(index); });
    if (!tensor) break;
    Argument element = some_element_of(draft, *tensor);
    if (suits(draft.history(*tensor)[element.selection.elements[0]])) return element;
  }
  return std::nullopt;
}

// A new operand of any dtype, and a constant that is the same or nearly so.
Predicate close_predicate(Draft& draft, Relation relation) {
  Choices& choices = draft.choices();
  const auto dtype = static_cast<DType>(choices.below(kDTypeCount));
  Scalar held = choices.pick(kEdgeValues);
  const bool is_returned_finite = draft.call_depth() > 0 || std::isfinite(held.to_double());
  if (!encode_element(held, dtype) || !is_returned_finite || choices.percent(30)) {
    held = some_value(choices, dtype, /*rough=*/true);
  }
  const auto bytes = std::bit_cast<std::array<std::byte, 8>>(encode_element(held, dtype).value());
  const double real = operand_value(bytes.data(), dtype).to_double();
  const std::array<Scalar, 5> constants{held, real, std::nextafter(real, 0.0), real + 0.5,
                                        choices.pick(kEdgeValues)};
  Scalar constant = choices.pick(constants);
  // A file has only one NaN.
  if (std::isnan(constant.to_double())) constant = Doubles::quiet_NaN();
  const TensorIndex gate = draft.declare_private(dtype, {choices.between(1, 3)}, held);
  return {some_element_of(draft, gate).view, relation, constant};
}

}  // namespace

Value some_operand(Draft& draft, DType dtype) {
  if (dtype != DType::kBool && draft.sometimes(Feature::kQueries, 8)) {
    return static_cast<Query>(draft.choices().below(2));
  }
  if (draft.call_depth() > 0 && draft.choices().percent(60)) return draft.some_graph_scalar(dtype);
  if (draft.sometimes(Feature::kElements, 20)) {
    const auto element = some_element(
        draft, [&](TensorIndex index) { return draft.tensor(index).dtype == dtype; },
        [late = draft.sometimes(Feature::kLateElements, 70)](History past) {
          return past.initialised && past.task_writes == late;
        });
    if (element) return ElementRead{element->view};
  }
  return draft.some_scalar(dtype);
}

Predicate some_predicate(Draft& draft) {
  const auto relation = static_cast<Relation>(draft.choices().below(6));
  if (draft.choices().percent(35)) return close_predicate(draft, relation);
  const auto element = some_element(
      draft, [](TensorIndex /*index*/) { return true; },
      [](History past) { return past.initialised; });
  if (!element) return close_predicate(draft, relation);
  return {element->view, relation, some_operand(draft, draft.dtype_of(*element))};
}

void add_element_writes(Draft& draft) {
  Choices& choices = draft.choices();
  const auto set = [&](const Argument& element) {
    draft.set_element(element, some_operand(draft, draft.dtype_of(element)));
  };
  const auto element = some_element(
      draft, [&](TensorIndex index) { return draft.can_write(index); },
      [late = draft.sometimes(Feature::kLateElements, 70)](History past) {
        return past.task_accesses == late;
      });
  if (element && !choices.percent(30)) {
    set(*element);
    if (choices.percent(20)) set(*element);
    if (choices.percent(50)) add_reader(draft, *element);
    return;
  }
  const std::uint32_t size = choices.between(1, 3);
  const DType dtype = draft.some_dtype();
  const TensorIndex tensor =
      draft.declare(dtype, {size}, choices.percent(50) ? Direction::kTemp : Direction::kOut);
  for (std::uint32_t at = 0; at < size; ++at)
    set(draft.resolve({tensor, {Subscript{{Index{at}}}}}));
  add_reader(draft, draft.resolve({tensor}));
}

void add_late_elements(Draft& draft) {
  Choices& choices = draft.choices();
  const Argument view = draft.resolve(some_view(draft, some_writable_tensor(draft)));
  if (view.selection.elements.empty()) return;
  const TensorIndex tensor = view.view.tensor;
  const std::int64_t at = choices.pick(view.selection.elements);
  const Argument element =
      draft.resolve(flat_view(tensor, draft.tensor(tensor).shape, {at, at + 1}));
  if (!draft.can_read(view) || choices.percent(60)) add_writer(draft, view);
  for (std::uint32_t readers = choices.below(3); readers > 0; --readers) add_reader(draft, view);
  if (choices.percent(50)) {
    draft.set_element(element, some_operand(draft, draft.dtype_of(element)));
    if (choices.percent(50)) add_reader(draft, view);
  } else {
    const TensorIndex copy = draft.declare(draft.dtype_of(element), {1}, Direction::kOut);
    draft.set_element(draft.resolve({copy}), ElementRead{element.view});
  }
}

}  // namespace lockstep::props
