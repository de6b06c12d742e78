// For tests: verdicts written briefly, and programs at the limits of calls.
#pragma once

#include "props/program/test_support.h"
#include "props/reference/interpreter.h"

namespace lockstep::props {

// "ok", or the refusal's code, task, nodes and tensor: "uninitialized-read 3.1 x".
inline std::string ruling_on(const Program& program, const Arch& arch = *architectures().front()) {
  const Verdict verdict = interpret(program, arch);
  if (verdict) return "ok";
  const Refusal& refusal = verdict.error();
  std::string text(name_of(refusal.error.code));
  for (std::size_t level = 0; level < refusal.task.size(); ++level) {
    text += (level == 0 ? ' ' : '.') + std::to_string(std::to_underlying(refusal.task[level]));
  }
  return refusal.tensor ? text + ' ' + *refusal.tensor : text;
}

// Graphs g0, g1... of one parameter, p. Each has the tasks `link`, in which NEXT is the next graph,
// except that the last has `last`.
inline Program call_chain(std::size_t length, const std::string& link, const std::string& last) {
  std::string graphs;
  for (std::size_t at = 0; at < length; ++at) {
    std::string tasks = at + 1 == length ? last : link;
    while (tasks.contains("NEXT"))
      tasks.replace(tasks.find("NEXT"), 4, 'g' + std::to_string(at + 1));
    graphs += (at == 0 ? "" : ",") + graph_json('g' + std::to_string(at), R"("p")", tasks);
  }
  return parsed(program_json(tensor_json("x", "u8", "[3]", "inout", R"("data": [1, 2, 3])"),
                             call_json("g0", R"("x")"), graphs));
}

// One call of an empty graph.
inline Program wide_call(std::size_t params, std::size_t scalars) {
  Program program = call_chain(1, "", "");
  Body& graph = program.graphs["g0"];
  auto& call = std::get<GraphCall>(program.root.steps[0]);
  call.args.resize(params);
  call.scalars.resize(scalars);
  while (graph.params.size() < params)
    graph.params.push_back('p' + std::to_string(graph.params.size()));
  while (graph.scalars.size() < scalars)
    graph.scalars.push_back('k' + std::to_string(graph.scalars.size()));
  return program;
}

}  // namespace lockstep::props
