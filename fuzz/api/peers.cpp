#include <fmt/core.h>

#include <atomic>

#include "fuzz/api/episodes.h"
#include "runtime/base/scope_exit.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

// Kernels go through rounds with a barrier after each, and one may leave early or throw.
void meet_at_barriers(Session& session) {
  props::Choices& choices = session.choices;
  const std::uint32_t mask = choices.between(1, 7);
  const std::uint32_t lanes = std::popcount(mask);
  const std::uint32_t blocks = choices.between(1, 3);
  const std::uint32_t rounds = choices.between(1, 3);
  const bool by_cluster = choices.percent(40);
  const bool in_sync = !choices.percent(20);
  const KernelId kernel = choices.percent(10) ? session.scripted : session.peer;
  enum Ending : std::uint8_t { kAllMeet, kOneLeaves, kOneThrows };
  const auto ending = static_cast<Ending>(choices.weighted({2, 2, 1}));
  const std::uint32_t peers = by_cluster ? lanes : lanes * blocks;

  // By block, or all in the first.
  std::array<std::atomic<std::uint32_t>, 3> arrivals{};
  std::atomic<int> unfinished = 0;
  session.script = [&](const KernelContext& context) {
    ++unfinished;
    const ScopeExit finish([&] { --unfinished; });
    const auto lane = static_cast<std::uint32_t>(context.lane());
    if ((mask >> lane & 1) == 0 || (std::to_underlying(context.core()) % 3 == 0) != (lane == 0))
      throw std::logic_error("it is on the wrong lane");
    const bool is_odd_one =
        context.block_index() == 0 && std::cmp_equal(lane, std::countr_zero(mask));
    std::atomic<std::uint32_t>& count = arrivals[by_cluster ? context.block_index() : 0];
    for (std::uint32_t round = 1; round <= rounds; ++round) {
      if (is_odd_one && round == rounds && ending == kOneLeaves) return;
      if (is_odd_one && round == rounds && ending == kOneThrows)
        throw std::logic_error("as planned");
      ++count;
      by_cluster ? context.cluster_barrier() : context.barrier();
      if (count < round * peers) throw std::logic_error("the barrier opened early");
    }
  };
  const auto on = [&](std::uint32_t lane) {
    return (mask >> lane & 1) != 0 ? std::optional(kernel) : std::nullopt;
  };
  const Result<RunReport> report = session.worker.run(
      {},
      [&](Orchestration& graph) {
        const TaskId meeting =
            graph
                .submit(MixKernels{on(0), on(1), on(2)},
                        TaskArgs().blocks(blocks).sync_start(in_sync).name("meeting"))
                .id();
        graph.submit_dummy(TaskArgs().after(meeting));
      },
      session.draw_options());
  require_equal(unfinished, 0, "the number of kernels that were not unwound");

  Verdict verdict;
  if (!by_cluster && blocks > 1 && !in_sync)
    verdict = bad_program("add sync_start");
  else if (peers > 1 && kernel == session.scripted)
    verdict = bad_program("must be registered with waits_for_peers");
  // With two reasons to fail, the schedule decides.
  if (ending == kOneThrows && (!verdict || (!report && report.error().code == kKernelFailed)))
    verdict = failure(kKernelFailed, "as planned");
  if (!verdict && ending == kOneLeaves && peers > 1) {
    verdict = failure(
        kDeadlock, "quiet with 2 tasks unfinished:\n  task 0 \"meeting\" (kernel \"peer\", ",
        peers == 2 ? ") waits on core " : ") waits on cores ", ") waits for task 0 \"meeting\"");
    if (!report) {
      const std::string& message = report.error().message;
      const std::string cores = message.substr(0, message.find(" at a barrier"));
      // One more comma follows the kernel's name.
      require_equal(std::ranges::count(cores, ','), peers - 1, "the number of waiting cores");
    }
  }
  session.expect(report, verdict);
}

// Tasks wait for a counter that others raise far enough or not, and more tasks wait for them.
void wait_for_a_counter(Session& session) {
  props::Choices& choices = session.choices;
  const std::uint32_t waiters = one_of(choices, {1U, 1U, 2U, 32U, 33U});
  const std::uint32_t followers = one_of(choices, {0U, 1U, 3U, 32U, 34U});
  const std::uint32_t wanted = choices.between(1, 3);
  const std::uint32_t raised = choices.below(4);
  const bool in_graph = choices.percent(30);
  const RunOptions options = session.draw_options();
  const bool reads = options.runtime == Runtime::kStreaming && choices.percent(30);
  const auto wait = [](Submitter& graph, const Tensor& counter, const Tensor& gate,
                       KernelId kernel) {
    graph.submit(kernel, TaskArgs().add_input(counter).no_dep().add_reduction(gate).name("waiter"));
  };
  session.script = [=](const KernelContext& context) {
    context.complete_when_at_least(0, 0, wanted);
  };
  Words counter{0};
  Words gate{0};
  const auto orchestrate = [&](Orchestration& graph) {
    for (std::uint32_t left = raised; left > 0; --left) {
      graph.submit(session.builtins.reduce_add,
                   TaskArgs()
                       .add_reduction(graph.tensor(0))
                       .add_input(graph.allocate({DType::kU32, {1}, "", 1})));
    }
    for (std::uint32_t left = waiters; left > 0; --left) {
      if (!in_graph) {
        wait(graph, graph.tensor(0), graph.tensor(1), session.scripted);
        continue;
      }
      graph.submit_graph(
          {GraphKey("waiting"), 1, {}},
          [&](GraphBody& body) { wait(body, body.tensor(0), body.tensor(1), session.scripted); },
          TaskArgs().add_tensors(graph.tensor(0), graph.tensor(1)));
    }
    for (std::uint32_t left = followers; left > 0; --left)
      graph.submit(session.noop, TaskArgs().add_input(graph.tensor(1)));
    if (reads) std::ignore = graph.get(graph.tensor(1));
  };
  const std::uint32_t stuck = waiters + followers;
  const std::uint32_t unlisted = stuck - std::min(waiters, 32U) - std::min(followers, 32U);
  Failure stall = failure(
      kDeadlock, fmt::format("quiet with {} task{} unfinished:", stuck, stuck == 1 ? "" : "s"),
      fmt::format(") waits for a counter to reach {}, and it stays at {};", wanted, raised),
      fmt::format("\n  task {} {}", raised,
                  in_graph ? "(graph \"waiting\", " : "\"waiter\" (kernel"));
  if (in_graph) stall.phrases.emplace_back("): node 0 \"waiter\" (kernel \"scripted\", peers.cpp:");
  if (followers != 0)
    stall.phrases.push_back(fmt::format("\n  task {} (kernel \"noop\", ", raised + waiters));
  if (followers != 0) stall.phrases.emplace_back(") waits for task ");
  if (unlisted != 0) stall.phrases.push_back(fmt::format("\n  and {} more", unlisted));
  if (reads)
    stall.phrases.emplace_back(
        "the orchestration waits for element [0] of \"gate\", and the device");
  const Result<RunReport> report = session.worker.run(
      RunArgs().inout("counter", counter).inout("gate", gate), orchestrate, options);
  if (session.expect(report, only_if(raised < wanted, stall))) {
    require_equal(report->completed, raised + stuck, "the count");
    require_equal(counter, {raised});
  } else {
    require_equal(std::ranges::count(report.error().message, '\n'),
                  stuck - unlisted + (unlisted != 0 ? 2 : 1), "the number of further lines");
  }
}

// Only the last task releases the first, so all between them must be in the ring at once.
void wait_for_a_later_task(Session& session) {
  props::Choices& choices = session.choices;
  const std::uint32_t between = choices.between(1, 5);
  RunOptions options = session.draw_options(Runtime::kStreaming);
  const auto [member, enough, request, advice] = one_of(
      choices,
      {std::tuple(&RingSize::slots, between + 2, "1 task slot",
                  fmt::format("a window of {} for ring 1 would have been enough", between + 2)),
       std::tuple(
           &RingSize::heap_bytes, 64 * between, "64 bytes of heap",
           fmt::format("a heap of {} bytes for ring 1 would have been enough", 64 * between)),
       std::tuple(&RingSize::dependencies, between, "1 dependency record",
                  std::string("it takes at least "))});
  const std::uint32_t unit = member == &RingSize::heap_bytes ? 64 : 1;
  const std::uint32_t size = unit * choices.between(1, enough / unit);
  options.rings[1].*member = size;
  Words counter{0};
  const auto orchestrate = [&](Orchestration& graph) {
    const Tensor one = graph.allocate({DType::kU32, {1}, "", 1});
    const auto in_scope = [&](KernelId kernel, const TaskArgs& args) {
      const Scope scope = graph.manual_scope();
      return graph.submit(kernel, args).id();
    };
    const TaskId waiter =
        in_scope(session.builtins.await, TaskArgs().add_input(graph.tensor(0)).add_scalar(1));
    for (std::uint32_t left = between; left > 0; --left)
      in_scope(session.noop, TaskArgs().add_output(NewTensor{DType::kU8, {1}}).after(waiter));
    in_scope(session.builtins.reduce_add, TaskArgs().add_reduction(graph.tensor(0)).add_input(one));
  };
  session.expect(
      session.worker.run(RunArgs().inout("counter", counter), orchestrate, options),
      only_if(
          size < enough,
          failure(kDeadlock,
                  fmt::format(
                      "needs {0}, and ring 1 has {1} in all, of which unfinished tasks pin {1}.",
                      request, size),
                  advice, "\n  task 0 (kernel \"await\", ")));
}

}  // namespace

void wait_for_peers(Session& session) {
  one_of(session.choices,
         {meet_at_barriers, meet_at_barriers, wait_for_a_counter, wait_for_a_later_task})(session);
  session.script = {};
}

}  // namespace lockstep::fuzz::api
