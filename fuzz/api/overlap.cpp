#include <latch>
#include <thread>

#include "fuzz/api/episodes.h"
#include "runtime/base/scope_exit.h"

namespace lockstep::fuzz::api {

void hold_a_run_in_flight(Session& session) {
  props::Choices& choices = session.choices;
  Worker& worker = session.worker;
  const Words steady = session.draw_words(20);
  Words middle(20);
  Words sums(20);
  std::latch gate(1);
  session.script = [&](const KernelContext& context) {
    gate.wait();
    for (std::uint32_t at = 0; at < 20; ++at) context.output<std::uint32_t>(0)[at] = at;
  };
  const auto produce = [&](Orchestration& graph) {
    graph.submit(session.scripted, TaskArgs().add_output(graph.tensor(0)));
  };
  bool was_built = false;
  const auto consume = [&](Orchestration& graph) {
    was_built = true;
    graph.submit(
        session.builtins.add,
        TaskArgs().add_input(graph.tensor(0), graph.tensor(1)).add_output(graph.tensor(2)));
  };
  // It begins where the first run's output does, or inside it.
  const std::uint32_t skipped = choices.below(2) * choices.below(20);
  const auto tail = [&](auto& words) { return std::span(words).subspan(skipped); };
  const RunArgs consumed =
      RunArgs().in("steady", tail(steady)).in("middle", tail(middle)).out("sums", tail(sums));
  const std::array options{session.draw_options(), session.draw_options()};

  RunHandle first =
      session.succeed(worker.submit(RunArgs().out("middle", middle), produce, options[0]));
  std::optional<RunHandle> second;
  {
    const ScopeExit open([&] { gate.count_down(); });
    second = session.succeed(worker.submit(consumed, consume, options[1]));
    require(was_built == (options[0].runtime == Runtime::kHostBuilt &&
                          options[1].runtime == Runtime::kHostBuilt),
            "the second orchestration runs at the wrong time");
    require(!first.done() && !second->wait(std::chrono::nanoseconds(choices.below(2))),
            "a held run is done");
    session.succeed(worker.register_callable({{}, 0, [](Orchestration&) {}}));
    Status from_another_thread;
    std::jthread([&] { from_another_thread = worker.free({}); }).join();
    session.expect(from_another_thread,
                   failure(ErrorCode::kInvalidState, "in the middle of a run"));
  }
  // Each of these waits.
  if (choices.percent(50)) {
    first = *std::move(second);
    require_equal(middle.back(), 19, "the first run's output");
    session.succeed(first.wait());
  } else {
    second.reset();
  }
  for (std::uint32_t at = 0; at < 20; ++at)
    require_equal(sums[at], at < skipped ? 0 : steady[at] + at, "a sum");
  session.script = {};
}

}  // namespace lockstep::fuzz::api
