#include "props/run/lowered_program.h"

#include <fmt/core.h>

#include "props/program/call_sizes.h"
#include "props/program/limits.h"
#include "props/program/signature.h"
#include "props/program/walk.h"
#include "props/program/writer.h"
#include "runtime/base/checksum.h"
#include "runtime/packet/image.h"

namespace lockstep::props {
namespace {

std::string unknown_kernel(const std::string& name) {
  std::string known;
  for (const Signature& signature : kSignatures) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", signature.name);
  }
  return fmt::format("there is no kernel {}; use one of {}", in_quotes(name), known);
}

std::string miscount(const GraphCall& call, const Body& graph) {
  if (call.args.size() == graph.params.size() && call.scalars.size() == graph.scalars.size())
    return "";
  return fmt::format("graph {} takes {} arguments and {} scalars, not {} and {}",
                     in_quotes(call.graph), graph.params.size(), graph.scalars.size(),
                     call.args.size(), call.scalars.size());
}

bool has_no_options(const KernelTask& task) {
  return task.blocks == Blocks(1) && !task.sync_start && !task.predicate && task.after.empty() &&
         task.no_dep.empty() &&
         (task.scalars.empty() ||
          (task.scalars.size() == 1 && std::holds_alternative<Scalar>(task.scalars[0])));
}

}  // namespace

LoweredProgram::LoweredProgram(const Program& program, const KernelTable& kernels,
                               const Lowering& lowering)
    : lowering_(lowering) {
  for (const auto& [name, graph] : program.graphs) graphs_[name].source = &graph;
  for (auto& [name, graph] : graphs_) lower(*graph.source, kernels, graph);
  lower(program, kernels, top_level_);

  CallSizes sizes(program.graphs);
  for (LoweredStep& step : top_level_.steps) {
    if (step.callee == nullptr) continue;
    hash_of(*step.callee, 1);
    const CallSize::End end = sizes.of(*step.callee->source, 1).end;
    if (end == CallSize::End::kRecursion && step.fault.empty()) {
      step.fault = "a graph that it runs calls itself, directly or through others";
    }
    // The run ends at such a call.
    if (end != CallSize::End::kReached) break;
  }
}

void LoweredProgram::lower(const Body& body, const KernelTable& kernels, LoweredBody& lowered) {
  lowered.source = &body;
  lowered.after = after_edges(body);
  lowered.made_by_kernels = made_by_kernels(body, lowering_);
  lowered.steps.reserve(lowered.after.size());
  std::vector<bool> unmade = lowered.made_by_kernels;
  for_each_step(body.root, [&](const Step& source) {
    if (std::holds_alternative<Scope>(source)) return;
    LoweredStep& step = lowered.steps.emplace_back(size32(handles_));
    for_each_view(source, [&](const View& view) {
      const std::size_t rank =
          body.is_param(view.tensor) ? 0 : body.tensor(view.tensor).shape.size();
      handles_.push_back(views_.add(view, rank));
    });
    if (const auto* call = std::get_if<GraphCall>(&source)) {
      step.callee = &graphs_.at(call->graph);
      step.fault = miscount(*call, *step.callee->source);
    }
    const auto* task = std::get_if<KernelTask>(&source);
    if (task == nullptr) return;
    if (!unmade.empty() && !task->args.empty()) {
      auto pending = unmade[std::to_underlying(task->args.back().tensor)];
      step.makes_output = pending;
      pending = false;
    }
    step.padded = lowering_.padded_tasks && !step.makes_output && lowered.steps.size() % 2 == 1;
    const auto look_up = [&](Lane lane) -> std::optional<KernelId> {
      const std::string& name = task->kernel_on(lane);
      if (name.empty()) return std::nullopt;
      const KernelId id = step.padded ? kernels.find(padded_name(name)) : kernels.find(name);
      if (id == KernelId::kNone && step.fault.empty()) step.fault = unknown_kernel(name);
      return id;
    };
    step.kernels = {look_up(Lane::kAic), look_up(Lane::kAiv0), look_up(Lane::kAiv1)};
    if (const Signature* signature = signature_of(*task)) {
      std::copy_n(signature->accesses.begin(), signature->arg_count, step.accesses.begin());
      const auto& own = signature->cores == RunsOn::kAic ? step.kernels.aic : step.kernels.aiv0;
      if (own && lane_count(*task) == 1) step.only_kernel = *own;
    }
  });
  std::size_t next = 0;
  lowered.plain_tasks.reserve(lowered.steps.size());
  find_plain_tasks(body.root, lowered, next);
}

std::optional<LoweredProgram::PlainTask> LoweredProgram::as_plain(const KernelTask& task,
                                                                  const LoweredStep& step,
                                                                  const Body& body) {
  if (step.only_kernel == KernelId::kNone || step.makes_output || step.padded ||
      !has_no_options(task) || task.args.size() > step.accesses.size()) {
    return std::nullopt;
  }
  const bool is_bare = task.scalars.empty() && task.name.empty() && !task.early_dispatch;
  PlainTask plain{step.only_kernel, {}, 0, step.accesses, is_bare ? nullptr : &task};
  for (const View& view : task.args) {
    if (body.is_param(view.tensor)) return std::nullopt;
    const auto fixed =
        views_.fix(handles_[step.first_view + plain.view_count], body.tensor(view.tensor));
    if (!fixed) return std::nullopt;
    plain.views[plain.view_count++] = *fixed;
  }
  return plain;
}

void LoweredProgram::find_plain_tasks(const Scope& scope, LoweredBody& lowered, std::size_t& next) {
  LoweredStep* first_of_row = nullptr;
  for (const Step& source : scope.steps) {
    if (const auto* inner = std::get_if<Scope>(&source)) {
      find_plain_tasks(*inner, lowered, next);
      first_of_row = nullptr;
      continue;
    }
    LoweredStep& step = lowered.steps[next++];
    const auto* task = std::get_if<KernelTask>(&source);
    const auto plain = task != nullptr ? as_plain(*task, step, *lowered.source) : std::nullopt;
    if (!plain) {
      first_of_row = nullptr;
      continue;
    }
    if (first_of_row == nullptr) first_of_row = &step;
    ++first_of_row->plain_in_a_row;
    lowered.plain_tasks.push_back(*plain);
  }
}

void LoweredProgram::derive_tags(LoweredBody& graph) {
  const Body& body = *graph.source;
  graph.tags.resize(body.params.size());
  const auto note = [&](const View& view, std::optional<Access> access) {
    if (!access || !body.is_param(view.tensor)) return;
    std::optional<Access>& tag = graph.tags[std::to_underlying(view.tensor)];
    tag = tag.value_or(*access) == access ? *access : Access::kReadWrite;
  };
  auto step = graph.steps.begin();
  for_each_step(body.root, [&](const Step& source) {
    const Task* task = step_as<Task>(source);
    if (task == nullptr) return;
    const auto* kernel = std::get_if<KernelTask>(&source);
    const auto* dummy = std::get_if<DummyTask>(&source);
    for (std::size_t arg = 0; arg < task->args.size(); ++arg) {
      if (kernel != nullptr) note(task->args[arg], step->accesses[arg]);
      if (dummy != nullptr) note(task->args[arg], access_of(*dummy, arg));
      if (step->callee != nullptr) note(task->args[arg], step->callee->tags[arg]);
    }
    if (kernel != nullptr && kernel->predicate) note(kernel->predicate->operand, Access::kRead);
    ++step;
  });
}

// A graph that recurses or nests too deep gets a partial hash, and never a Definition.
std::uint64_t LoweredProgram::hash_of(LoweredBody& graph, std::size_t depth) {
  if (graph.hash || depth > kMaxCallDepth) return graph.hash.value_or(0);
  graph.hash = 0;
  std::string text = graph_text(*graph.source);
  for (const LoweredStep& step : graph.steps) {
    if (step.callee != nullptr) text += ' ' + std::to_string(hash_of(*step.callee, depth + 1));
  }
  if (lowering_.kernel_outputs) text += " outputs";
  if (lowering_.padded_tasks) text += " padded";
  if (lowering_.declared_tags) {
    text += " tagged";
    derive_tags(graph);
  }
  return graph.hash.emplace(checksum(std::as_bytes(std::span(text))));
}

}  // namespace lockstep::props
