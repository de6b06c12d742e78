#include "props/generate/added_mistakes.h"

#include "props/generate/calls.h"
#include "props/generate/edit.h"
#include "props/generate/views.h"
#include "props/program/limits.h"
#include "props/program/signature.h"

namespace lockstep::props {
namespace {

void insert_somewhere(Body& body, std::vector<Step> steps, Choices& choices) {
  const std::vector<Scope*> scopes = scopes_of(body);
  std::vector<Step>& list = choices.pick(scopes)->steps;
  list.insert(list.begin() + choices.below(list.size() + 1), steps.begin(), steps.end());
}

View unwritten_temp(Body& body, Shape shape) {
  const TensorIndex temp = add_filled_temp(body, DType::kI32, std::move(shape));
  body.tensor(temp).contents = {};
  return {temp};
}

KernelTask fill_with(const View& view, Value value) {
  return kernel_task(Kernel::kFill, {view}, {std::move(value)});
}

// The orchestration reads the element, for a task that could take any value.
Step get_of(Program& program, const View& element) {
  const View flag{add_filled_temp(program, DType::kI32, {1})};
  KernelTask task = fill_with(flag, Scalar(1));
  task.predicate = {flag, Relation::kEqual, ElementRead{element}};
  return task;
}

}  // namespace

Step some_use(Program& program, const View& view, Choices& choices) {
  switch (choices.below(4)) {
    case 0: return fill_with(view, Scalar(1));
    case 1: return kernel_task(Kernel::kCopy, {view, view});
    case 2: return DummyTask{{.args = {view}}, choices.below(2)};
    default: program.graphs["idle"] = {.params = {"p"}}; return GraphCall{{.args = {view}}, "idle"};
  }
}

ErrorCode add_unknown_kernel(Program& /*program*/, Body& body, Choices& choices) {
  KernelTask task;
  if (choices.percent(30)) task = kernel_task(Kernel::kRoll, {unwritten_temp(body, {1})});
  choices.pick(task.kernels) = "softmax";
  insert_somewhere(body, {task}, choices);
  return ErrorCode::kInvalidProgram;
}

ErrorCode add_endless_call(Program& program, Body& body, Choices& choices) {
  const Body model{.params = {"p"}};
  const bool recurses = choices.percent(70);
  const std::size_t length = recurses ? choices.between(1, 3) : kMaxCallDepth + 1;
  const auto name = [](std::size_t link) { return "link" + std::to_string(link); };
  for (std::size_t link = 0; link < length; ++link) {
    const bool is_end = !recurses && link + 1 == length;
    program.graphs[name(link)] =
        is_end ? model : forwarding_graph(model, name((link + 1) % length));
  }
  // A chain that was recorded at a lawful depth must still be refused when it is called from
  // deeper.
  const View arg = unwritten_temp(body, {2});
  std::vector<Step> calls{GraphCall{{.args = {arg}}, name(0)}};
  if (!recurses && choices.percent(50))
    calls.emplace(calls.begin(), GraphCall{{.args = {arg}}, name(8)});
  insert_somewhere(body, std::move(calls), choices);
  return ErrorCode::kInvalidProgram;
}

ErrorCode add_misfit_call_scalar(Program& program, Body& body, Choices& choices) {
  constexpr std::array kKernels{Kernel::kFill, Kernel::kAddScalar, Kernel::kStamp, Kernel::kAwait};
  constexpr auto kWrong = std::to_array<Scalar>({1e39, 0.5, -1, std::int64_t{1} << 32});
  const Kernel kernel = choices.pick(kKernels);
  const Body graph{
      .root = {.steps = {kernel_task(kernel, std::vector<View>(signature_of(kernel).arg_count),
                                     {ScalarIndex{0}})}},
      .params = {"p"},
      .scalars = {"k"}};
  program.graphs["picky"] = graph;
  program.graphs["relay"] = forwarding_graph(graph, "picky");
  const View arg{add_filled_temp(body, DType::kU32, {kernel == Kernel::kAwait ? 1U : 17U})};
  const auto call = [&](Scalar scalar) -> Step {
    return GraphCall{{.args = {arg}, .scalars = {scalar}}, choices.percent(50) ? "relay" : "picky"};
  };
  insert_somewhere(body, {call(0), call(choices.pick(kWrong))}, choices);
  return ErrorCode::kInvalidProgram;
}

ErrorCode add_false_initialiser(Program& /*program*/, Body& body, Choices& choices) {
  const View temp = unwritten_temp(body, {choices.between(1, 4)});
  KernelTask guarded = fill_with(temp, Scalar(2));
  guarded.predicate = {{add_filled_temp(body, DType::kI32, {1})}, Relation::kEqual, Scalar(1)};
  const Step first = choices.percent(35) ? Step(DummyTask{{.args = {temp}}}) : Step(guarded);
  insert_somewhere(body, {first, kernel_task(Kernel::kRoll, {temp})}, choices);
  return ErrorCode::kUninitializedRead;
}

ErrorCode add_scope_in_manual(Program& /*program*/, Body& body, Choices& choices) {
  insert_somewhere(body, {Scope{.steps = {Scope{}}, .manual = true}}, choices);
  return ErrorCode::kInvalidProgram;
}

ErrorCode add_unsatisfied_await(Program& /*program*/, Body& body, Choices& choices) {
  const View counter{add_filled_temp(body, DType::kU32, {1}, 0)};
  const View one{add_filled_temp(body, DType::kU32, {1})};
  const Step increment = kernel_task(Kernel::kReduceAdd, {counter, one});
  std::vector<Step> steps(choices.below(3), increment);
  const std::int64_t wanted = choices.percent(25) ? std::int64_t{1} << 31 : std::ssize(steps) + 1;
  steps.emplace_back(kernel_task(Kernel::kAwait, {counter}, {Scalar(wanted)}));
  // This one would satisfy the await, if it did not have to wait for it.
  const bool comes_too_late = choices.percent(50);
  if (comes_too_late) steps.push_back(increment);
  // The root is never manual, so these stay in order.
  std::vector<Step>& list = body.root.steps;
  list.insert(list.begin() + choices.below(list.size() + 1), steps.begin(), steps.end());
  return ErrorCode::kDeadlock;
}

ErrorCode add_late_element_access(Program& program, const Expansion& expansion, Choices& choices) {
  std::vector<const Touch*> touches;
  for_each_leaf(expansion.root, [&](const Node& leaf) {
    for (const Touch& touch : leaf.touches) {
      const Direction direction =
          expansion.buffers[std::to_underlying(touch.place.buffer)]->direction;
      if (is_returned(direction) && !touch.place.view.elements.empty()) touches.push_back(&touch);
    }
  });
  View element;
  bool is_written = true;
  if (touches.empty()) {
    element = {add_filled_temp(program, DType::kI32, {1})};
    program.root.steps.emplace_back(DummyTask{{.args = {element}}});
  } else {
    const Touch& touch = *choices.pick(touches);
    const TensorIndex tensor{std::to_underlying(touch.place.buffer)};
    const std::int64_t at = choices.pick(touch.place.view.elements);
    element = flat_view(tensor, program.tensor(tensor).shape, {at, at + 1});
    is_written = touch.access != Access::kRead;
  }
  // By the end, every element of an out tensor is initialised.
  Step access = is_written && choices.percent(50) ? get_of(program, element)
                                                  : ElementWrite{element, Scalar(1)};
  program.root.steps.push_back(std::move(access));
  return ErrorCode::kHostElementAccess;
}

ErrorCode add_bad_element_access(Program& program, Choices& choices) {
  View view = unwritten_temp(program, {2});
  const auto add = [&](Step step, ErrorCode code) {
    insert_somewhere(program, {std::move(step)}, choices);
    return code;
  };
  const auto add_either = [&](ErrorCode code) {
    return add(choices.percent(50) ? get_of(program, view) : ElementWrite{view, Scalar(1)}, code);
  };
  const std::uint32_t fault = choices.below(5);
  if (fault == 0) return add_either(ErrorCode::kInvalidProgram);
  view.ops.emplace_back(Subscript{{Index{fault == 1 ? 2 : 1}}});
  if (fault == 1) return add_either(ErrorCode::kViewOutOfBounds);
  if (fault == 2) return add(get_of(program, view), ErrorCode::kUninitializedRead);
  if (fault == 3) return add(ElementWrite{view, Scalar(0.5)}, ErrorCode::kInvalidProgram);
  program.tensor(view.tensor).direction = Direction::kIn;
  program.tensor(view.tensor).contents = Fill{1};
  return add(ElementWrite{view, Scalar(0.5)}, ErrorCode::kWriteToInput);
}

}  // namespace lockstep::props
