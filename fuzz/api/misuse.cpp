#include "fuzz/api/episodes.h"
#include "fuzz/api/mistakes.h"

namespace lockstep::fuzz::api {
namespace {

// A mistake among sound tasks, each of which adds one to a tensor.
struct Plot {
  explicit Plot(Session& owner) : session(owner) {
    props::Choices& choices = session.choices;
    const std::array lists{task_mistakes(), graph_mistakes(), orchestration_mistakes()};
    const std::size_t list = choices.weighted({6, 3, 1});
    mistake = choices.pick(lists[list]);
    seed = choices.below(1 << 16);
    before = choices.below(4);
    after = choices.below(3);
    in_scope = choices.percent(50);
    in_body = list == 0 && choices.percent(30);
    std::ignore = session.succeed(session.worker.build({}, [this](Orchestration& graph) {
      stale_tensor = graph.allocate({DType::kU32, {1}, "stale", 0});
      stale_task = graph.submit_dummy({}).id();
    }));
  }

  void make_mistake(Submitter& graph, const Tensor& data, const Tensor& input) {
    Stage stage{session, graph, props::Choices(seed), data, input, stale_tensor, stale_task};
    verdict = mistake(stage);
  }

  void make_mistake(Orchestration& graph) {
    if (!in_body) return make_mistake(graph, graph.tensor("data"), graph.tensor("input"));
    graph.submit_graph(
        {GraphKey("stage"), std::bit_cast<std::uintptr_t>(mistake), bytes_of(seed)},
        [this](GraphBody& body) { make_mistake(body, body.tensor(0), body.tensor(1)); },
        TaskArgs().add_tensors(graph.tensor("data"), graph.tensor("input")));
  }

  void operator()(Orchestration& graph) {
    const Tensor count = graph.tensor(2);
    const auto count_up = [&](std::uint32_t times) {
      for (; times > 0; --times) {
        graph.submit(session.builtins.add_scalar,
                     TaskArgs().add_input(count).add_output(count).add_scalar(1));
      }
    };
    count_up(before);
    require(!graph.failed(), "sound tasks are refused");
    if (in_scope) {
      const Scope scope = graph.scope();
      make_mistake(graph);
    } else {
      make_mistake(graph);
    }
    if (verdict) {
      require(graph.failed(), "failed() misses " + verdict->phrases.front());
      // The first mistake is kept, and later calls do nothing.
      require(graph.allocate({DType::kU32, {1}}).rank() == 0, "a failed run allocates");
      require(graph.get(graph.tensor(1).at({0})) == Scalar(), "a failed run reads");
      require(graph.submit_dummy({}).id() == TaskId::kNone, "a failed run submits");
      graph.set(count, 7);
      graph.submit_graph([](GraphBody&) { require(false, "a failed run records"); }, TaskArgs());
    }
    count_up(after);
  }

  Session& session;
  Mistake mistake;
  std::uint64_t seed;
  std::uint32_t before;
  std::uint32_t after;
  bool in_scope;
  bool in_body;
  Tensor stale_tensor;
  TaskId stale_task{};
  Verdict verdict;
};

}  // namespace

void misuse_a_submitter(Session& session) {
  Plot plot(session);
  std::optional<Result<std::uint32_t>> first;
  for (const Runtime runtime : kRuntimes) {
    Words data(24, 1);
    const Words input{100, 200, 300, 400};
    Words count{0};
    const Result<RunReport> report = session.worker.run(
        RunArgs().inout("data", data, {4, 6}).in("input", input).inout("count", count).scalar(5),
        std::ref(plot), session.draw_options(runtime));
    Verdict verdict = plot.verdict;
    if (verdict && plot.in_body)
      verdict->phrases.push_back("task " + std::to_string(plot.before) + " (graph \"stage\", ");
    const bool succeeded = session.expect(report, verdict);
    require_equal(count, {succeeded ? plot.before + plot.after : 0});

    const Result<std::uint32_t> outcome =
        report ? Result<std::uint32_t>(report->completed) : std::unexpected(report.error());
    require(first.value_or(outcome) == outcome, "the runtimes differ in count or message");
    first = outcome;
  }
}

}  // namespace lockstep::fuzz::api
