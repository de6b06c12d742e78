// How often generated programs have each feature. A feature that they rarely have is hardly tested.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "props/generate/generator.h"
#include "props/program/call_sizes.h"
#include "props/program/signature.h"
#include "props/program/walk.h"
#include "props/reference/conflicts.h"

namespace lockstep::props {
namespace {

constexpr int kSeeds = 3000;

// The features of one program. Those of a graph's nodes are also listed with "node " in front.
class Survey {
 public:
  explicit Survey(const Program& program) : expansion_(expand(program)) {
    note_frame(expansion_.root, find_conflicts(program));
    in_graph_ = false;
    note_if(expansion_.root.nodes.empty(), "no tasks");
    note_if(CallSizes(program.graphs).of(program).depth == 64, "64 calls deep");
    for (const Touch& touch : expansion_.elements)
      note(touch.access == Access::kRead ? "get" : "set");
  }

  std::set<std::string> traits;

 private:
  void note(const std::string& trait) {
    traits.insert(trait);
    if (in_graph_) traits.insert("node " + trait);
  }
  void note_if(bool holds, const char* trait) {
    if (holds) note(trait);
  }

  void note_frame(const Node& frame, const Conflicts& conflicts) {
    const std::vector<BitSet> real = real_conflicts(frame);
    for (std::size_t task = 0; task < frame.nodes.size(); ++task) {
      in_graph_ = frame.step != nullptr;
      const Node& node = frame.nodes[task];
      note_task(node);
      note_order(frame, conflicts, real[task], task);
      if (node.body != nullptr) note_frame(node, conflicts.inner[task]);
    }
    in_graph_ = frame.step != nullptr;
    note_scopes(frame.body->root, 0);
    note_if(frame.nodes.empty(), "empty");
    note_if(std::ranges::count_if(conflicts.direct, &BitSet::empty) > 150, "crowd");
  }

  void note_scopes(const Scope& scope, int depth) {
    note("depth " + std::to_string(std::min(depth, 2)));
    for (const Step& step : scope.steps) {
      if (const auto* inner = std::get_if<Scope>(&step)) note_scopes(*inner, depth + 1);
    }
  }

  void note_task(const Node& node) {
    constexpr std::array kKinds{"kernel", "dummy", "allocation", "call"};
    constexpr std::array kValues{"number", "graph scalar", "query", "element"};
    const std::string kind = kKinds[node.step->index()];
    const Task& task = *step_as<Task>(*node.step);
    note(kind);
    if (node.manual) note("manual " + kind);
    if (!task.no_dep.empty()) note("no_dep " + kind);
    if (!task.after.empty()) note("after " + kind);
    for (const Value& value : task.scalars) note(kind + " of " + kValues[value.index()]);
    for (std::size_t arg = 0; arg < task.args.size(); ++arg)
      note_view(task.args[arg], node.touches[arg]);
    if (const auto* kernel = std::get_if<KernelTask>(node.step)) note_kernel(*kernel, node);
    if (node.body != nullptr) note_call(node);
  }

  void note_view(const View& view, const Touch& touch) {
    const Tensor& tensor = *expansion_.buffers[std::to_underlying(touch.place.buffer)];
    note("dtype " + std::string(name_of(tensor.dtype)));
    note("rank " + std::to_string(touch.place.view.shape.size()));
    note(std::string(name_of(tensor.direction)) + std::to_string(tensor.contents.index()));
    note_if(touch.place.view.elements.empty(), "empty view");
    for (const ViewOp& op : view.ops) {
      note("op " + std::to_string(op.index()));
      const auto* subscript = std::get_if<Subscript>(&op);
      if (subscript == nullptr) continue;
      for (const Slice& slice : subscript->slices) {
        const auto* range = std::get_if<Range>(&slice);
        note_if(range == nullptr, "index");
        note_if(range != nullptr && range->step > 1, "step");
        note_if(range != nullptr && range->start.value_or(0) < 0, "negative bound");
      }
    }
  }

  void note_kernel(const KernelTask& task, const Node& node) {
    const std::string name(signature_of(task)->name);
    const std::int64_t blocks = block_count(task.blocks, 24);
    std::string lanes;
    for (const std::string& kernel : task.kernels) lanes += kernel.empty() ? '-' : 'x';
    note(name);
    if (blocks >= 36) note("36 blocks on " + lanes);
    if (blocks > 1 && task.sync_start) note("group on " + lanes);
    if (blocks > 1) note(name + " in blocks");
    if (node.touches[0].loose) note("loose " + name);
    note_if(blocks > 108, "over 108 blocks");
    note_if(blocks > 1 && task.sync_start, "group");
    note_if(std::holds_alternative<Query>(task.blocks), "blocks by query");
    note_if(name == "reduce_add" && kind_of(node.touches[0].place.dtype) == NumberKind::kFloat,
            "float sum");
    if (!task.predicate) return;
    note("predicate");
    note("predicated " + name);
    note("predicate on " + std::string(name_of(node.touches.back().place.dtype)));
    note_if(blocks > 1 && task.sync_start, "predicated group");
    note_if(std::holds_alternative<ScalarIndex>(task.predicate->constant),
            "predicate of graph scalar");
  }

  void note_call(const Node& call) {
    for (const Touch& touch : call.touches) {
      const Tensor& tensor = *expansion_.buffers[std::to_underlying(touch.place.buffer)];
      const bool is_part = touch.place.view.elements.size() < element_count(tensor.shape);
      note("passed for " + std::string(touch.access ? name_of(*touch.access) : "nothing"));
      note_if(is_part && !is_staged(tensor.direction), "call on part of an out or temp");
    }
    if (const Node* earlier = std::exchange(last_call_[call.body], &call))
      note_change(*earlier, call);
  }

  static std::vector<bool> aliases_of(const Node& call) {
    std::vector<bool> aliases;
    for (const Touch& first : call.touches) {
      for (const Touch& second : call.touches) {
        aliases.push_back(first.place.buffer == second.place.buffer &&
                          share_an_element(first.place.view, second.place.view));
      }
    }
    return aliases;
  }

  void note_change(const Node& before, const Node& now) {
    note_if(before.scalars != now.scalars, "again with other scalars");
    note_if(aliases_of(before) != aliases_of(now), "again with other aliases");
    for (std::size_t arg = 0; arg < now.touches.size(); ++arg) {
      const Place& old = before.touches[arg].place;
      const Place& place = now.touches[arg].place;
      note_if(old.dtype != place.dtype, "again with another dtype");
      note_if(old.view.shape != place.view.shape, "again with another shape");
      if (old.view.shape != place.view.shape || place.view.elements.empty()) continue;
      const Element shift = place.view.elements[0] - old.view.elements[0];
      const bool is_shifted =
          std::ranges::equal(old.view.elements, place.view.elements,
                             [&](Element from, Element to) { return to - from == shift; });
      note_if(!is_shifted, "again with other strides");
      note_if(is_shifted && shift != 0, "again at another offset");
      note_if(is_shifted && old.buffer != place.buffer, "again on another buffer");
    }
  }

  void note_order(const Node& frame, const Conflicts& conflicts, const BitSet& real,
                  std::size_t task) {
    const Node& node = frame.nodes[task];
    const std::vector<std::size_t> direct = conflicts.direct[task].members();
    const auto is_free = [&](std::size_t other) { return conflicts.direct[other].empty(); };
    note_if(std::ranges::count_if(direct, is_free) > 16, "fan-in");
    note_if(node.manual && !real.empty(), "ordered by hand");
    if (task == 0 || node.touches.empty()) return;
    const Node& previous = frame.nodes[task - 1];
    const bool waits = conflicts.closure[task].contains(task - 1);
    if (node.body != nullptr && previous.body == node.body && !node.body->tensors.empty()) {
      note(waits ? "chained calls with temps" : "independent calls with temps");
    }
    const auto* kernel = std::get_if<KernelTask>(node.step);
    if (!waits && kernel != nullptr && !previous.touches.empty() &&
        previous.touches[0].access != Access::kRead &&
        previous.touches[0].place.buffer == node.touches[0].place.buffer &&
        share_an_element(previous.touches[0].place.view, node.touches[0].place.view)) {
      note(std::string(signature_of(*kernel)->name) + " beside a writer");
    }
  }

  Expansion expansion_;
  bool in_graph_ = false;
  std::map<const Body*, const Node*> last_call_;
};

TEST(Generator, ReachesEveryFeatureOften) {
  std::map<std::string, int> programs;
  for (int seed = 0; seed < kSeeds; ++seed) {
    Choices choices(seed);
    const Program program = generate_program(choices);
    for (const std::string& trait : Survey(program).traits) ++programs[trait];
  }
  const auto expect_share = [&](double percent, const std::vector<std::string>& traits) {
    for (const std::string& trait : traits) {
      EXPECT_GE(programs[trait] * 100.0 / kSeeds, percent) << trait;
    }
  };
  // Everywhere, and a fifth as often in graphs.
  const auto expect_everywhere = [&](double percent, const std::vector<std::string>& traits) {
    expect_share(percent, traits);
    for (const std::string& trait : traits) expect_share(percent / 5, {"node " + trait});
  };
  for (const DTypeTraits& dtype : kDTypeTraits) {
    expect_everywhere(
        2, {"dtype " + std::string(dtype.name), "predicate on " + std::string(dtype.name)});
  }
  for (const Signature& kernel : kSignatures) {
    const std::string name(kernel.name);
    expect_everywhere(15, {name});
    for (const std::string& trait : {name + " in blocks", "loose " + name, "predicated " + name}) {
      expect_share(1, {trait});
      expect_share(0.1, {"node " + trait});
    }
  }
  for (const std::string lanes : {"x--", "-x-", "--x", "xx-", "x-x", "-xx", "xxx"}) {
    expect_share(2, {"36 blocks on " + lanes});
    expect_everywhere(2, {"group on " + lanes});
  }
  expect_everywhere(10, {"rank 1", "rank 2", "rank 3", "rank 4", "rank 5", "op 0", "op 1", "op 2",
                         "op 3", "index", "step", "negative bound", "empty view"});
  expect_everywhere(10, {"in2", "inout2", "out0", "temp0", "temp1", "over 108 blocks", "depth 1"});
  expect_everywhere(
      10, {"dummy", "allocation", "call", "predicate", "group", "after kernel", "no_dep kernel",
           "manual kernel", "stamp beside a writer", "reduce_add beside a writer"});
  expect_everywhere(
      3, {"ordered by hand", "await beside a writer", "float sum", "predicated group", "after call",
          "no_dep call", "after dummy", "no_dep dummy", "blocks by query", "kernel of query"});
  expect_share(
      10,
      {"get", "set", "node kernel of graph scalar", "passed for input", "passed for output",
       "passed for inout", "passed for reduction", "passed for nothing", "again with other scalars",
       "again at another offset", "again on another buffer", "again with other strides",
       "again with another shape", "call on part of an out or temp", "chained calls with temps"});
  expect_share(3, {"depth 2", "fan-in", "out2", "node empty", "again with other aliases",
                   "again with another dtype", "independent calls with temps",
                   "node predicate of graph scalar", "call of element", "node call of graph scalar",
                   "manual call"});
  expect_share(1, {"crowd", "no tasks", "manual dummy", "manual allocation", "call of query"});
  expect_share(0.2, {"64 calls deep"});
}

}  // namespace
}  // namespace lockstep::props
