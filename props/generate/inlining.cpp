#include "props/generate/inlining.h"

#include "props/generate/edit.h"
#include "props/program/call_sizes.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

constexpr std::uint64_t kMostTasks = 1 << 16;
constexpr std::uint64_t kMostAddedBytes = 1 << 26;

class Inliner {
 public:
  explicit Inliner(const Program& program) : graphs_(program.graphs), result_{program} {
    result_.graphs.clear();
  }

  std::optional<Program> run() && {
    open_calls(result_.root);
    if (failed_) return std::nullopt;
    tighten(result_);
    for (Task* task : tasks_of(result_)) task->after.clear();
    renumber_tensors(result_);
    make_names_unique(result_);
    return std::move(result_);
  }

 private:
  void open_calls(Scope& scope) {
    for (Step& step : std::exchange(scope.steps, {})) {
      if (auto* inner = std::get_if<Scope>(&step)) open_calls(*inner);
      append(std::move(step), scope);
    }
  }

  void append(Step step, Scope& scope) {
    if (auto* call = std::get_if<GraphCall>(&step)) {
      append_body(*call, scope);
    } else {
      scope.steps.push_back(std::move(step));
    }
  }

  // The call reads an element before any node can write it, so a temp keeps the value.
  void keep_value(ElementRead& read, Scope& scope) {
    const DType dtype = result_.tensor(read.view.tensor).dtype;
    const View kept{result_.add_tensor({"kept", dtype == DType::kBool ? DType::kU8 : dtype, {1}})};
    scope.tensors.push_back(kept.tensor);
    scope.steps.emplace_back(ElementWrite{kept, std::exchange(read, {kept})});
  }

  // The body's scopes dissolve into `scope`, so that nesting stays within its limit.
  void append_body(GraphCall& call, Scope& scope) {
    const Body& graph = graphs_.at(call.graph);
    failed_ = failed_ || call.args.size() != graph.params.size() ||
              call.scalars.size() != graph.scalars.size() || added_bytes_ > kMostAddedBytes;
    if (failed_) return;
    for (Value& value : call.scalars) {
      if (auto* read = std::get_if<ElementRead>(&value)) keep_value(*read, scope);
    }
    std::vector<View> meanings = call.args;
    for (const Tensor& temp : graph.tensors) {
      meanings.push_back({scope.tensors.emplace_back(result_.add_tensor(temp))});
      added_bytes_ += byte_count(temp);
    }
    for_each_step(graph.root, [&](const Step& original) {
      if (step_as<Scope>(original) != nullptr || step_as<AllocationTask>(original) != nullptr)
        return;
      Step step = original;
      for_each_view(step, [&](View& view) {
        const View& meaning = meanings[std::to_underlying(view.tensor)];
        view.tensor = meaning.tensor;
        view.ops.insert(view.ops.begin(), meaning.ops.begin(), meaning.ops.end());
      });
      for_each_value(step, [&](Value& value) {
        const auto* index = std::get_if<ScalarIndex>(&value);
        if (index != nullptr) value = call.scalars[std::to_underlying(*index)];
      });
      append(std::move(step), scope);
    });
  }

  const Graphs& graphs_;
  Program result_;
  std::uint64_t added_bytes_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<Program> inlined(const Program& program) {
  const CallSize size = CallSizes(program.graphs).of(program);
  if (size.end != CallSize::End::kReached || size.tasks > kMostTasks) return std::nullopt;
  return Inliner(program).run();
}

}  // namespace lockstep::props
