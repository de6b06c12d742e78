#include "fuzz/slot/samples.h"

#include "fuzz/support/devices.h"
#include "fuzz/support/results.h"
#include "props/program/reader.h"
#include "props/program/walk.h"
#include "props/run/host_tensors.h"

namespace lockstep::fuzz {
namespace {

constexpr std::array kPrograms{
    R"({"version": 1, "tensors": [
      {"name": "a", "dtype": "i32", "shape": [4], "direction": "in", "fill": 0},
      {"name": "b", "dtype": "i32", "shape": [4], "direction": "in", "fill": 0},
      {"name": "c", "dtype": "i32", "shape": [4], "direction": "out"}], "tasks": [
      {"kernel": "add", "args": ["a", "b", "c"]}]})",
    R"({"version": 1, "tensors": [
      {"name": "sum", "dtype": "i64", "shape": [2], "direction": "inout", "fill": 0},
      {"name": "count", "dtype": "i64", "shape": [2], "direction": "temp", "fill": 3}], "tasks": [
      {"kernel": "accumulate", "args": ["count", "sum"]},
      {"kernel": "accumulate", "args": ["sum", "count"]}]})",
    R"({"version": 1, "tensors": [
      {"name": "wide", "dtype": "u8", "shape": [24], "direction": "in", "fill": 0},
      {"name": "narrow", "dtype": "u8", "shape": [3], "direction": "in", "fill": 0},
      {"name": "left", "dtype": "u8", "shape": [3], "direction": "out"},
      {"name": "right", "dtype": "u8", "shape": [3], "direction": "inout", "fill": 0}], "tasks": [
      {"kernel": "mul", "args": ["wide[7::8]", "narrow", "left"]},
      {"kernel": "accumulate", "args": ["right", "left"], "blocks": 2}]})",
    R"({"version": 1, "tensors": [
      {"name": "marks", "dtype": "i16", "shape": [3], "direction": "out"},
      {"name": "none", "dtype": "i32", "shape": [0], "direction": "out"},
      {"name": "lines", "dtype": "i16", "shape": [64], "direction": "temp", "fill": 7}], "tasks": [
      {"kernel": {"aic": "stamp", "aiv1": "stamp"}, "args": ["lines"], "scalars": [0]},
      {"kernel": "copy", "args": ["lines[:48:16]", "marks"]}]})", R"({"version": 1, "tasks": []})",
};

// The first program with this kernel in place of its own, submitted as a graph call.
Sample graph_sample(Sample sample, const char* kernel, const KernelTable& kernels) {
  props::steps_of<props::KernelTask>(sample.program).front()->kernel_on(props::Lane::kAiv0) =
      kernel;
  const auto body = [](GraphBody& graph, KernelId id) {
    graph.submit(
        id, TaskArgs().add_input(graph.tensor(0), graph.tensor(1)).add_output(graph.tensor(2)));
  };
  const auto call = [&](Orchestration& graph) {
    graph.submit_graph(body,
                       TaskArgs().add_tensors(graph.tensor(0), graph.tensor(1), graph.tensor(2)),
                       kernels.find(kernel));
  };
  sample.packet = certain(packet_of(props::declarations_of(sample.program), call, kernels));
  return sample;
}

}  // namespace

std::vector<Sample> make_samples(const KernelTable& kernels) {
  std::vector<Sample> samples;
  for (const char* text : kPrograms) {
    const props::Program program = certain(props::parse_program(text));
    const RunArgs declarations = props::declarations_of(program);
    samples.push_back(
        {program, size32(declarations.tensors()), certain(packet_of(program, kernels))});
  }
  // Two Definitions, so that a slot must keep or replace one when it loads the other.
  for (const char* kernel : {"add", "mul"}) {
    samples.push_back(graph_sample(samples.front(), kernel, kernels));
  }
  for (Sample& sample : samples) {
    sample.checked = certain(CheckedPacket::check(sample.packet, kernels));
    for (const Arch* arch : architectures())
      sample.needs.push_back(SlotCapacity::needed_by(*sample.checked, *arch));
  }
  return samples;
}

}  // namespace lockstep::fuzz
