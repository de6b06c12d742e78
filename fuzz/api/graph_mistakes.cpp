#include <fmt/core.h>

#include "fuzz/api/mistakes.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

void no_nodes(GraphBody& /*body*/) {}
void one_dummy(GraphBody& body) { body.submit_dummy({}); }

// A call of this is `levels` deep, and each level but the last makes `width` calls.
void nest(GraphBody& body, std::uint32_t levels, std::uint32_t width) {
  for (std::uint32_t call = 0; call < width && levels > 1; ++call)
    body.submit_graph(nest, TaskArgs(), levels - 1, width);
}

Verdict keys(Stage& stage) {
  const std::string first(one_of(stage.choices, {0U, 1U, 1024U, 1025U}), 'k');
  const std::string second = stage.errs() ? first : "other";
  const bool same_body = stage.choices.percent(30);
  stage.graph.submit_graph(GRAPH_KEY(first), no_nodes, TaskArgs());
  stage.graph.submit_graph(GRAPH_KEY(second), same_body ? no_nodes : one_dummy, TaskArgs());
  if (first.size() > 1024) return bad_program("its key is over 1024 bytes");
  return only_if(first == second && !first.empty() && !same_body,
                 bad_program("this run has used its key for another body"));
}

Verdict empty_body(Stage& stage) {
  stage.graph.submit_graph(GraphIdentity{}, {}, TaskArgs());
  return bad_program("its body is empty");
}

Verdict depth(Stage& stage) {
  // The limit holds whether the inner levels are recorded or found.
  if (stage.choices.percent(50))
    stage.graph.submit_graph(nest, TaskArgs(), stage.choices.between(1, 64), 1U);
  const std::uint32_t levels = stage.choices.between(64, 65);
  stage.graph.submit_graph(nest, TaskArgs(), levels, 1U);
  return only_if(levels > 64, bad_program("graph calls nest more than 64 deep"));
}

Verdict expansion(Stage& stage) {
  stage.graph.submit_graph(nest, TaskArgs(), stage.choices.between(27, 40), 2U);
  return bad_program("the graph calls expand to over 67108864 nodes");
}

Verdict wide_boundary(Stage& stage) {
  const std::uint32_t tensors = stage.choices.between(127, 129);
  const std::uint32_t scalars = stage.choices.between(63, 65);
  TaskArgs args;
  for (std::uint32_t index = 0; index < tensors; ++index) args.add_input(stage.input);
  for (std::uint32_t index = 0; index < scalars; ++index) args.add_scalar(index);
  const std::uint32_t tensor = tensors - stage.choices.below(2);
  const std::uint32_t scalar = scalars - stage.choices.below(2);
  stage.graph.submit_graph(
      [](GraphBody& body, KernelId kernel, std::uint32_t last_tensor, std::uint32_t last_scalar) {
        body.submit(
            kernel,
            TaskArgs().add_input(body.tensor(last_tensor)).add_scalar(body.scalar(last_scalar)));
      },
      args, stage.session.noop, tensor, scalar);
  if (tensors > 128 || scalars > 64) return bad_program("the limits are 128 and 64");
  if (tensor == tensors)
    return bad_program(fmt::format("the body asks for tensor {0}, but the call has {0}", tensor));
  return only_if(
      scalar == scalars,
      bad_program(fmt::format("the body asks for scalar {0}, but the call has {0}", scalar)));
}

Verdict declared_tag(Stage& stage) {
  const auto declared = static_cast<Access>(stage.choices.between(1, 4));
  const auto done = static_cast<Access>(stage.choices.between(1, 4));
  stage.graph.submit_graph(
      [](GraphBody& body, KernelId kernel, Access access) {
        body.submit(kernel, TaskArgs().add(body.tensor(0), access));
      },
      TaskArgs().add(stage.data, declared), stage.session.noop, done);
  const bool is_input = declared == Access::kRead;
  return only_if(
      declared != done && (is_input || declared == Access::kReduce),
      failure(is_input ? kWriteToInput : kInvalidProgram,
              fmt::format(
                  "argument 0, a view of \"data\", was added with add_{}, but the body {} it",
                  is_input ? "input" : "reduction", done == Access::kRead ? "reads" : "writes")));
}

Verdict declared_write_of_input(Stage& stage) {
  stage.graph.submit_graph(no_nodes, TaskArgs().add_inout(stage.data, stage.input));
  return failure(kWriteToInput, "argument 1 writes 4 elements of \"input\", the first at [0]");
}

Verdict captured_value(Stage& stage) {
  const std::uint32_t what = stage.choices.below(4);
  const KernelId noop = stage.session.noop;
  // It differs in each build, so these bodies are never found in the cache.
  const TaskId task = stage.noop({}).id();
  const auto outer = [&](GraphBody& body) {
    const TaskScalar scalar = body.scalar(0);
    const auto inner = [&](GraphBody& nested) {
      if (what == 0) nested.submit(noop, TaskArgs().add_input(stage.data));
      if (what == 1) nested.submit(noop, TaskArgs().after(task));
      if (what == 2) nested.submit(noop, TaskArgs().add_scalar(scalar));
      if (what == 3) nested.submit_graph(no_nodes, TaskArgs().add_scalar(scalar));
    };
    body.submit_graph({{}, 1, bytes_of(task)}, inner, TaskArgs());
  };
  stage.graph.submit_graph({{}, 2, bytes_of(task)}, outer, TaskArgs().add_scalar(1));
  return bad_program(what == 0   ? "is not a tensor of this run or graph body"
                     : what == 1 ? "no earlier task of this run or graph body"
                                 : "it takes a boundary scalar of another graph");
}

Verdict caught_exception(Stage& stage) {
  try {
    stage.graph.submit_graph([](GraphBody&) { throw std::range_error("planned"); }, TaskArgs());
  } catch (const std::range_error&) {
    return bad_program("a graph's body threw an exception");
  }
  throw Violation{"a body's exception is lost"};
}

// Calls share a Definition exactly when their construction parameters are equal.
Verdict parameters(Stage& stage) {
  struct Pair {
    std::uint16_t first;
    std::uint16_t second;
  };
  const auto refuse_the_last = [](GraphBody& body, Pair pair, double scale) {
    if (pair.second == 1 && scale == 1) body.refuse({kIoError, "the last pair"});
  };
  bool has_last = false;
  for (int call = 0; call < 3; ++call) {
    const Pair pair{7, static_cast<std::uint16_t>(stage.choices.below(2))};
    const double scale = stage.choices.below(2);
    stage.graph.submit_graph(refuse_the_last, TaskArgs(), pair, scale);
    has_last = has_last || (pair.second == 1 && scale == 1);
  }
  return only_if(has_last, failure(kIoError, "the last pair"));
}

constexpr std::array kGraphMistakes{
    &keys,           &empty_body,       &depth,        &expansion,
    &wide_boundary,  &declared_tag,     &declared_tag, &declared_write_of_input,
    &captured_value, &caught_exception, &parameters};

}  // namespace

std::span<const Mistake> graph_mistakes() { return kGraphMistakes; }

}  // namespace lockstep::fuzz::api
