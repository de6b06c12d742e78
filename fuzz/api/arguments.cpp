#include <fmt/core.h>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

void nothing(Orchestration& /*graph*/) {}
void idle_kernel(const KernelContext& /*context*/) {}

void bad_tensor(Session& session) {
  Words words = session.draw_words(8);
  const Words before = words;
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  RunTensor first{"a", Direction::kInOut, DType::kU32, {4}, bytes.first(16), bytes.first(16)};
  RunTensor second{"b", Direction::kInOut, DType::kU32, {4}, bytes.last(16), bytes.last(16)};
  const std::size_t size = one_of(session.choices, {0U, 15U, 17U});
  Verdict verdict =
      bad_argument(fmt::format("tensor \"b\": u32[4] takes 16 bytes, but its data has {}", size));
  switch (session.choices.below(8)) {
    case 0: second.source = bytes.last(size); break;
    case 1: second.destination = bytes.last(size); break;
    case 2:
      second.direction = Direction::kTemp;
      verdict = bad_argument("tensor \"b\": a run argument is in, out or inout");
      break;
    case 3:
      second.dtype = DType{15};
      verdict = bad_argument("tensor \"b\": it needs a known dtype");
      break;
    case 4:
      second.name = "a";
      verdict = bad_argument("asks for tensor \"a\", but 2 of the run's have that name");
      break;
    case 5:
      second.resident = DeviceAddress{session.choices.below(256)};
      verdict = bad_argument("tensor \"b\": the 16 bytes at 0x", "not inside one allocation");
      break;
    default: {
      const std::size_t start = session.choices.below(5) * 4;
      second.source = second.destination = bytes.subspan(start, 16);
      if (session.choices.percent(30)) second.direction = Direction::kIn;
      verdict = only_if(start < 16 && second.direction != Direction::kIn,
                        bad_argument("\"a\" and \"b\" would be copied back over each other"));
    }
  }
  session.expect(
      session.worker.run(
          RunArgs().add(first).add(second),
          [](Orchestration& graph) { std::ignore = graph.tensor("a"); }, session.draw_options()),
      verdict);
  require_equal(words, before);
}

Verdict spoil_rings(props::Choices& choices, RunOptions& options) {
  const std::uint32_t ring = choices.below(4);
  const auto [member, most, what] =
      one_of(choices, {std::tuple(&RingSize::slots, 1ULL << 24, "task slots"),
                       std::tuple(&RingSize::heap_bytes, 1ULL << 40, "bytes of heap"),
                       std::tuple(&RingSize::dependencies, 1ULL << 30, "dependency records")});
  // The largest window takes 128 MiB.
  const auto size = one_of(choices, {0ULL, 1ULL, most + 1, member == &RingSize::slots ? 2 : most});
  options.rings[ring].*member = size;
  return only_if(
      options.runtime == Runtime::kStreaming && (size == 0 || size > most),
      bad_argument(fmt::format("ring {} takes 1 to {} {}, not {}", ring, most, what, size)));
}

Verdict spoil(Session& session, RunOptions& options) {
  props::Choices& choices = session.choices;
  const KernelFault slow{KernelFault::Kind::kSlow, 0};
  const std::uint32_t over = choices.below(2);
  switch (choices.below(8)) {
    case 0: {
      const std::uint32_t most = session.worker.arch().aicpu_threads;
      options.aicpu_threads = over != 0 ? most + 1 : 1;
      return bad_argument(
          fmt::format("2 to {} AICPU threads, not {}", most, options.aicpu_threads));
    }
    case 1:
      options.seed = 1;
      options.threads = 256 + over;
      return only_if(over != 0, bad_argument("up to 256 host threads, not 257"));
    case 2:
      options.kernel_timeout = std::chrono::nanoseconds(1 - over);
      return only_if(over != 0, bad_argument("the kernel timeout must be positive"));
    case 3:
      options.seed.reset();
      options.schedule = over != 0 ? Schedule{.faults = {slow}} : Schedule{Strategy::kPct};
      return bad_argument("needs a seed");
    case 4:
      options.seed = 1;
      options.schedule = {.strategy = Strategy::kScripted, .deviations = {{1 + 2 * over}, {2}}};
      return only_if(over != 0, bad_argument("deviations must be in rising order"));
    case 5: {
      options.seed = 1;
      options.schedule.faults.assign(256 + over, slow);
      const std::uint32_t late = choices.below(2);
      options.kernel_timeout = std::chrono::hours(24) + std::chrono::nanoseconds(late);
      return only_if(over + late != 0, bad_argument("up to 256 kernel faults"));
    }
    default: return spoil_rings(choices, options);
  }
}

void bad_options(Session& session) {
  RunOptions options = session.draw_options();
  const Verdict verdict = spoil(session, options);
  session.expect(session.choices.percent(20)
                     ? session.succeed(session.worker.submit({}, nothing, options)).wait()
                     : session.worker.run({}, nothing, options),
                 verdict);
}

void bad_registration(Session& session) {
  KernelTable table;
  const std::string name = one_of<std::string>(
      session.choices, {"", "a", "roll", std::string(1024, 'k'), std::string(1025, 'k')});
  const bool has_function = !session.choices.percent(20);
  const KernelSpec spec{name, CoreType::kAiv, has_function ? idle_kernel : KernelFunction()};
  const Result<KernelId> id = table.add(spec);
  const bool added =
      session.expect(id, name.empty() || name.size() > 1024
                             ? bad_argument("a name has 1 to 1024 bytes")
                             : only_if(!has_function, bad_argument("it has no function")));
  require(table.find(name) == id.value_or(KernelId::kNone), "a kernel is not found by its name");
  if (added) session.expect(table.add(spec), bad_argument("the name is taken"));
  const bool all =
      session.expect(register_builtins(table),
                     only_if(added && name == "roll", bad_argument("\"roll\" is taken")));
  require_equal(table.size(), (all ? 12 : 0) + (added ? 1 : 0), "the number of kernels");
}

void bad_callable(Session& session) {
  Worker& worker = session.worker;
  session.expect(worker.register_callable({}), bad_argument("the orchestration is empty"));
  session.expect(worker.run({}, Orchestrate(), session.draw_options()),
                 bad_argument("the orchestration is empty"));

  const auto token = std::make_shared<int>();
  const CallableHandle handle = session.succeed(worker.register_callable(
      {{Direction::kIn, Direction::kInOut}, 1, [token](Orchestration&) {}}));
  const Words first{1};
  Words second{2};
  RunArgs args = RunArgs().in("a", first);
  const std::uint32_t mistake = session.choices.below(6);
  mistake == 1 ? args.out("b", second) : args.inout("b", second);
  if (mistake == 2) args.in("c", first);
  if (mistake != 3) args.scalar(1);
  const Failure gone = bad_argument("has been unregistered");
  if (mistake == 4) session.succeed(worker.unregister(handle));
  std::optional<Worker> other;
  Worker& used = mistake == 5 ? other.emplace() : worker;
  const std::array<Verdict, 6> verdicts{
      std::nullopt,
      bad_argument("takes tensor 1 with direction inout, and \"b\" has out"),
      bad_argument("takes 2 tensors and 1 scalars, not 3 and 1"),
      bad_argument("takes 2 tensors and 1 scalars, not 2 and 0"),
      gone,
      bad_argument("belongs to another worker")};
  if (session.choices.percent(30))
    session.expect(used.submit(args, handle, session.draw_options()), verdicts[mistake]);
  else
    session.expect(used.run(args, handle, session.draw_options()), verdicts[mistake]);
  session.expect(worker.unregister(handle), only_if(mistake == 4, gone));
  require_equal(token.use_count(), 1, "the number of copies of the orchestration, and one");
}

// A lease or a packet is run with other arguments than it was built for.
void bad_match(Session& session) {
  Worker& worker = session.worker;
  Words from = session.draw_words(6);
  Words to(6);
  const auto spread = [&](Orchestration& graph) {
    graph.submit(
        session.builtins.fill,
        TaskArgs().add_output(graph.tensor(1)).add_scalar(graph.get(graph.tensor(0).at({4}))));
  };
  session.expect(
      worker.build(RunArgs().add({"from", Direction::kIn, DType::kU32, {6}}).out("to", to), spread),
      bad_argument("reads element [4] of \"from\", whose contents the build was not given"));
  BuildLease lease = session.succeed(
      worker.build(RunArgs().in("from", from).out("to", to, {2, 3}).scalar(1), spread));
  const Packet packet = lease.serialize();
  const bool stored = session.choices.percent(50);
  const std::uint32_t mistake = session.choices.below(9);
  RunArgs args = RunArgs().in(mistake == 1 ? "other" : "from", from);
  if (mistake == 2)
    args.out("to", to, {3, 2});
  else if (mistake == 3)
    args.inout("to", to, {2, 3});
  else if (mistake != 4)
    args.out("to", to, {2, 3});
  if (stored == (mistake == 5)) args.scalar(1);
  if (mistake == 6) args.in("more", from);
  ++from[mistake == 7 ? 4 : 3];
  const std::optional<BuildLease> moved =
      mistake == 8 ? std::optional(std::move(lease)) : std::nullopt;
  const std::array<Verdict, 9> verdicts{
      std::nullopt,
      only_if(!stored, bad_argument("tensor 0 of the graph is \"from\", not \"other\"")),
      only_if(!stored, bad_argument("built for shape [2, 3], not [3, 2]")),
      bad_argument("tensor \"to\": the packet takes 6 elements of u32, with direction out"),
      bad_argument("the packet takes 2 tensors, not 1"),
      bad_argument(stored ? "a packet takes no scalars" : "built with other scalars"),
      bad_argument("the packet takes 2 tensors, not 3"),
      bad_argument("\"from\""),
      only_if(!stored, failure(ErrorCode::kInvalidState, "moved elsewhere"))};
  const RunOptions options = session.draw_options(Runtime::kHostBuilt);
  // NOLINTBEGIN(bugprone-use-after-move): that is one of the mistakes.
  const bool ran =
      session.expect(stored ? worker.run(args, packet, options) : worker.run(args, lease, options),
                     verdicts[mistake]);
  // NOLINTEND(bugprone-use-after-move)
  require_equal(to, Words(6, ran ? from[4] : 0));
}

// Only built, which takes no device memory.
void huge_temporaries(Session& session) {
  // Each takes 2^34 bytes, so 64 reach the limit.
  const auto allocate = [](Submitter& graph, std::uint32_t count) {
    for (; count > 0; --count) std::ignore = graph.allocate({DType::kU64, {1U << 31}});
  };
  const std::uint32_t total = session.choices.between(64, 65);
  const std::uint32_t in_graph = session.choices.below(2) * session.choices.between(1, 63);
  const Result<BuildLease> build = session.worker.build({}, [&](Orchestration& graph) {
    allocate(graph, total - in_graph);
    graph.submit_graph(
        {{}, 1, bytes_of(in_graph)}, [&](GraphBody& body) { allocate(body, in_graph); },
        TaskArgs());
  });
  if (!session.expect(
          build,
          only_if(total > 64, failure(ErrorCode::kOutOfMemory,
                                      in_graph != 0 ? "the graph calls take" : "temporary 64 takes",
                                      "the temporaries past 1099511627776 bytes"))))
    return;
  session.expect(session.worker.run({}, *build, session.draw_options(Runtime::kHostBuilt)),
                 failure(ErrorCode::kOutOfMemory, "The temporaries take 1099511627776 bytes"));
}

}  // namespace

void misuse_arguments(Session& session) {
  one_of(session.choices, {bad_tensor, bad_options, bad_registration, bad_callable, bad_match,
                           huge_temporaries})(session);
}

}  // namespace lockstep::fuzz::api
