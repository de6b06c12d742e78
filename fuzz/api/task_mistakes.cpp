#include <fmt/core.h>

#include "fuzz/api/mistakes.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

Verdict many_arguments(Stage& stage) {
  const std::uint32_t tensors = stage.choices.between(31, 33);
  const std::uint32_t scalars = stage.choices.between(15, 17);
  TaskArgs args;
  for (std::uint32_t index = 0; index < tensors; ++index) args.add_input(stage.data);
  for (std::uint32_t index = 0; index < scalars; ++index) args.add_scalar(index);
  stage.noop(args.name(std::string("wide")));
  return only_if(
      tensors > 32 || scalars > 16,
      bad_program(fmt::format("it has {} tensors and {} scalars; the limits are 32 and 16", tensors,
                              scalars),
                  " \"wide\" (kernel \"noop\", mistakes.h:"));
}

Verdict block_count(Stage& stage) {
  const auto blocks =
      one_of<std::int64_t>(stage.choices, {1, 2, 0, -1, (1 << 24) + 1, (1LL << 32) + 1});
  stage.noop(TaskArgs().blocks(blocks));
  return only_if(blocks != 1 && blocks != 2,
                 bad_program(fmt::format("it has {} blocks; use 1 to 16777216", blocks)));
}

Verdict sync_width(Stage& stage) {
  const std::uint32_t lanes = stage.choices.below(8);
  const auto on = [&](std::uint32_t lane) {
    return (lanes >> lane & 1) != 0 ? std::optional(stage.session.noop) : std::nullopt;
  };
  const bool is_vector = lanes == 2 || lanes == 4;
  const std::uint32_t places = stage.session.worker.arch().clusters * (is_vector ? 2 : 1);
  require_equal(is_vector ? stage.graph.vector_core_count() : stage.graph.cluster_count(), places,
                "the core count");
  const bool errs = stage.errs();
  stage.graph.submit(MixKernels{on(0), on(1), on(2)},
                     TaskArgs().blocks(places + errs).sync_start());
  if (lanes == 0) return bad_program("it names no kernel");
  return only_if(errs, failure(kSyncStartTooWide, fmt::format("its {} blocks", places + 1),
                               fmt::format("holds {} at once", places)));
}

Verdict wrong_kernel(Stage& stage) {
  const Builtins& builtins = stage.session.builtins;
  const TaskArgs fill = TaskArgs().add_output(stage.data).add_scalar(1);
  switch (stage.choices.below(5)) {
    case 0: {
      const auto id = std::to_underlying(builtins.fill) ^
                      one_of<std::uint64_t>(stage.choices, {1, 16, 1 << 15, 1 << 16, 1ULL << 63});
      stage.graph.submit(KernelId{id}, fill);
      return bad_program(fmt::format("kernel id {} is unknown", id));
    }
    case 1:
      stage.graph.submit(MixKernels{.aic = builtins.fill}, fill);
      return bad_program("\"fill\" is a kernel for AIV cores");
    case 2:
      stage.graph.submit(MixKernels{.aic = stage.session.noop, .aiv1 = builtins.matmul}, fill);
      return bad_program("\"matmul\" is a kernel for AIC cores", "kernel \"noop\"+\"matmul\"");
    case 3:
      stage.graph.submit(builtins.fill, TaskArgs().add_output(stage.data));
      return bad_program("\"fill\" takes 1 tensors and 1 scalars, not 1 and 0");
    default:
      stage.graph.submit(builtins.fill, TaskArgs(fill).add_input(stage.input));
      return bad_program("\"fill\" takes 1 tensors and 1 scalars, not 2 and 1");
  }
}

Verdict weak_tag(Stage& stage) {
  const std::array<const char*, 4> names{"input", "output", "inout", "reduction"};
  const std::uint32_t tag = stage.choices.below(4);
  stage.graph.submit(
      stage.session.builtins.copy,
      TaskArgs().add_input(stage.input).add(stage.data.select(1, 0), static_cast<Access>(tag + 1)));
  return only_if(
      tag == 0 || tag == 3,
      bad_program(fmt::format("argument 1 was added with add_{}, but \"copy\" uses it as "
                              "its output; use add_output",
                              names[tag])));
}

Verdict predicates(Stage& stage) {
  const auto first = static_cast<Comparison>(stage.choices.below(8));
  const std::uint32_t elements = one_of(stage.choices, {1U, 1U, 0U, 2U});
  TaskArgs args = TaskArgs().only_if(stage.input.slice(0, 0, elements), first, 0);
  const bool has_second = stage.choices.percent(30);
  if (has_second) args.only_if(stage.input.at({1}), Comparison::kLess, 0);
  stage.noop(args);
  if (first == Comparison::kAlways) return std::nullopt;
  if (has_second) return bad_program("it has 2 predicates");
  return only_if(elements != 1 || first > Comparison::kGreaterOrEqual,
                 bad_program("its predicate must compare exactly one element"));
}

Verdict coreless_form(Stage& stage) {
  const bool allocates = stage.choices.percent(50);
  const std::uint32_t extra = stage.choices.below(8);
  TaskArgs args;
  if (extra != 7) args.add_output(NewTensor{DType::kU32, {2}});
  if (extra == 1) args.blocks(2);
  if (extra == 2) args.sync_start();
  if (extra == 3) args.only_if(stage.input.at({0}), Comparison::kEqual, 0);
  if (extra == 4) args.add_scalar(1);
  if (extra == 5) args.add_input(stage.input);
  if (extra == 6) args.after(stage.noop({}).id());
  allocates ? stage.graph.submit_allocation(args) : stage.graph.submit_dummy(args);
  const char* what = allocates ? "(allocation, " : "(dummy, ";
  if (extra == 0) return std::nullopt;
  if (extra <= 3)
    return bad_program("only a kernel task has blocks, sync_start or a predicate", what);
  if (extra == 4) return bad_program("it takes no scalars", what);
  return only_if(allocates, bad_program("it takes one or more new tensors and nothing else", what));
}

Verdict derived_tags(Stage& stage) {
  stage.noop(TaskArgs().add_tensors(stage.data));
  return bad_program("only a graph call takes add_tensors");
}

// Gives the words that lead up to what is wrong with the view.
std::string use_somehow(Stage& stage, const Tensor& view) {
  const TaskArgs lead = TaskArgs().add_input(stage.input);
  switch (stage.choices.below(4)) {
    case 0: stage.noop(TaskArgs(lead).add_input(view)); break;
    case 1: stage.noop(TaskArgs(lead).add_output(view, view)); break;
    case 2: stage.graph.submit_graph([](GraphBody&) {}, TaskArgs(lead).add_tensors(view)); break;
    default: stage.noop(TaskArgs().only_if(view, Comparison::kEqual, 0)); return "its predicate ";
  }
  return "argument 1 ";
}

Verdict foreign_tensor(Stage& stage) {
  const Tensor last = stage.graph.allocate({DType::kU32, {1}});
  const Tensor unborn(last.build(), BufferId{std::to_underlying(last.buffer()) + 1}, last.layout());
  const Tensor foreign = one_of(stage.choices, {Tensor(), stage.stale_tensor, unborn});
  require(!stage.graph.creator_of(foreign), "a foreign tensor has a creator");
  return bad_program(use_somehow(stage, foreign) + "is not a tensor of this run or graph body");
}

Verdict foreign_task(Stage& stage) {
  const TaskId sound = stage.noop({}).id();
  const TaskId unborn{std::to_underlying(sound) + 1};
  const std::array ids{sound,
                       one_of(stage.choices, {sound, unborn, stage.stale_task, TaskId::kNone})};
  stage.noop(TaskArgs().after(ids).after(std::nullopt));
  return only_if(ids[1] != sound, bad_program("it waits for an id that no earlier task"));
}

Verdict bad_view(Stage& stage) {
  const Tensor& data = stage.data;
  const std::array<std::uint32_t, 6> six{1, 1, 1, 1, 4, 6};
  const std::array<std::int64_t, 2> negative{-4, -6};
  struct Case {
    Tensor view;
    const char* phrase;
    ErrorCode code = kInvalidProgram;
  };
  const auto cases = std::to_array<Case>({
      {data.slice(2, 0, 1), "shape [4, 6] has no dimension 2"},
      {data.slice(0, 0, 1, 0), "a step must be positive, not 0"},
      {data.slice(0, -1, 1), "slice -1:1 does not fit dimension 0", kViewOutOfBounds},
      {data.slice(0, 2, 1), "slice 2:1 does not fit dimension 0", kViewOutOfBounds},
      {data.slice(1, 0, 7), "of shape [4, 6]; keep it within 0:6", kViewOutOfBounds},
      {data.view({2}, {0, 0}), "a box in shape [4, 6] needs 2 sizes"},
      {data.view({2, 2}, {0, -1}), "a box in shape [4, 6] needs 2 sizes"},
      {data.view({2, 2}, {3, 0}), "slice 3:5 does not fit dimension 0", kViewOutOfBounds},
      {data.at({1}), "a box in shape [4, 6] needs 2 sizes"},
      {data.select(2, 0), "has no dimension 2"},
      {data.select(1, 6), "index 6 does not fit dimension 1", kViewOutOfBounds},
      {data.select(0, -1), "index -1 does not fit dimension 0", kViewOutOfBounds},
      {data.transpose(2, 0), "has no dimension 2"},
      {data.permute({0}), "a permutation must name each dimension of [4, 6] once"},
      {data.permute({1, 1}), "a permutation must name each dimension"},
      {data.permute({2, 0}), "a permutation must name each dimension"},
      {data.reshape({25}), "a reshape of [4, 6] needs 1 to 5 dimensions and 24 elements"},
      {data.reshape(Shape::from<std::uint32_t>(six)), "needs 1 to 5 dimensions"},
      {data.reshape(Shape::from<std::int64_t>(negative)), "needs 1 to 5 dimensions"},
      {data.transpose().reshape({24}), "only a contiguous view can be reshaped"},
  });
  require(data.status() && data.size() == 24 && data.size(2) + data.size(5) == 0,
          "sizes are wrong");
  const auto& [view, phrase, code] = stage.choices.pick(cases);
  // Later operations pass the first fault on.
  const Tensor later =
      one_of(stage.choices,
             {view, view.slice(7, 0, 0), view.view({1}, {0}), view.at({0, 0, 0}), view.select(7, 0),
              view.transpose(7, 8), view.permute({0}), view.reshape({1})});
  return failure(code, use_somehow(stage, later) + "is a bad view of \"data\": ", phrase);
}

Verdict scopes_in_any_order(Stage& stage) {
  std::array<std::unique_ptr<Scope>, 3> scopes;
  std::array<Tensor, 3> tensors;
  const std::array<const char*, 3> names{"outer", "middle", "inner"};
  for (std::size_t at = 0; at < scopes.size(); ++at) {
    // NOLINTNEXTLINE(modernize-make-unique): it cannot move.
    scopes[at].reset(new Scope(stage.graph.scope()));
    tensors[at] = stage.graph.allocate({DType::kU32, {1}, names[at], 3});
  }
  for (std::uint32_t left = stage.choices.below(4); left > 0; --left)
    stage.choices.pick(scopes).reset();
  const std::uint32_t used = stage.choices.below(3);
  const std::string lead = use_somehow(stage, tensors[used]);
  return only_if(scopes[used] == nullptr,
                 bad_program(fmt::format("{}uses element [0] of \"{}\", after its scope closed",
                                         lead, names[used])));
}

Verdict scope_in_manual_scope(Stage& stage) {
  const Scope outer = stage.graph.manual_scope();
  const bool errs = stage.errs();
  const Scope inner = errs ? stage.graph.scope() : stage.graph.manual_scope();
  return only_if(errs, bad_program("opens inside a manual one"));
}

Verdict bad_temporary(Stage& stage) {
  const std::string name(stage.choices.between(1024, 1025), 'n');
  const auto cases = std::to_array<std::pair<NewTensor, Verdict>>({
      {{DType{15}, {1}, "t"}, bad_program("tensor \"t\": it needs a known dtype")},
      {{DType::kU8, {}, "t"}, bad_program("1 to 5 dimensions")},
      {{DType::kU8, {1 << 16, 0, 1 << 16}}, bad_program("at most 4294967295 elements")},
      {{DType::kU8, {65535, 0, 65537}}, std::nullopt},
      {{DType::kU8, {1}, name},
       only_if(name.size() > 1024, bad_program("its name is over 1024 bytes"))},
      {{DType::kU8, {1}, "t", 256},
       bad_program("the initial value of \"t\", 256, is not a value of u8")},
  });
  const auto& [request, verdict] = stage.choices.pick(cases);
  switch (stage.choices.below(3)) {
    case 0: std::ignore = stage.graph.allocate(request); break;
    case 1: stage.noop(TaskArgs().add_output(request)); break;
    default: stage.graph.submit_graph([](GraphBody&) {}, TaskArgs().add_output(request));
  }
  return verdict;
}

Verdict missing_output(Stage& stage) {
  const std::uint32_t outputs = stage.choices.below(11);
  TaskArgs args = TaskArgs().no_dep();
  for (std::uint32_t index = 0; index < outputs; ++index)
    args.add_output(NewTensor{DType::kU8, {index + 1}});
  const Submitted task = stage.noop(args);
  const std::uint32_t asked = stage.choices.below(outputs + 1);
  const Tensor output = task.output(asked);
  if (asked == outputs)
    return bad_program(fmt::format("output {0} is asked of a task that allocates {0}", asked));
  require_equal(output.size(), asked + 1, "the output's size");
  require(stage.graph.creator_of(output) == task.id() && !stage.graph.creator_of(stage.data),
          "a creator is wrong");
  return std::nullopt;
}

Verdict own_refusal(Stage& stage) {
  const auto code = static_cast<ErrorCode>(stage.choices.below(std::to_underlying(kIoError) + 1));
  stage.graph.refuse({code, "the first reason"});
  stage.graph.refuse({kDeadlock, "another"});
  return failure(code, "the first reason");
}

// Orchestration's own calls.

Orchestration& orchestration_of(Stage& stage) { return static_cast<Orchestration&>(stage.graph); }

Verdict missing_argument(Stage& stage) {
  Orchestration& graph = orchestration_of(stage);
  require(graph.scalar(0) == Scalar(5), "the run's scalar is wrong");
  switch (stage.choices.below(3)) {
    case 0:
      std::ignore = graph.tensor(3);
      return bad_argument("asks for tensor 3, but the run has 3");
    case 1:
      std::ignore = graph.scalar(1);
      return bad_argument("asks for scalar 1, but the run has 1");
    default:
      std::ignore = graph.tensor("dat");
      return bad_argument("tensor \"dat\", but 0 of the run's");
  }
}

Verdict bad_element(Stage& stage) {
  Orchestration& graph = orchestration_of(stage);
  switch (stage.choices.below(7)) {
    case 0:
      std::ignore = graph.get(stage.data.select(0, 1));
      return bad_program("get takes one element, not 6 elements of \"data\", the first at [1, 0]");
    case 1:
      graph.set(stage.data.slice(0, 0, 0), 1);
      return bad_program("set takes one element, not an empty view of \"data\"");
    case 2:
      std::ignore = graph.get(stage.stale_tensor);
      return bad_program("get is not a tensor of this run");
    case 3:
      std::ignore = graph.get(graph.allocate({DType::kU8, {2}, "t"}).at({1}));
      return failure(kUninitializedRead,
                     "get reads element [1] of \"t\", which nothing has written");
    case 4:
      graph.set(stage.input, {2}, 1);
      return failure(kWriteToInput, "set writes element [2] of \"input\"");
    case 5:
      graph.set(stage.data, {1, 2}, -1);
      return bad_program(
          "set writes -1 to element [1, 2] of \"data\", which is not a value of u32");
    default: {
      const std::uint32_t at = stage.choices.below(4);
      const std::uint32_t value = 100 * (at + 1);
      require_equal(graph.get<std::uint8_t>(stage.input, {at}), value < 256 ? value : 0,
                    "the element");
      return only_if(value >= 256, bad_program(fmt::format("reads {} as an integer type", value)));
    }
  }
}

constexpr std::array kTaskMistakes{
    &many_arguments, &block_count,   &sync_width,          &wrong_kernel,          &weak_tag,
    &predicates,     &coreless_form, &derived_tags,        &foreign_tensor,        &foreign_task,
    &bad_view,       &bad_view,      &scopes_in_any_order, &scope_in_manual_scope, &bad_temporary,
    &missing_output, &own_refusal};
constexpr std::array kOrchestrationMistakes{&missing_argument, &bad_element, &bad_element};

}  // namespace

std::span<const Mistake> task_mistakes() { return kTaskMistakes; }
std::span<const Mistake> orchestration_mistakes() { return kOrchestrationMistakes; }

}  // namespace lockstep::fuzz::api
