#include "conformance/check/reference_order.h"

#include <algorithm>
#include <map>

#include "conformance/check/reference_sizes.h"
#include "conformance/check/touches.h"

namespace lockstep::conformance {
namespace {

const LooseTask* looseness_of(const FlatGraph& graph, std::uint32_t task) {
  const std::vector<LooseTask>& loose = graph.frame_of(task).labels->loose_tasks;
  const std::uint32_t number = graph.task(task).number;
  const auto found = std::ranges::lower_bound(loose, number, {}, &LooseTask::number);
  return found != loose.end() && found->number == number ? &*found : nullptr;
}

// These touches' `arg` counts the caller's tensors, as is_loose() does, and not the image's.
void add_call(std::uint32_t call, std::span<const CallArgument> arguments, Touches& touches) {
  const FlatGraph& graph = touches.graph();
  for (std::uint32_t arg = 0; arg < arguments.size(); ++arg) {
    const CallArgument& argument = arguments[arg];
    if (argument.stretch >= graph.task(call).record->arg_count) continue;
    Runs elements;
    add_view(elements, LayoutRecord::of(argument.layout), argument.offset);
    normalise(elements);
    touches.add({{call, arg}, graph.use(call, argument.stretch).tensor, argument.access},
                std::move(elements));
  }
}

Touches all_arguments(const FlatGraph& graph, const CallArguments& call_arguments) {
  Touches touches(graph);
  for (std::uint32_t at = 0; at < graph.sequence().size(); ++at) {
    const std::uint32_t task = graph.sequence()[at];
    if (task == kNoIndex) continue;
    if (const FlatTask& call = graph.task(task); call.callee != kNoIndex) {
      if (call_arguments && call.frame == 0 && call.start == at)
        add_call(task, call_arguments(call.number), touches);
      continue;
    }
    for (std::uint32_t arg = 0; arg < graph.task(task).record->arg_count; ++arg) {
      const FlatUse use = graph.use(task, arg);
      if (use.view->elements != 0 &&
          graph.tensors()[use.tensor].record->direction != Direction::kIn)
        touches.add({{task, arg}, use.tensor, use.access});
    }
  }
  return touches;
}

class Inference {
 public:
  Inference(const FlatGraph& graph, const CallArguments& call_arguments)
      : graph_(graph),
        touches_(all_arguments(graph, call_arguments)),
        states_(touches_),
        creators_(graph.tensors().size(), kUntouched),
        producers_(graph.tasks().size()) {}

  std::vector<std::vector<std::uint32_t>> run() {
    for (const FlatFrame& frame : graph_.frames()) {
      // What the records of another frame left is no record here.
      first_record_ = size32(records_);
      std::span<const NamedEdge> named = frame.labels->named_edges;
      for (std::uint32_t index = 0; index < frame.image->tasks.size(); ++index) {
        const std::uint32_t task = frame.first_task + index;
        if (graph_.task(task).record->kind == TaskKind::kJoin) continue;
        std::vector<std::uint32_t>& producers = producers_[task];
        for (; !named.empty() && named[0].number == graph_.task(task).number;
             named = named.subspan(1))
          producers.push_back(named[0].producer);
        infer(task, index);
        std::ranges::sort(producers);
        producers.erase(std::ranges::unique(producers).begin(), producers.end());
      }
    }
    return std::move(producers_);
  }

 private:
  static constexpr std::uint32_t kUntouched = kNoIndex - 1;

  // A recorded writer of some elements, and those before it.
  struct Record {
    std::uint32_t writer = 0;
    std::uint32_t next = 0;
    std::uint32_t looked_up_by = kNoIndex;
    std::uint32_t extended_to = 0;
  };

  // A call whose tags are unknown touches what its nodes do, outside its own temporaries.
  [[nodiscard]] std::vector<Touch> touches_of(std::uint32_t task) const {
    const FlatTask& own = graph_.task(task);
    const auto position = [this](const Touch& touch) {
      return graph_.task(touch.party.task).start;
    };
    std::vector<Touch> touches;
    std::map<std::uint32_t, Access> tags;
    for (auto touch = std::ranges::lower_bound(touches_.list(), own.start, {}, position);
         touch != touches_.list().end() && position(*touch) <= own.end; ++touch) {
      const bool is_tagged = !touches.empty() && touches.front().party.task == task;
      if (is_tagged && touch->party.task != task) break;
      if (own.callee != kNoIndex && graph_.tensors()[touch->tensor].frame >= own.callee) continue;
      touches.push_back(*touch);
      Access& tag = tags.emplace(touch->tensor, touch->access).first->second;
      if (tag != touch->access) tag = Access::kReadWrite;
    }
    if (touches.empty() || touches.front().party.task == task) return touches;
    for (Touch& touch : touches) {
      if (touch.access == Access::kWrite) touch.access = tags[touch.tensor];
    }
    return touches;
  }

  void infer(std::uint32_t task, std::uint32_t index) {
    const LooseTask* loose = looseness_of(graph_, task);
    std::vector<Touch> touches = touches_of(task);
    for (const Touch& touch : touches) follow_creator(task, index, touch, loose);
    if (graph_.task(task).record->kind == TaskKind::kAllocation) return;
    std::erase_if(touches, [&](const Touch& touch) {
      if (touch.party.task != task) return loose != nullptr && loose->manual;
      return graph_.is_predicate_operand(task, touch.party.arg) ||
             is_loose(graph_, task, touch.party.arg);
    });
    for (const Touch& touch : touches) {
      if (reads(touch.access)) look_up(task, touch);
    }
    for (const Touch& touch : touches) {
      if (writes(touch.access)) record(index, touch);
    }
  }

  void follow_creator(std::uint32_t task, std::uint32_t index, const Touch& touch,
                      const LooseTask* loose) {
    const FlatTensor& tensor = graph_.tensors()[touch.tensor];
    if (tensor.frame != graph_.task(task).frame || tensor.record->direction != Direction::kTemp)
      return;
    std::uint32_t& creator = creators_[touch.tensor];
    if (creator == kUntouched) {
      const bool makes_it =
          touch.access == Access::kWrite && touch.exactly == nullptr &&
          graph_.use(touch.party.task, touch.party.arg).view->elements == tensor.record->elements;
      creator = makes_it ? index : kNoIndex;
    }
    const bool is_operand =
        graph_.is_predicate_operand(touch.party.task, touch.party.arg) && touch.party.task == task;
    if (creator != kNoIndex && creator != index && !is_operand &&
        (loose == nullptr || !loose->manual))
      producers_[task].push_back(creator);
  }

  void look_up(std::uint32_t task, const Touch& touch) {
    states_.update(touch, [&](std::uint32_t state) {
      std::uint32_t at = state;
      for (std::uint32_t met = 0; at >= first_record_ && met <= kReferenceFanIn; ++met) {
        if (std::exchange(records_[at].looked_up_by, task) == task) break;
        producers_[task].push_back(records_[at].writer);
        at = records_[at].next;
      }
      return state;
    });
  }

  void record(std::uint32_t index, const Touch& touch) {
    const std::uint32_t alone = size32(records_);
    records_.push_back({index});
    states_.update(touch, [&](std::uint32_t state) {
      // An inout has waited for the writers that it covers, which are dropped.
      if (state < first_record_ || reads(touch.access)) return alone;
      if (records_[state].extended_to < alone) {
        records_[state].extended_to = size32(records_);
        records_.push_back({index, state});
      }
      return records_[state].extended_to;
    });
  }

  const FlatGraph& graph_;
  Touches touches_;
  ElementStates states_;
  std::vector<Record> records_{1};
  std::uint32_t first_record_ = 1;
  std::vector<std::uint32_t> creators_;
  std::vector<std::vector<std::uint32_t>> producers_;
};

}  // namespace

bool is_loose(const FlatGraph& graph, std::uint32_t task, std::uint32_t arg) {
  const LooseTask* loose = looseness_of(graph, task);
  return loose != nullptr &&
         (loose->manual || (arg < kMaxTaskTensors && (loose->accesses >> arg & 1) != 0));
}

std::vector<std::vector<std::uint32_t>> reference_producers(const FlatGraph& graph,
                                                            const CallArguments& call_arguments) {
  return Inference(graph, call_arguments).run();
}

}  // namespace lockstep::conformance
