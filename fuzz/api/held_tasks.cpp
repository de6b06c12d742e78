#include <atomic>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

// One task on the shared tensor.
struct Use {
  Access access;
  bool is_loose;
  // It waits until the whole orchestration has been submitted.
  bool is_held;
  // Unrelated tasks that follow it.
  std::uint32_t gap;
};

Use draw_use(props::Choices& choices) {
  // More than a stream goes without forgetting.
  constexpr std::uint32_t kLongGap = 2100;
  return {one_of(choices, {Access::kRead, Access::kWrite, Access::kReadWrite}), choices.percent(35),
          choices.percent(60), choices.percent(25) ? kLongGap : 0};
}

}  // namespace

void hold_tasks_back(Session& session) {
  std::vector<Use> uses(session.choices.between(2, 5));
  for (Use& use : uses) use = draw_use(session.choices);
  std::atomic<std::uint32_t> clock = 0;
  Words ran_at(uses.size());
  session.script = [&](const KernelContext& context) {
    ran_at[context.scalar<std::uint32_t>(0)] = ++clock;
  };
  const auto submit_all = [&](Orchestration& graph) {
    const Tensor counter = graph.tensor("counter");
    const TaskId gate =
        graph.submit(session.builtins.await, TaskArgs().add_input(counter).no_dep().add_scalar(1))
            .id();
    for (std::uint32_t index = 0; index < uses.size(); ++index) {
      const Use& use = uses[index];
      TaskArgs args;
      args.add(graph.tensor("shared"), use.access).add_scalar(index);
      if (use.is_loose) args.no_dep();
      if (use.is_held) args.after(gate);
      graph.submit(session.scripted, args);
      for (std::uint32_t task = 0; task < use.gap; ++task) graph.submit_dummy({});
    }
    graph.submit(session.builtins.reduce_add,
                 TaskArgs().add_reduction(counter).no_dep().add_input(graph.tensor("one")));
  };
  Words shared(1);
  Words counter(1);
  const Words one{1};
  RunOptions options = session.draw_options();
  options.rings = each_ring(kDefaultRing);
  session.succeed(
      session.worker.run(RunArgs().inout("shared", shared).inout("counter", counter).in("one", one),
                         submit_all, options));
  session.script = {};

  for (std::size_t later = 0; later < uses.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later && !uses[later].is_loose; ++earlier) {
      const bool conflicts = writes(uses[earlier].access) || writes(uses[later].access);
      require(!conflicts || ran_at[earlier] < ran_at[later],
              "a task overtook one that it conflicts with");
    }
  }
}

}  // namespace lockstep::fuzz::api
