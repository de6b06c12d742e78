#include "conformance/sources/orchestration_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/check/reference_sizes.h"
#include "conformance/sources/body_text.h"
#include "props/program/signature.h"
#include "props/program/walk.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

using props::Kernel;

// On the reference.
constexpr std::size_t kMostDummyTensors = 32;

// In the order of DType, props::Relation and props::Kernel.
constexpr std::array<std::string_view, kDTypeCount> kDataTypes{
    "FLOAT32", "FLOAT16", "INT32",  "INT16", "INT8",      "UINT8",   "BFLOAT16", "INT64",
    "UINT64",  "UINT16",  "UINT32", "BOOL",  "FP8E4M3FN", "FP8E8M0", "FP4E2M1"};
constexpr std::array<std::string_view, 6> kPredicateOps{"EQ", "NE", "LT", "LE", "GT", "GE"};
constexpr std::array<std::string_view, props::kSignatures.size()> kOperations{
    "kFill",   "kCopy",  "kAdd",        "kMul",  "kAddScalar", "kAccumulate",
    "kMatmul", "kStamp", "kAccumulate", "kCopy", "kAwait",     "kRoll"};

std::string data_type(DType dtype) {
  return fmt::format("DataType::{}", kDataTypes[std::to_underlying(dtype)]);
}
std::string type_number(DType dtype) { return fmt::format("type_of({})", data_type(dtype)); }
std::string unsigned_number(std::uint64_t value) { return fmt::format("uint64_t{{{}U}}", value); }

// A value as numbers.h carries it. Both are C++.
struct Number {
  std::string type = unsigned_number(0);
  std::string bits = unsigned_number(0);
  // Whether the bits are an int64_t that is known now.
  bool is_signed_constant = false;
};

Number number_of(Scalar value) {
  if (value.kind() == Scalar::Kind::kFloat) {
    return {"kFloat64",
            fmt::format("{} /* {} */", unsigned_number(value.bits()), to_string(value))};
  }
  const bool is_signed = value.kind() == Scalar::Kind::kSigned;
  return {type_number(is_signed ? DType::kI64 : DType::kU64), unsigned_number(value.bits()),
          is_signed};
}

std::string count_of(props::Query query) {
  return query == props::Query::kClusters ? "rt_available_cluster_count()"
                                          : "rt_available_aiv_count()";
}

// Every kernel takes these four.
std::vector<std::string> scalars_for(std::string_view operation, const Number& number,
                                     std::uint64_t detail) {
  return {fmt::format("Operation::{}", operation), number.type, number.bits,
          unsigned_number(detail)};
}

// One body of the program, being written into some function.
struct Frame {
  const props::Body& body;
  BodyText& text;
  // By TensorIndex.
  std::vector<ViewExpression> tensors;
  std::vector<Number> scalars;
  // What all its tasks wait for.
  TaskNumbers after;
  std::vector<std::vector<props::TaskIndex>> named = props::after_edges(body);
  // For each of its tasks so far, the submissions that stand for it.
  std::vector<TaskNumbers> tasks;

  [[nodiscard]] ViewExpression view(const props::View& source) const {
    return tensors[std::to_underlying(source.tensor)].after(source.ops);
  }
};

class Writer {
 public:
  Writer(const props::Program& program, bool keeps_graphs)
      : program_(program), keeps_graphs_(keeps_graphs) {
    props::for_each_step(program.root, [this](const props::Step& step) {
      if (const auto* write = std::get_if<props::ElementWrite>(&step))
        host_accessed_.insert(write->view.tensor);
      props::for_each_value(step, [this](const props::Value& value) {
        if (const auto* read = std::get_if<props::ElementRead>(&value))
          host_accessed_.insert(read->view.tensor);
      });
    });
  }

  Result<OrchestrationText> write() {
    BodyText entry;
    Frame top{program_, entry};
    write_body(top);
    if (error_) return std::unexpected(*error_);
    return OrchestrationText{
        fmt::format(
            "// Written by `lockstep export`.\n#include \"submission.h\"\n\n{}"
            "extern \"C\" __attribute__((visibility(\"default\"))) PTO2OrchestrationConfig\n"
            "aicpu_orchestration_config(const ChipTaskArgs&) {{\n  return {{{}}};\n}}\n\n{}",
            graphs_, arguments_,
            entry.as_function("extern \"C\" __attribute__((visibility(\"default\"))) void\n"
                              "aicpu_orchestration_entry(const ChipTaskArgs& run)")),
        entry.tasks()};
  }

 private:
  void write_body(Frame& frame) {
    frame.tensors.resize(frame.body.params.size() + frame.body.tensors.size());
    write_scope(frame, frame.body.root);
  }

  void write_scope(Frame& frame, const props::Scope& scope) {
    for (const props::TensorIndex index : scope.tensors) declare(frame, index);
    for (const props::Step& step : scope.steps) {
      if (const auto* inner = std::get_if<props::Scope>(&step)) {
        frame.text.open_scope(inner->manual);
        write_scope(frame, *inner);
        frame.text.close_scope();
      } else if (const auto* write = std::get_if<props::ElementWrite>(&step)) {
        const Number value = number(frame, write->value);
        const ViewExpression element = frame.view(write->view);
        frame.text.add_line(fmt::format("set_tensor_data({}, {}, {}, convert({}, {}, {}));",
                                        element.text, element.rank, dims_expression({}), value.type,
                                        value.bits, data_type(element.dtype)));
      } else {
        const std::uint32_t first = frame.text.tasks();
        write_task(frame, step);
        TaskNumbers& submissions = frame.tasks.emplace_back();
        for (std::uint32_t task = first; task < frame.text.tasks(); ++task)
          submissions.insert(task);
      }
    }
  }

  // `initial` is C++ for an element's bits, or empty.
  ViewExpression allocate(BodyText& text, const props::Tensor& tensor, const std::string& initial) {
    const std::string name = fmt::format("t{}", buffers_);
    text.add_line(fmt::format("TensorCreateInfo {}_request({}, {}, {});  // {}", name,
                              dims_expression(tensor.shape), tensor.shape.size(),
                              data_type(tensor.dtype), in_quotes(tensor.name)));
    if (!initial.empty())
      text.add_line(fmt::format("{}_request.set_initial_value({});", name, initial));
    text.add_line(
        fmt::format("const TaskOutputTensors {0}_owner = alloc_tensors({0}_request);", name));
    text.add_line(fmt::format("const ChipTensor& {0} = {0}_owner.get_ref(0);", name));
    return ViewExpression::whole(name, buffers_++, tensor);
  }

  void declare(Frame& frame, props::TensorIndex index) {
    const props::Tensor& tensor = frame.body.tensor(index);
    ViewExpression& whole = frame.tensors[std::to_underlying(index)];
    if (tensor.direction != Direction::kTemp) {
      whole = ViewExpression::whole(fmt::format("t{}", buffers_), buffers_, tensor);
      ++buffers_;
      frame.text.add_line(fmt::format("const ChipTensor& {} = run.tensor({}).ref();  // {}",
                                      whole.text, arguments_++, in_quotes(tensor.name)));
      return;
    }
    // The reference's host-built runtime has no initial values, so a task fills it if one can.
    const auto* fill = std::get_if<props::Fill>(&tensor.contents);
    const bool is_preset =
        fill != nullptr && &frame.body == &program_ && host_accessed_.contains(index);
    whole = allocate(frame.text, tensor,
                     is_preset ? unsigned_number(*encode_element(fill->value, tensor.dtype)) : "");
    if (fill == nullptr || is_preset) return;
    frame.text.add_task({.comment = "its initial value",
                         .submission = "rt_submit_aiv_task(kOneTensorAiv, args).task_id()",
                         .tensors = {{whole, Access::kWrite}},
                         .scalars = scalars_for("kFill", number_of(fill->value), 2)});
  }

  Number number(Frame& frame, const props::Value& value) {
    if (const auto* constant = std::get_if<Scalar>(&value)) return number_of(*constant);
    if (const auto* index = std::get_if<props::ScalarIndex>(&value))
      return frame.scalars[std::to_underlying(*index)];
    if (const auto* query = std::get_if<props::Query>(&value)) {
      return {type_number(DType::kI32), fmt::format("to_u64({})", count_of(*query))};
    }
    const ViewExpression element = frame.view(std::get<props::ElementRead>(value).view);
    const std::string name = fmt::format("e{}", elements_++);
    frame.text.add_line(fmt::format("const uint64_t {} = get_tensor_data({}, {}, {});", name,
                                    element.text, element.rank, dims_expression({})));
    return {type_number(element.dtype), name};
  }

  void write_task(Frame& frame, const props::Step& step) {
    if (const auto* allocation = std::get_if<props::AllocationTask>(&step)) {
      for (const props::TensorIndex index : allocation->tensors) declare(frame, index);
      return;
    }
    const props::Task& task = *props::step_as<props::Task>(step);
    TaskText text{.comment = fmt::format("{} {}", &frame.body == &program_ ? "task" : "node",
                                         frame.tasks.size()),
                  .after = frame.after};
    if (!task.name.empty()) text.comment += " " + in_quotes(task.name);
    for (const props::TaskIndex earlier : frame.named[frame.tasks.size()]) {
      const TaskNumbers& submissions = frame.tasks[std::to_underlying(earlier)];
      text.after.insert(submissions.begin(), submissions.end());
    }
    for (std::uint32_t arg = 0; arg < task.args.size(); ++arg) {
      text.tensors.push_back(
          {frame.view(task.args[arg]), Access::kRead, std::ranges::count(task.no_dep, arg) != 0});
    }
    std::vector<Number> scalars;
    scalars.reserve(task.scalars.size());
    for (const props::Value& value : task.scalars) scalars.push_back(number(frame, value));

    if (const auto* call = std::get_if<props::GraphCall>(&step)) {
      write_call(frame, *call, std::move(text), std::move(scalars));
      return;
    }
    if (const auto* dummy = std::get_if<props::DummyTask>(&step)) {
      for (std::size_t arg = 0; arg < task.args.size(); ++arg)
        text.tensors[arg].access = access_of(*dummy, arg);
      text.submission = "rt_submit_dummy_task(args).task_id()";
    } else {
      add_kernel(frame, std::get<props::KernelTask>(step), scalars.empty() ? Number() : scalars[0],
                 text);
    }
    frame.text.add_task(text);
  }

  void add_kernel(Frame& frame, const props::KernelTask& task, Number scalar, TaskText& text) {
    constexpr std::array kFamilies{"kOneTensor", "kTwoTensors", "kThreeTensors"};
    const props::Signature& signature = *props::signature_of(task);
    text.comment += fmt::format(": {}", signature.name);
    for (std::size_t arg = 0; arg < task.args.size(); ++arg)
      text.tensors[arg].access = signature.accesses[arg];
    std::array<std::string, props::kLanes.size()> ids;
    std::uint64_t detail = 0;
    for (std::size_t lane = 0; lane < ids.size(); ++lane) {
      const bool is_used = !task.kernels[lane].empty();
      ids[lane] = is_used ? fmt::format("{}{}", kFamilies[signature.arg_count - 1],
                                        lane == 0 ? "Aic" : "Aiv")
                          : "INVALID_KERNEL_ID";
      if (is_used) detail |= 1U << lane;
    }
    text.submission = detail <= 2 ? fmt::format("rt_submit_{}_task({}, args).task_id()",
                                                detail == 1 ? "aic" : "aiv", ids[detail - 1])
                                  : fmt::format("rt_submit_task({{{}, {}, {}}}, args).task_id()",
                                                ids[0], ids[1], ids[2]);
    if (signature.kernel == Kernel::kMatmul) {
      const props::Shape& right = text.tensors[1].view.selection.shape;
      scalar.bits = unsigned_number(right[0]);
      detail = right[1];
    }
    text.scalars = scalars_for(kOperations[std::to_underlying(signature.kernel)], scalar, detail);
    text.sync_start = task.sync_start;
    if (const auto* query = std::get_if<props::Query>(&task.blocks)) {
      text.blocks = count_of(*query);
    } else if (const std::int64_t blocks = std::get<std::int64_t>(task.blocks); blocks != 1) {
      text.blocks = std::to_string(blocks);
      if (blocks * static_cast<std::int64_t>(lane_count(task)) > kReferenceBlocksTimesLanes &&
          !error_) {
        error_ = {ErrorCode::kInvalidProgram,
                  fmt::format("{}: the reference takes at most {} blocks times lanes", text.comment,
                              kReferenceBlocksTimesLanes)};
      }
    }
    if (task.predicate) text.predicate = predicate_for(frame, *task.predicate);
  }

  // The reference reads any operand as a signed integer, so a task makes other comparisons.
  TaskText::Predicate predicate_for(Frame& frame, const props::Predicate& predicate) {
    const Number constant = number(frame, predicate.constant);
    const ViewExpression operand = frame.view(predicate.operand);
    const std::uint8_t relation = std::to_underlying(predicate.relation);
    if (kind_of(operand.dtype) == NumberKind::kSigned && constant.is_signed_constant) {
      return {operand, kPredicateOps[relation],
              fmt::format("from_u64<int64_t>({})", constant.bits)};
    }
    const ViewExpression flag = allocate(frame.text, {"the next predicate", DType::kI32, {1}}, "");
    frame.text.add_task({.comment = "its comparison",
                         .submission = "rt_submit_aiv_task(kTwoTensorsAiv, args).task_id()",
                         .tensors = {{operand, Access::kRead}, {flag, Access::kWrite}},
                         .scalars = scalars_for("kCompare", constant, relation)});
    return {flag, "NE", "0"};
  }

  void write_call(Frame& caller, const props::GraphCall& call, TaskText text,
                  std::vector<Number> scalars) {
    const props::Body& graph = program_.graphs.at(call.graph);
    text.comment += ": graph " + in_quotes(call.graph);
    // The dummy that carries a kept call's edges would stand in the way of element accesses.
    const bool is_kept = keeps_graphs_ && !in_graph_ && !caller.text.in_manual_scope() &&
                         host_accessed_.empty() && !call.args.empty() &&
                         call.args.size() <= kMostDummyTensors;
    BodyText body;
    Frame callee{graph, is_kept ? body : caller.text, {}, std::move(scalars)};
    for (const TaskText::Tensor& tensor : text.tensors) callee.tensors.push_back(tensor.view);
    if (!is_kept) {
      callee.after = text.after;
      caller.text.add_line("// " + text.comment);
      caller.text.open_scope(false);
      write_body(callee);
      caller.text.close_scope();
      return;
    }

    for (std::size_t arg = 0; arg < call.args.size(); ++arg) {
      TaskText::Tensor& tensor = text.tensors[arg];
      tensor = {tensor.view, tensor.view.is_input ? Access::kRead : Access::kReadWrite};
      callee.tensors[arg].text = fmt::format("call.tensor({}).ref()", arg);
    }
    TaskText gate = text;
    gate.comment = "the edges of the next call";
    gate.submission = "rt_submit_dummy_task(args).task_id()";
    caller.text.add_task(gate);
    for (Number& scalar : callee.scalars) {
      text.scalars.push_back(scalar.bits);
      scalar = {scalar.type, fmt::format("call.scalar({})", text.scalars.size() - 1)};
    }
    in_graph_ = true;
    write_body(callee);
    in_graph_ = false;
    const std::string name = fmt::format("graph{}", caller.text.tasks());
    graphs_ +=
        body.as_function(fmt::format("static void {}(const GraphTaskArgs& call)", name)) + "\n";
    text.is_graph_call = true;
    text.submission = fmt::format("rt_submit_graph(&{}, args).task_id", name);
    caller.text.add_task(text);
  }

  const props::Program& program_;
  bool keeps_graphs_;
  // The tensors of the top level whose elements the orchestration reads or sets.
  std::set<props::TensorIndex> host_accessed_;
  std::string graphs_;
  bool in_graph_ = false;
  std::uint32_t arguments_ = 0;
  std::uint32_t buffers_ = 0;
  std::uint32_t elements_ = 0;
  std::optional<Error> error_;
};

}  // namespace

Result<OrchestrationText> write_orchestration(const props::Program& program, bool keeps_graphs) {
  return Writer(program, keeps_graphs).write();
}

}  // namespace lockstep::conformance
