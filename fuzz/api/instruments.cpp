// What a run reports and checks: poison, counters, signatures, partial writes and shared heaps.
#include <bit>
#include <chrono>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

constexpr std::uint32_t kPoisonedWords = 8;

void take_new_output(GraphBody& body, KernelId kernel) {
  body.submit(kernel, TaskArgs().add_output(NewTensor{DType::kU32, {kPoisonedWords}}));
}

// What a kernel finds in an OUT tensor, a temporary or a graph's temporary follows from the seed.
void look_at_poison(Session& session) {
  const std::uint32_t place = session.choices.below(3);
  RunOptions options = session.draw_options();
  const auto found_under = [&](std::uint64_t poison) {
    Words found;
    Words out(place == 0 ? kPoisonedWords : 0);
    session.script = [&](const KernelContext& task) {
      const View<std::uint32_t> view = task.output<std::uint32_t>(0).readable();
      for (std::size_t at = 0; at < view.size(); ++at) found.push_back(std::exchange(view[at], 0));
    };
    options.poison = poison;
    session.succeed(session.worker.run(
        RunArgs().out("out", out),
        [&](Orchestration& graph) {
          if (place == 2) {
            graph.submit_graph(take_new_output, TaskArgs(), session.scripted);
            return;
          }
          const Tensor target =
              place == 0 ? graph.tensor(0) : graph.allocate({DType::kU32, {kPoisonedWords}});
          graph.submit(session.scripted, TaskArgs().add_output(target));
        },
        options));
    return found;
  };
  const std::uint32_t seed = session.choices.below(1000);
  const Words first = found_under(seed);
  require(found_under(seed + 1) != first, "two poisons differ");
  require_equal(found_under(seed), first);
}

// Each block copies a length of its own, so its counters can be told from its neighbours'.
void count_each_block(Session& session) {
  const std::uint32_t blocks = session.choices.between(1, 300);
  constexpr std::uint32_t kLongest = 7;
  session.script = [](const KernelContext& task) {
    const std::uint64_t begin = std::uint64_t{task.block_index()} * kLongest;
    task.copy_async(0, 1, begin, begin + 1 + task.block_index() % kLongest);
  };
  RunOptions options = session.draw_options();
  options.trace = true;
  options.trace_level = TraceLevel::kPmu;
  Words to(std::size_t{blocks} * kLongest);
  const Words from(to.size());
  const auto start = std::chrono::steady_clock::now();
  const RunReport report = session.succeed(session.worker.run(
      RunArgs().inout("to", to).in("from", from),
      [&](Orchestration& graph) {
        graph.submit(
            session.scripted,
            TaskArgs().add_inout(graph.tensor(0)).add_input(graph.tensor(1)).blocks(blocks));
      },
      options));
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
  for (const BlockEvent& event : report.trace) {
    require(options.seed || std::cmp_less_equal(event.end_ns, elapsed.count()),
            "a block ends within its run");
  }

  Words copied(blocks);
  const RunTrace trace = session.succeed(session.worker.last_trace());
  for (const std::vector<PmuRecord>& records : trace.activity.pmu) {
    for (const PmuRecord& record : records) {
      const std::uint64_t bytes = record.counts[std::to_underlying(PmuCounter::kAsyncCopyBytes)];
      copied.at(record.block) += static_cast<std::uint32_t>(bytes / sizeof(std::uint32_t));
    }
  }
  for (std::uint32_t block = 0; block < blocks; ++block)
    require_equal(copied[block], 1 + block % kLongest, "elements that a block's counters copied");
}

const char* refuse_odd(const KernelCall& call) {
  return call.scalars[0].value().bits() % 2 == 0 ? nullptr : "it takes an even number";
}

void pass_last_scalar(GraphBody& body, KernelId kernel) {
  body.submit(kernel, TaskArgs().add_scalar(body.scalar(1)));
}

// A signature's check is optional, and sees a call's scalars and not their positions.
void check_a_signature(Session& session) {
  const bool has_check = session.choices.percent(60);
  const std::uint32_t value = session.choices.below(4);
  const bool in_graph = session.choices.percent(50);
  const std::string name = has_check ? "even" : "any number";
  KernelId kernel = session.worker.kernels().find(name);
  if (kernel == KernelId::kNone) {
    kernel = session.succeed(session.worker.register_kernel(
        {name, CoreType::kAny, [](const KernelContext&) {},
         Signature{.scalars = 1, .check = has_check ? refuse_odd : nullptr}}));
  }
  const auto orchestrate = [&](Orchestration& graph) {
    if (in_graph)
      graph.submit_graph(pass_last_scalar, TaskArgs().add_scalar(0, value), kernel);
    else
      graph.submit(kernel, TaskArgs().add_scalar(value));
  };
  session.expect(session.worker.run({}, orchestrate, session.draw_options()),
                 only_if(has_check && value % 2 == 1, bad_program("it takes an even number")));
}

// Writes these elements of its tensor, one at a time.
void write_some(GraphBody& body, KernelId fill, std::uint32_t mask) {
  for (std::uint32_t at = 0; mask >> at != 0; ++at) {
    if ((mask >> at & 1) != 0)
      body.submit(fill, TaskArgs().add_output(body.tensor(0).at({at})).add_scalar(at));
  }
}

// A call initialises just what its nodes write. The temporary has no name, so it goes by number.
void read_after_a_partial_call(Session& session) {
  constexpr std::uint32_t kLength = 4;
  const std::uint32_t mask = session.choices.below(1U << kLength);
  const std::uint32_t earlier = session.choices.below(3);
  Words out(kLength);
  const auto orchestrate = [&](Orchestration& graph) {
    Tensor target;
    for (std::uint32_t made = 0; made <= earlier; ++made)
      target = graph.allocate({DType::kU32, {kLength}});
    graph.submit_graph(write_some, TaskArgs().add_tensors(target), session.builtins.fill, mask);
    graph.submit(session.builtins.copy, TaskArgs().add_input(target).add_output(graph.tensor(0)));
  };
  const Verdict verdict = only_if(
      mask != (1U << kLength) - 1,
      failure(ErrorCode::kUninitializedRead, " of temporary " + std::to_string(earlier) + ",",
              "[" + std::to_string(std::countr_one(mask)) + "]"));
  if (session.expect(
          session.worker.run(RunArgs().out("out", out), orchestrate, session.draw_options()),
          verdict))
    require_equal(out, {0, 1, 2, 3});
}

void use_scratch(GraphBody& body, KernelId kernel) {
  body.submit(kernel,
              TaskArgs().add_inout(body.tensor(0)).add_output(NewTensor{DType::kU8, {100}}));
}

// Calls that wait for each other share one heap, however many they are, and others have their own.
void measure_the_heap_of_calls(Session& session) {
  const std::uint32_t chains = session.choices.between(1, 3);
  const std::uint32_t length = 1U << session.choices.below(10);
  Words cells(chains);
  const auto orchestrate = [&](Orchestration& graph) {
    for (std::uint32_t call = 0; call < chains * length; ++call) {
      graph.submit_graph(use_scratch, TaskArgs().add_tensors(graph.tensor(0).at({call % chains})),
                         session.noop);
    }
  };
  const RunReport report = session.succeed(session.worker.run(
      RunArgs().inout("cells", cells), orchestrate, session.draw_options(Runtime::kHostBuilt)));
  require_equal(report.rings.peak[0].heap_bytes, std::uint64_t{chains} * 128, "bytes of heap");
}

}  // namespace

void use_instruments(Session& session) {
  one_of(session.choices, {look_at_poison, count_each_block, check_a_signature,
                           read_after_a_partial_call, measure_the_heap_of_calls})(session);
}

}  // namespace lockstep::fuzz::api
