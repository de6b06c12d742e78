#include "props/generate/extremes.h"

#include <algorithm>

#include "props/generate/calls.h"
#include "props/generate/rehearsal.h"
#include "props/generate/tasks.h"
#include "props/program/limits.h"
#include "props/program/signature.h"

namespace lockstep::props {
namespace {

// Mostly one past a power of two, and the larger the rarer.
std::uint32_t some_edge_count(Choices& choices) {
  const std::uint32_t power = 4U << choices.weighted({2, 1, 3, 4, 4, 3, 2});
  if (power == 256 && choices.percent(40)) return choices.between(300, 330);
  return power + 1 - static_cast<std::uint32_t>(choices.weighted({4, 1, 1}));
}

// Mostly the limit itself, or else just under it or just over some smaller limit.
std::uint32_t some_count_up_to(Choices& choices, std::uint32_t limit) {
  const std::array counts{limit / 4 + 1, limit / 2 + 1, limit - 1, limit, limit};
  return choices.pick(counts);
}

View row_of(TensorIndex tensor, std::uint32_t row) { return {tensor, {Subscript{{Index{row}}}}}; }

TensorIndex declare_rows(Draft& draft, DType dtype, std::uint32_t rows) {
  return draft.declare(dtype, {rows, 1}, Direction::kInOut);
}

void add_fan_in(Draft& draft, std::uint32_t count) {
  const TensorIndex rows = declare_rows(draft, draft.some_dtype(), count);
  for (std::uint32_t row = 0; row < count; ++row) {
    add_lone_writer(draft, draft.resolve(row_of(rows, row)));
  }
  add_reader(draft, draft.resolve({rows}));
}

// The readers are deferred copies, reductions into one element, or plain.
void add_fan_out(Draft& draft, std::uint32_t count) {
  const std::size_t kind = draft.choices().below(3);
  const Argument source = draft.resolve({draft.declare(DType::kI32, {1}, Direction::kInOut)});
  const TensorIndex rows = declare_rows(draft, DType::kI32, count);
  add_lone_writer(draft, source);
  for (std::uint32_t row = 0; row < count; ++row) {
    const Argument target = draft.resolve(row_of(rows, kind == 2 ? 0 : row));
    if (kind == 0) {
      add_transfer(draft, source, target);
    } else if (kind == 1) {
      draft.submit(kernel_task(Kernel::kCopyAsync, {source.view, target.view}), &target);
    } else {
      draft.submit(kernel_task(Kernel::kReduceAdd, {target.view, source.view}), nullptr);
    }
  }
  add_lone_writer(draft, source);
  add_reader(draft, draft.resolve({rows}));
}

// Awaits that are all outstanding until one increment, which waits for a writer of its own.
void add_waiters(Draft& draft, std::uint32_t count) {
  const View counter{draft.declare_private(DType::kU32, {1}, 0)};
  const View step{draft.declare_private(DType::kU32, {1}, 0)};
  draft.submit(kernel_task(Kernel::kFill, {step}, {Scalar(1)}), nullptr);
  draft.submit(kernel_task(Kernel::kReduceAdd, {counter, step}), nullptr);
  const std::uint32_t blocks = draft.choices().percent(50) ? 1 : count / 2 + 1;
  for (std::uint32_t waiting = 0; waiting < count; waiting += blocks) {
    KernelTask task = kernel_task(Kernel::kAwait, {counter}, {Scalar(1)});
    task.blocks = std::int64_t{blocks};
    task.no_dep = {0};
    draft.submit(std::move(task), nullptr);
  }
}

void add_chain(Draft& draft, std::uint32_t count) {
  const Argument link = draft.resolve({declare_rows(draft, draft.some_arithmetic_dtype(), 1)});
  const bool of_dummies = draft.choices().percent(50);
  add_lone_writer(draft, link);
  for (std::uint32_t at = 0; at < count; ++at) {
    if (of_dummies) {
      draft.submit(DummyTask{{.args = {link.view}}}, nullptr);
    } else {
      add_lone_writer(draft, link);
    }
  }
  add_lone_writer(draft, link);
}

// The usual shape of a streamed program: small independent scopes, more than a ring holds.
void add_stream_of_scopes(Draft& draft) {
  const std::uint32_t count = draft.choices().between(3, 20);
  const DType dtype = draft.some_dtype();
  const TensorIndex rows = declare_rows(draft, dtype, count);
  for (std::uint32_t row = 0; row < count; ++row) {
    draft.open_scope();
    const Argument target = draft.resolve(row_of(rows, row));
    add_lone_writer(draft, target);
    if (draft.choices().percent(50)) add_lone_writer(draft, target);
    draft.close_scope();
  }
}

void add_many_tasks(Draft& draft, std::uint32_t count) {
  constexpr std::array kPatterns{add_fan_in,  add_fan_in,  add_fan_out,
                                 add_fan_out, add_waiters, add_chain};
  draft.choices().pick(kPatterns)(draft, count);
}

void add_long_graph(Draft& draft) {
  Draft graph = draft.start_graph();
  add_many_tasks(graph, std::min(some_edge_count(draft.choices()), 129U));
  add_calls(draft, std::move(graph).finish_graph());
}

void add_wide_dummy(Draft& draft) {
  Choices& choices = draft.choices();
  const std::uint32_t count = some_count_up_to(choices, kMaxTensorsOfTask);
  const TensorIndex rows = declare_rows(draft, draft.some_dtype(), count);
  DummyTask task{{}, choices.between(0, count)};
  for (std::uint32_t row = 0; row < count; ++row) {
    task.args.push_back(row_of(rows, row));
    if (row + 1 == count || choices.percent(30))
      add_lone_writer(draft, draft.resolve(task.args[row]));
  }
  draft.submit(std::move(task), nullptr);
  add_lone_writer(draft, draft.resolve(row_of(rows, count - 1)));
}

void add_wide_allocation(Draft& draft) {
  Choices& choices = draft.choices();
  const DType dtype = draft.some_dtype();
  const Shape shape{choices.between(15, 17)};
  const std::vector<TensorIndex> temps =
      draft.allocate_together(dtype, shape, some_count_up_to(choices, kMaxTensorsOfTask));
  for (const TensorIndex temp : temps) {
    if (temp == temps.back() || choices.percent(20)) add_reader(draft, draft.resolve({temp}));
  }
}

// The graph adds some of its scalars, always the last, to some of its parameters, always the last.
void add_wide_call(Draft& draft) {
  Choices& choices = draft.choices();
  const std::uint32_t params = choices.percent(25) ? 1 : some_count_up_to(choices, kMaxGraphArgs);
  const std::uint32_t scalars = some_count_up_to(choices, kMaxGraphScalars);
  Body graph;
  while (graph.params.size() < params)
    graph.params.push_back('p' + std::to_string(graph.params.size()));
  while (graph.scalars.size() < scalars)
    graph.scalars.push_back('k' + std::to_string(graph.scalars.size()));
  for (std::uint32_t left = choices.between(1, 6); left > 0; --left) {
    const View param{TensorIndex{left == 1 ? params - 1 : choices.below(params)}};
    const ScalarIndex scalar{left == 1 ? scalars - 1 : choices.below(scalars)};
    graph.root.steps.emplace_back(kernel_task(Kernel::kAddScalar, {param, param}, {scalar}));
  }
  GraphCall call{{}, draft.library().add(graph)};
  if (choices.percent(30)) call.graph = draft.library().add(forwarding_graph(graph, call.graph));

  const DType dtype = draft.some_arithmetic_dtype();
  const bool share_a_buffer = choices.percent(60);
  const TensorIndex rows = declare_rows(draft, dtype, params);
  for (std::uint32_t row = 0; row < params; ++row) {
    call.args.push_back(share_a_buffer ? row_of(rows, row) : View{declare_rows(draft, dtype, 1)});
  }
  for (std::uint32_t calls = choices.between(1, 2); calls > 0; --calls) {
    call.scalars.clear();
    while (call.scalars.size() < scalars) call.scalars.emplace_back(draft.some_scalar(dtype));
    try_call(draft, call);
  }
}

}  // namespace

void add_extreme(Draft& draft) {
  switch (draft.choices().weighted({9, 4, 2, 2, 4, 5, 4})) {
    case 0: return add_many_tasks(draft, some_edge_count(draft.choices()));
    case 1: return add_long_graph(draft);
    case 2: return add_wide_dummy(draft);
    case 3: return add_wide_allocation(draft);
    case 4: return add_rivals_for_cores(draft);
    case 5: return add_stream_of_scopes(draft);
    default: return add_wide_call(draft);
  }
}

}  // namespace lockstep::props
