#include "props/generate/draft.h"

#include <algorithm>
#include <string>

#include "props/generate/edit.h"
#include "props/generate/values.h"

namespace lockstep::props {
namespace {

DType any_dtype(Choices& choices) { return static_cast<DType>(choices.below(kDTypeCount)); }

std::string tensor_name(std::size_t number) {
  return number < 26 ? std::string(1, static_cast<char>('a' + number))
                     : 't' + std::to_string(number);
}

std::string task_name(std::uint32_t number) { return 'n' + std::to_string(number); }

}  // namespace

Draft::Draft(Choices& choices) : choices_(choices), open_(1) {
  constexpr std::array kPercentsOn{30U, 60U, 75U, 90U};
  const std::uint32_t percent_on = choices.pick(kPercentsOn);
  for (std::size_t feature = 0; feature < features_.size(); ++feature) {
    features_[feature] = choices.percent(percent_on);
  }
  if (choices.percent(65)) {
    main_dtype_ = choices.percent(70) ? any_dtype(choices) : DType::kI32;
  }
}

DType Draft::some_dtype() const {
  return sometimes(Feature::kOtherDTypes, 15) ? any_dtype(choices_) : main_dtype_;
}

DType Draft::some_arithmetic_dtype() const {
  const DType dtype = some_dtype();
  return has_arithmetic(dtype) ? dtype : DType::kI32;
}

Scalar Draft::some_scalar(DType dtype) const {
  return some_value(choices_, dtype, sometimes(Feature::kRoughValues, 30));
}

void Draft::give_contents(Tensor& tensor) const {
  const std::uint64_t count = element_count(tensor.shape);
  if (tensor.direction == Direction::kTemp || count > kSmallTensorElements || choices_.percent(8)) {
    tensor.contents = Fill{some_scalar(tensor.dtype)};
  } else {
    tensor.contents =
        some_elements(choices_, tensor.dtype, count, sometimes(Feature::kRoughValues, 40));
  }
}

TensorIndex Draft::declare(DType dtype, Shape shape, Direction direction) {
  const auto index = static_cast<TensorIndex>(program_.tensors.size());
  Tensor tensor{tensor_name(program_.tensors.size()), dtype, std::move(shape), direction};
  const bool is_temp = direction == Direction::kTemp;
  const bool initialised = is_staged(direction) || (is_temp && choices_.percent(40));
  // Contents on an out tensor are a trap for a runtime that stages them.
  if (initialised || (!is_temp && choices_.percent(10))) give_contents(tensor);
  written_.emplace_back(element_count(tensor.shape), initialised ? 1 : 0);
  program_.tensors.push_back(std::move(tensor));
  (is_temp ? open_.back() : open_.front()).tensors.push_back(index);
  live_.push_back(index);
  return index;
}

void Draft::stage(TensorIndex index) {
  program_.tensor(index).direction = Direction::kInOut;
  give_contents(program_.tensor(index));
  std::ranges::fill(written_[std::to_underlying(index)], 1);
}

Argument Draft::resolve(View view) const {
  Selection selection = select_sound(program_, view);
  return {std::move(view), std::move(selection)};
}

bool Draft::can_read(const Argument& arg) const {
  if (is_staged(tensor(arg.view.tensor).direction)) return true;
  const std::vector<std::uint8_t>& flags = written(arg.view.tensor);
  return std::ranges::all_of(arg.selection.elements,
                             [&](Element element) { return flags[element] != 0; });
}

std::optional<View> Draft::recent_view() const {
  if (remembered_.empty()) return std::nullopt;
  const std::size_t age = choices_.below(std::min<std::size_t>(remembered_.size(), 8));
  return remembered_[remembered_.size() - 1 - age];
}

void Draft::submit(KernelTask task, const Argument& target) {
  if (!is_staged(tensor(target.view.tensor).direction)) {
    std::vector<std::uint8_t>& flags = written_[std::to_underlying(target.view.tensor)];
    for (const Element element : target.selection.elements) flags[element] = 1;
  }
  if (sometimes(Feature::kRepeatedViews, 50)) remembered_.push_back(choices_.pick(task.args));
  if (task_names_ > 0 && sometimes(Feature::kAfterEdges, 12)) {
    for (std::uint32_t edges = choices_.between(1, 3); edges > 0; --edges) {
      task.after.push_back(task_name(choices_.below(task_names_)));
    }
  }
  if (sometimes(Feature::kAfterEdges, 25)) {
    const bool reuse = task_names_ > 0 && choices_.percent(10);
    task.name = task_name(reuse ? choices_.below(task_names_) : task_names_++);
  }
  open_.back().steps.emplace_back(std::move(task));
  ++task_count_;
}

void Draft::close_scope() {
  Scope scope = std::move(open_.back());
  open_.pop_back();
  for (const TensorIndex temp : scope.tensors) {
    std::erase(live_, temp);
    std::erase_if(remembered_, [&](const View& view) { return view.tensor == temp; });
  }
  open_.back().steps.emplace_back(std::move(scope));
}

Program Draft::finish() && {
  invariant(scope_depth() == 0, "every scope has been closed");
  program_.root = std::move(open_.front());
  renumber_tensors(program_);
  return std::move(program_);
}

}  // namespace lockstep::props
