#include "props/run/lowered_program.h"

#include <fmt/core.h>

#include "props/program/signature.h"
#include "props/run/host_tensors.h"
#include "runtime/packet/task_label.h"

namespace lockstep::props {
namespace {

Error unknown_kernel(std::uint32_t number, const KernelTask& task, const std::string& name) {
  std::string known;
  for (const Signature& signature : kSignatures) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", signature.name);
  }
  return {ErrorCode::kInvalidProgram,
          fmt::format("{}: there is no kernel {}; use one of {}",
                      describe_task(Level::kTask, number, "", {.name = task.name}), in_quotes(name), known)};
}

}  // namespace

LoweredProgram::LoweredProgram(const Program& program, const KernelTable& kernels)
    : program_(program), after_(after_edges(program)), tensors_(program.tensors.size()) {
  for (const KernelTask* source : kernel_tasks(program)) {
    Task task{.source = source, .first_arg = size32(args_)};
    const auto look_up = [&](Lane lane) -> std::optional<KernelId> {
      const std::string& name = source->kernel_on(lane);
      if (name.empty()) return std::nullopt;
      const KernelId id = kernels.find(name);
      if (id == KernelId::kNone && task.unknown_kernel == nullptr) task.unknown_kernel = &name;
      return id;
    };
    task.kernels = {look_up(Lane::kAic), look_up(Lane::kAiv0), look_up(Lane::kAiv1)};
    const Signature* signature = signature_of(*source);
    for (std::size_t arg = 0; arg < source->args.size(); ++arg) {
      const bool expected = signature != nullptr && arg < signature->arg_count;
      args_.push_back(
          {views_.add(source->args[arg]), expected ? signature->accesses[arg] : Access::kRead});
    }
    task.end_arg = size32(args_);
    tasks_.push_back(task);
  }
}

void LoweredProgram::orchestrate(Orchestration& graph) {
  submitted_.clear();
  arguments_taken_ = 0;
  submit_scope(graph, program_.root);
}

void LoweredProgram::submit_scope(Orchestration& graph, const Scope& scope) {
  for (const TensorIndex index : scope.tensors) {
    const Tensor& tensor = program_.tensor(index);
    const Fill* fill = std::get_if<Fill>(&tensor.contents);
    tensors_[std::to_underlying(index)] =
        tensor.direction != Direction::kTemp
            ? graph.tensor(arguments_taken_++)
            : graph.allocate({tensor.dtype, to_dims(tensor.shape), tensor.name,
                              fill != nullptr ? std::optional(fill->value) : std::nullopt});
  }
  for (const Step& step : scope.steps) {
    std::visit(Overloaded{[&](const KernelTask&) { submit_task(graph); },
                          [&](const Scope& inner) {
                            const lockstep::Scope open = graph.scope();
                            submit_scope(graph, inner);
                          }},
               step);
  }
}

void LoweredProgram::submit_task(Orchestration& graph) {
  const std::uint32_t number = size32(submitted_);
  const Task& task = tasks_[number];
  const KernelTask& source = *task.source;
  if (task.unknown_kernel != nullptr && !graph.failed()) {
    graph.refuse(unknown_kernel(number, source, *task.unknown_kernel));
  }
  TaskArgs args;
  args.name(source.name).blocks(source.blocks);
  for (std::uint32_t index = task.first_arg; index < task.end_arg; ++index) {
    const Arg& arg = args_[index];
    args.add(views_.apply(arg.view, tensors_[std::to_underlying(arg.view.tensor)]), arg.access);
  }
  for (const Scalar scalar : source.scalars) args.add_scalar(scalar);
  for (const TaskIndex earlier : after_[number])
    args.after(submitted_[std::to_underlying(earlier)]);
  // A line of this file would mean nothing to the program's author.
  submitted_.push_back(graph.submit(task.kernels, args, Orchestration::Site()).id());
}

}  // namespace lockstep::props
