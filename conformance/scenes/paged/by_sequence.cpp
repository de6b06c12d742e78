#include <algorithm>

#include "conformance/scenes/kernels.h"
#include "conformance/scenes/paged/kernels.h"
#include "conformance/scenes/paged/scenes.h"

namespace lockstep::conformance::paged {
namespace {

struct Plan {
  KernelId multiply;
  KernelId softmax;
  KernelId update;
  Size size;
  bool manual;
  NewTensor scores{DType::kF32, {size.heads, size.page_tokens}};
  NewTensor weights{DType::kBf16, {size.heads, size.page_tokens}};
  NewTensor weighted{DType::kF32, {size.heads, size.width}};

  [[nodiscard]] RingSizes need(std::uint32_t most_pages) const {
    const NewTensor per_head{DType::kF32, {size.heads}};
    const RingSize state = need_of(1, {per_head, per_head, weighted});
    const RingSize step = need_of(4, {scores, per_head, per_head, weights, weighted});
    if (!manual) return {RingSize{}, state, step};
    // One scope holds the whole sequence.
    return {RingSize{}, RingSize{state.slots + most_pages * step.slots,
                                 state.heap_bytes + most_pages * step.heap_bytes}};
  }
};

class Sequence {
 public:
  Sequence(Orchestration& graph, const Plan& plan, std::uint32_t index)
      : graph_(graph),
        plan_(plan),
        index_(index),
        length_(graph.get<std::uint32_t>(graph.tensor("lengths"), {index})),
        scope_(plan.manual ? graph.manual_scope() : graph.scope()),
        state_(allocate_state(graph, plan.weighted)) {}

  void submit() {
    for (std::uint32_t page = 0; page < plan_.size.pages_of(length_); ++page) {
      if (plan_.manual) {
        submit_page(page);
      } else {
        const Scope inner = graph_.scope();
        submit_page(page);
      }
    }
  }

 private:
  [[nodiscard]] std::optional<TaskId> if_manual(std::optional<TaskId> task) const {
    return plan_.manual ? task : std::nullopt;
  }

  void submit_page(std::uint32_t page) {
    const Size& size = plan_.size;
    const auto stored = graph_.get<std::uint32_t>(graph_.tensor("page_table"), {index_, page});
    const auto of_page = [&](std::string_view cache) {
      return graph_.tensor(cache).select(0, stored).reshape({size.page_tokens, size.width});
    };
    const Submitted scores = graph_.submit(
        plan_.multiply,
        TaskArgs()
            .add_input(graph_.tensor("query").select(0, index_), of_page("keys").transpose())
            .add_output(plan_.scores));

    const std::uint32_t valid = std::min(size.page_tokens, length_ - page * size.page_tokens);
    const Submitted softmax = graph_.submit(
        plan_.softmax,
        softmax_args(scores.output().slice(1, 0, valid), plan_.weights, graph_.scalar(0))
            .after(if_manual(scores.id())));

    const Submitted weighted =
        graph_.submit(plan_.multiply, TaskArgs()
                                          .add_input(softmax.output(2), of_page("values"))
                                          .add_output(plan_.weighted)
                                          .after(if_manual(softmax.id())));

    const bool last = page + 1 == size.pages_of(length_);
    TaskArgs update = update_args(softmax, weighted.output(), state_, page == 0, last);
    if (last)
      update.add_output(graph_.tensor("out").select(0, index_)).after(if_manual(state_.id()));
    update.after(if_manual(weighted.id())).after(if_manual(last_update_));
    last_update_ = graph_.submit(plan_.update, update).id();
  }

  Orchestration& graph_;
  const Plan& plan_;
  std::uint32_t index_;
  std::uint32_t length_;
  Scope scope_;
  Submitted state_;
  std::optional<TaskId> last_update_;
};

}  // namespace

Result<SceneResult> by_sequence(SceneRun& run, const Problem& problem, Edges edges) {
  const Plan plan{run.kernel("matmul_bf16", CoreType::kAic, matmul_kernel<BFloat16>),
                  run.kernel("softmax", CoreType::kAiv, softmax_kernel),
                  run.kernel("update", CoreType::kAiv, update_kernel), problem.size,
                  edges == Edges::kManual};
  std::uint32_t steps = 0;
  for (const std::int32_t length : problem.lengths) steps += 4 * problem.size.pages_of(length);
  problem.add_to(run);
  run.expect_need(plan.need(problem.size.pages_of(std::ranges::max(problem.lengths))));
  return run.expect({.completed = steps, .slots = steps + problem.batch()},
                    [&](Orchestration& graph) {
                      for (std::uint32_t sequence = 0; sequence < problem.batch(); ++sequence) {
                        Sequence(graph, plan, sequence).submit();
                      }
                    });
}

}  // namespace lockstep::conformance::paged
