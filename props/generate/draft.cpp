#include "props/generate/draft.h"

#include <algorithm>
#include <string>

#include "props/generate/edit.h"
#include "props/generate/values.h"
#include "props/program/walk.h"
#include "props/reference/access_rules.h"

namespace lockstep::props {
namespace {

DType any_dtype(Choices& choices) { return static_cast<DType>(choices.below(kDTypeCount)); }

std::string tensor_name(std::size_t number) {
  return number < 26 ? std::string(1, static_cast<char>('a' + number))
                     : 't' + std::to_string(number);
}

std::string task_name(std::uint32_t number) { return 'n' + std::to_string(number); }

}  // namespace

std::string Library::add(Body graph) {
  for (const auto& [name, known] : graphs) {
    if (known == graph) return name;
  }
  return graphs.emplace('g' + std::to_string(graphs.size()), std::move(graph)).first->first;
}

Draft::Draft(Choices& choices, std::shared_ptr<Library> library)
    : choices_(choices), library_(std::move(library)), open_(1), open_temps_(1) {}

Draft::Draft(Choices& choices) : Draft(choices, std::make_shared<Library>()) {
  constexpr std::array kPercentsOn{30U, 60U, 75U, 90U};
  const std::uint32_t percent_on = choices.pick(kPercentsOn);
  for (std::size_t feature = 0; feature < features_.size(); ++feature) {
    features_[feature] = choices.percent(percent_on);
  }
  for (std::uint32_t count = choices.below(4); count > 0; --count) {
    favoured_[choices.below(favoured_.size())] = true;
  }
  // The chips cannot be compared with each other on a program that has a query.
  if (!choices.percent(25)) turn_off(Feature::kQueries);
  if (choices.percent(65)) {
    main_dtype_ = choices.percent(70) ? any_dtype(choices) : DType::kI32;
  }
}

Draft Draft::start_graph() const {
  Draft graph(choices_, library_);
  graph.features_ = features_;
  graph.favoured_ = favoured_;
  graph.turn_off(Feature::kElements);
  graph.main_dtype_ = main_dtype_;
  graph.call_depth_ = call_depth_ + 1;
  return graph;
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

ScalarIndex Draft::some_graph_scalar(DType dtype) {
  const auto known = std::ranges::find(scalar_dtypes_, dtype);
  if (known != scalar_dtypes_.end() && (scalar_dtypes_.size() > 8 || !choices_.percent(60))) {
    return static_cast<ScalarIndex>(known - scalar_dtypes_.begin());
  }
  body_.scalars.push_back('k' + std::to_string(scalar_dtypes_.size()));
  scalar_dtypes_.push_back(dtype);
  return static_cast<ScalarIndex>(scalar_dtypes_.size() - 1);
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

TensorIndex Draft::add_tensor(Tensor tensor, bool initialised) {
  tensor.name = tensor_name(body_.tensors.size());
  history_.emplace_back(element_count(tensor.shape), History{initialised});
  const bool is_temp = tensor.direction == Direction::kTemp;
  const TensorIndex index = body_.add_tensor(std::move(tensor));
  if (is_temp) open_temps_.back().push_back(index);
  if (!is_temp || !sometimes(Feature::kAllocations, 50)) {
    (is_temp ? open_.back() : open_.front()).tensors.push_back(index);
    return index;
  }
  std::vector<Step>& steps = open_.back().steps;
  const auto* last = steps.empty() ? nullptr : std::get_if<AllocationTask>(&steps.back());
  if (last == nullptr || last->tensors.size() >= 4) append(AllocationTask{});
  std::get<AllocationTask>(steps.back()).tensors.push_back(index);
  return index;
}

TensorIndex Draft::declare(DType dtype, Shape shape, Direction direction) {
  Tensor tensor{"", dtype, std::move(shape), direction};
  const bool is_temp = direction == Direction::kTemp;
  const bool initialised = is_staged(direction) || (is_temp && choices_.percent(40));
  // Contents on an out tensor are a trap for a runtime that stages them.
  const bool has_contents = initialised || (!is_temp && choices_.percent(10));
  if (has_contents && (is_temp || call_depth_ == 0)) give_contents(tensor);
  share(add_tensor(std::move(tensor), initialised));
  return live_.back();
}

TensorIndex Draft::declare_private(DType dtype, Shape shape, Scalar fill) {
  const bool is_temp = call_depth_ > 0 || sometimes(Feature::kTemps, 40);
  return add_tensor(
      {"", dtype, std::move(shape), is_temp ? Direction::kTemp : Direction::kInOut, Fill{fill}},
      /*initialised=*/true);
}

void Draft::stage(TensorIndex index) {
  body_.tensor(index).direction = Direction::kInOut;
  give_contents(body_.tensor(index));
  for (History& past : history_[std::to_underlying(index)]) past.initialised = true;
}

Argument Draft::resolve(View view) const {
  Selection selection = select_sound(body_, view);
  return {std::move(view), std::move(selection)};
}

bool Draft::can_read(const Argument& arg) const {
  if (is_staged(tensor(arg.view.tensor).direction)) return true;
  return is_initialised(history(arg.view.tensor), arg.selection);
}

std::optional<View> Draft::recent_view() const {
  if (remembered_.empty()) return std::nullopt;
  const std::size_t age = choices_.below(std::min<std::size_t>(remembered_.size(), 8));
  return remembered_[remembered_.size() - 1 - age];
}

void Draft::record(const Expansion& expansion) {
  for_each_leaf(expansion.root, [&](const Node& leaf) {
    for (const Touch& touch : leaf.touches) {
      const std::size_t buffer = std::to_underlying(touch.place.buffer);
      if (buffer >= history_.size()) continue;
      declare_access(history_[buffer], touch.place.view, *touch.access, initialises(leaf, touch));
    }
  });
}

void Draft::submit(Step task, const Argument* target) {
  if (has(Feature::kElements)) {
    record(expand_step(library_->graphs, body_, task).value());
  } else if (target != nullptr && !is_staged(tensor(target->view.tensor).direction)) {
    declare_access(history_[std::to_underlying(target->view.tensor)], target->selection,
                   Access::kWrite, /*initialises=*/true);
  }
  append(std::move(task));
}

void Draft::submit(Step task, const Expansion& expansion) {
  record(expansion);
  for_each_leaf(expansion.root, [&](const Node& /*leaf*/) { ++task_count_; });
  append(std::move(task));
}

void Draft::append(Step step) {
  Task& task = *step_as<Task>(step);
  if (!task.args.empty() && sometimes(Feature::kRepeatedViews, 50)) {
    const View& view = choices_.pick(task.args);
    if (std::ranges::find(live_, view.tensor) != live_.end()) remembered_.push_back(view);
  }
  // Gathering edges is what dummies are for.
  const std::uint32_t percent_waiting = std::holds_alternative<DummyTask>(step) ? 70 : 12;
  if (task_names_ > 0 && !std::holds_alternative<AllocationTask>(step) &&
      sometimes(Feature::kAfterEdges, percent_waiting)) {
    for (std::uint32_t edges = choices_.between(1, 3); edges > 0; --edges) {
      task.after.push_back(task_name(choices_.below(task_names_)));
    }
  }
  if (sometimes(Feature::kAfterEdges, 25)) {
    const bool reuse = task_names_ > 0 && choices_.percent(10);
    task.name = task_name(reuse ? choices_.below(task_names_) : task_names_++);
  }
  if (open_.back().steps.empty()) open_.back().steps.reserve(open_.size() == 1 ? 16 : 4);
  open_.back().steps.push_back(std::move(step));
  ++task_count_;
}

std::vector<TensorIndex> Draft::allocate_together(DType dtype, const Shape& shape,
                                                  std::uint32_t count) {
  const auto features = features_;
  turn_off(Feature::kAllocations);
  AllocationTask task;
  while (task.tensors.size() < count) {
    task.tensors.push_back(
        add_tensor({"", dtype, shape, Direction::kTemp, Fill{some_scalar(dtype)}}, true));
    open_.back().tensors.pop_back();
  }
  features_ = features;
  append(task);
  return task.tensors;
}

void Draft::set_element(const Argument& element, Value value) {
  history_[std::to_underlying(element.view.tensor)][element.selection.elements[0]].initialised =
      true;
  open_.back().steps.emplace_back(ElementWrite{element.view, std::move(value)});
}

void Draft::open_scope() {
  open_.emplace_back();
  open_temps_.emplace_back();
}

void Draft::close_scope() {
  for (const TensorIndex temp : open_temps_.back()) {
    std::erase(live_, temp);
    std::erase_if(remembered_, [&](const View& view) { return view.tensor == temp; });
  }
  open_temps_.pop_back();
  Scope scope = std::move(open_.back());
  open_.pop_back();
  open_.back().steps.emplace_back(std::move(scope));
}

Program Draft::finish() && {
  invariant(scope_depth() == 0, "every scope has been closed");
  body_.root = std::move(open_.front());
  renumber_tensors(body_);
  return {std::move(body_), std::move(library_->graphs)};
}

Contract Draft::finish_graph() && {
  invariant(scope_depth() == 0, "every scope has been closed");
  body_.root = std::move(open_.front());
  Contract contract{.scalars = std::move(scalar_dtypes_), .tasks = task_count_};
  std::vector<TensorIndex> params;
  std::erase_if(body_.root.tensors, [&](TensorIndex index) {
    const Tensor& param = tensor(index);
    if (param.direction == Direction::kTemp) return false;
    params.push_back(index);
    contract.params.push_back({param.dtype, param.shape, param.direction});
    return true;
  });
  renumber_tensors(body_, params);
  contract.graph = library_->add(std::move(body_));
  return library_->contracts.emplace_back(std::move(contract));
}

}  // namespace lockstep::props
