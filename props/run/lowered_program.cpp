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

}  // namespace

LoweredProgram::LoweredProgram(const Program& program, const KernelTable& kernels) {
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
  for_each_step(body.root, [&](const Step& source) {
    if (std::holds_alternative<Scope>(source)) return;
    LoweredStep& step = lowered.steps.emplace_back(size32(handles_));
    for_each_view(source, [&](const View& view) { handles_.push_back(views_.add(view)); });
    if (const auto* call = std::get_if<GraphCall>(&source)) {
      step.callee = &graphs_.at(call->graph);
      step.fault = miscount(*call, *step.callee->source);
    }
    const auto* task = std::get_if<KernelTask>(&source);
    if (task == nullptr) return;
    const auto look_up = [&](Lane lane) -> std::optional<KernelId> {
      const std::string& name = task->kernel_on(lane);
      if (name.empty()) return std::nullopt;
      const KernelId id = kernels.find(name);
      if (id == KernelId::kNone && step.fault.empty()) step.fault = unknown_kernel(name);
      return id;
    };
    step.kernels = {look_up(Lane::kAic), look_up(Lane::kAiv0), look_up(Lane::kAiv1)};
    if (const Signature* signature = signature_of(*task)) {
      std::copy_n(signature->accesses.begin(), signature->arg_count, step.accesses.begin());
    }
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
  return graph.hash.emplace(checksum(std::as_bytes(std::span(text))));
}

}  // namespace lockstep::props
