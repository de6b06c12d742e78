#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

// Independent tasks in nested scopes, of which some are skipped. A graph call may come after them,
// and then a task that fails.
struct TracedProgram {
  explicit TracedProgram(Session& owner) : session(owner) {
    for (std::uint32_t& count : blocks) count = session.choices.below(4);
  }

  void submit_from(Orchestration& graph, std::uint32_t task, const Tensor& flag) const {
    if (task == blocks.size()) return;
    const Scope scope = graph.scope();
    graph.submit(session.noop, TaskArgs()
                                   .blocks(std::max(blocks[task], 1U))
                                   .only_if(flag, Comparison::kLess, blocks[task]));
    submit_from(graph, task + 1, flag);
  }

  void operator()(Orchestration& graph) const {
    submit_from(graph, 0, graph.allocate({DType::kU8, {1}, "", 0}));
    if (calls)
      graph.submit_graph([](GraphBody& body, KernelId kernel) { body.submit(kernel, {}); },
                         TaskArgs(), session.noop);
    if (fails) graph.submit(session.failing, {});
  }

  [[nodiscard]] std::uint32_t tasks() const { return size32(blocks) + (calls ? 1 : 0); }
  // By task number. The call has none, and its node comes last.
  [[nodiscard]] Words executions() const {
    Words counts = blocks;
    if (calls) counts.insert(counts.end(), {0, 1});
    return counts;
  }

  Session& session;
  // 0 for a task that is skipped.
  Words blocks = Words(session.choices.between(1, 5));
  bool calls = session.choices.percent(50);
  bool fails = session.choices.percent(25);
};

void count_in(Words& counts, std::uint32_t task) {
  require(task < counts.size(), "the trace has a task that the program has not");
  ++counts[task];
}

void check_scopes(const TracedProgram& program, const std::vector<ScopeEvent>& events) {
  const std::uint32_t deepest = size32(program.blocks);
  require_equal(events.size(), 2 * deepest, "the number of scope events");
  for (std::uint32_t at = 0; at < events.size(); ++at) {
    const bool opens = at < deepest;
    require(events[at].opens == opens, "a scope event is of the wrong kind");
    require_equal(events[at].depth, opens ? at + 1 : 2 * deepest - at, "a scope's depth");
    require_equal(events[at].tasks, std::min(at, deepest),
                  "the number of tasks before a scope event");
  }
}

void check_activity(const TracedProgram& program, const RunTrace& trace,
                    const RunOptions& options) {
  const Activity& activity = trace.activity;
  const Words executions = program.executions();
  std::array<Words, 3> actual;
  actual.fill(Words(executions.size()));
  for (const TaskEvent& event : activity.tasks)
    count_in(actual[std::to_underlying(event.milestone)], event.task);
  for (std::uint32_t task = 0; task < executions.size(); ++task) {
    const bool is_call = task == program.blocks.size();
    require_equal({actual[0][task], actual[1][task], actual[2][task]},
                  {is_call, !is_call && executions[task] == 0, 1});
  }

  std::array<std::uint64_t, kPhases> amounts{};
  const auto add_up = [&](const std::vector<PhaseEvent>& events) {
    std::uint64_t now = 0;
    for (const PhaseEvent& event : events) {
      require(std::exchange(now, event.end_ns) <= event.start_ns && event.start_ns <= event.end_ns,
              "phases overlap");
      amounts[std::to_underlying(event.phase)] += event.amount;
    }
  };
  add_up(activity.orchestrator);
  add_up(activity.resolver);
  std::ranges::for_each(activity.schedulers, add_up);
  require_equal(amounts[std::to_underlying(Phase::kDispatch)], trace.blocks.size(),
                "the number of dispatches");
  require_equal(amounts[std::to_underlying(Phase::kComplete)], trace.blocks.size(),
                "the number of completions");
  require_equal(amounts[std::to_underlying(Phase::kSubmit)],
                options.runtime == Runtime::kStreaming ? program.tasks() : 0,
                "the number of submissions");

  Words measured(executions.size());
  for (const std::vector<PmuRecord>& records : activity.pmu) {
    for (const PmuRecord& record : records) count_in(measured, record.task);
  }
  require_equal(measured,
                options.trace_level == TraceLevel::kPmu ? executions : Words(executions.size()));
}

// A seed means one schedule, whatever the worker ran before, and other seeds mean others.
void check_seeds(const TracedProgram& program, const Trace& first, RunOptions options) {
  const auto trace_again = [&] {
    return program.session.succeed(program.session.worker.run({}, std::cref(program), options))
        .trace;
  };
  require(trace_again() == first, "the same seed gave another schedule");
  if (first.empty() || options.schedule.strategy != Strategy::kTimed) return;
  for (std::uint32_t other = 0; other < 16; ++other) {
    options.seed = options.seed.value_or(0) + 1;
    if (trace_again() != first) return;
  }
  require(false, "every seed gave the same schedule");
}

}  // namespace

void trace_a_run(Session& session) {
  const TracedProgram program(session);
  RunOptions options = session.draw_options();
  options.trace = !session.choices.percent(10);
  const Result<RunReport> report = session.worker.run({}, std::cref(program), options);
  const RunTrace trace = session.succeed(session.worker.last_trace());
  const bool has_activity = options.trace && options.trace_level != TraceLevel::kBlocks;
  require(has_activity || trace.activity == Activity(), "there is activity that nobody asked for");
  require(trace.activity.failed_task ==
              (has_activity && program.fails ? std::optional(program.tasks()) : std::nullopt),
          "the trace is wrong about which task failed");
  if (!session.expect(report, only_if(program.fails, failure(ErrorCode::kKernelFailed)))) return;

  require(trace.blocks == report->trace, "last_trace() differs from the report");
  Words executions(program.executions().size());
  for (const BlockEvent& event : trace.blocks) count_in(executions, event.task);
  require_equal(executions, options.trace ? program.executions() : Words(executions.size()));
  if (options.trace && options.runtime == Runtime::kStreaming)
    check_scopes(program, trace.scopes);
  else
    require(trace.scopes.empty(), "there are scope events that nobody asked for");
  if (has_activity) check_activity(program, trace, options);
  require_equal(report->early_dispatches, 0, "the early dispatches that no task allowed");
  if (options.trace && options.seed) check_seeds(program, report->trace, options);
}

}  // namespace lockstep::fuzz::api
