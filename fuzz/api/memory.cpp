#include <fmt/core.h>

#include "fuzz/api/episodes.h"
#include "fuzz/support/results.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

struct Block {
  DeviceAddress address{};
  // Empty where nothing has been written.
  std::vector<std::optional<std::uint8_t>> bytes;
  bool is_live = false;

  [[nodiscard]] Verdict verdict_on(std::uint32_t start, std::uint32_t count, bool reading) const {
    if (!is_live || start + count > bytes.size()) return bad_argument("not inside one allocation");
    for (std::uint32_t at = 0; reading && at < count; ++at) {
      if (!bytes[start + at])
        return failure(kUninitializedRead, fmt::format("nothing has written byte {} ", at));
    }
    return std::nullopt;
  }
};

void use_a_range(Session& session, Block& block) {
  props::Choices& choices = session.choices;
  Worker& worker = session.worker;
  const std::uint32_t start = choices.below(block.bytes.size() + 1);
  const std::uint32_t count = choices.below(block.bytes.size() - start + 2);
  const DeviceAddress address = block.address + start;
  const auto value = static_cast<std::uint8_t>(choices.below(256));
  std::vector<std::uint8_t> host(count, value);
  const std::size_t operation = choices.weighted({6, 6, 1, 1});
  const bool reading = operation % 2 == 1;
  const DeviceTensor tensor{address, DType::kU8, {count}};
  const auto copy = [&](Orchestration& graph) {
    graph.submit(session.builtins.copy,
                 TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)));
  };
  const auto run = [&](const RunArgs& args) {
    return without_value(worker.run(args, copy, session.draw_options()));
  };
  const Status status = operation == 0 ? worker.copy_to(address, std::as_bytes(std::span(host)))
                        : operation == 1
                            ? worker.copy_from(std::as_writable_bytes(std::span(host)), address)
                        : operation == 2 ? run(RunArgs().in("from", host).out("to", tensor))
                                         : run(RunArgs().in("from", tensor).out("to", host));
  if (!session.expect(status, block.verdict_on(start, count, reading))) return;
  for (std::uint32_t at = 0; at < count; ++at) {
    if (reading)
      require_equal(host[at], *block.bytes[start + at], "a byte");
    else
      block.bytes[start + at] = value;
  }
}

// Copies a tensor through a temporary, which may be a graph's.
struct Load {
  std::uint32_t words;
  std::uint32_t temporary_words;
  bool in_graph;
  bool in_scope;
  RunOptions options;

  [[nodiscard]] Status run_on(Session& session, Worker& worker) const {
    const Words from(words, 7);
    Words to(words);
    const auto through = [this, copy = session.builtins.copy](
                             Submitter& graph, const Tensor& source, const Tensor& target) {
      const Tensor middle =
          graph.allocate({DType::kU32, {words + temporary_words}}).slice(0, 0, words);
      graph.submit(copy, TaskArgs().add_input(source).add_output(middle));
      graph.submit(copy, TaskArgs().add_input(middle).add_output(target));
    };
    const auto orchestrate = [&](Orchestration& graph) {
      if (in_graph) {
        graph.submit_graph(
            {{}, 1, bytes_of(temporary_words)},
            [&](GraphBody& body) { through(body, body.tensor(0), body.tensor(1)); },
            TaskArgs().add_tensors(graph.tensor(0), graph.tensor(1)));
      } else if (in_scope) {
        const Scope scope = graph.scope();
        through(graph, graph.tensor(0), graph.tensor(1));
      } else {
        through(graph, graph.tensor(0), graph.tensor(1));
      }
    };
    const Result<RunReport> report =
        worker.run(RunArgs().in("from", from).out("to", to), orchestrate, options);
    require(to == Words(words, report ? 7 : 0), "the output is wrong");
    return without_value(report);
  }
};

}  // namespace

void use_device_memory(Session& session) {
  props::Choices& choices = session.choices;
  Worker& worker = session.worker;
  std::array<Block, 2> blocks;
  const auto reallocate = [&](Block& block, bool again) {
    const std::uint64_t others =
        worker.device_bytes_in_use() - (block.is_live ? block.bytes.size() : 0);
    const Failure refusal = bad_argument("is not the start of a live allocation");
    session.expect(worker.free(block.address + 1), refusal);
    session.expect(worker.free(block.address), only_if(!block.is_live, refusal));
    block.is_live = again;
    if (again) {
      block.bytes.assign(choices.below(13), std::nullopt);
      block.address = session.succeed(worker.malloc(block.bytes.size()));
    }
    require_equal(worker.device_bytes_in_use(), others + (again ? block.bytes.size() : 0),
                  "the memory in use");
  };
  for (Block& block : blocks) reallocate(block, true);
  for (std::uint32_t left = choices.between(1, 16); left > 0; --left) {
    Block& block = blocks[choices.weighted({3, 1})];
    choices.percent(8) ? reallocate(block, choices.percent(50)) : use_a_range(session, block);
  }
  for (Block& block : blocks) reallocate(block, false);
}

void fill_a_small_device(Session& session) {
  props::Choices& choices = session.choices;
  const std::uint64_t capacity = 4096 * choices.between(4, 24);
  const auto new_worker = [&] {
    Worker worker(session.worker.arch(), {.memory_bytes = capacity});
    certain(register_builtins(worker.kernels()));
    return worker;
  };
  Worker used = new_worker();
  session.expect(used.malloc(capacity + 1),
                 failure(kOutOfMemory, fmt::format("{0} of its {0} bytes free, and {1} are needed",
                                                   capacity, capacity + 1)));
  session.succeed(used.free(session.succeed(used.malloc(capacity))));
  for (std::uint32_t left = choices.between(2, 4); left > 0; --left) {
    Load load{1 + 512 * choices.below(12), 1024 * choices.below(12), choices.percent(30),
              choices.percent(50), session.draw_options()};
    load.options.seed = load.options.seed.value_or(0);
    load.options.rings = each_ring({one_of(choices, {4U, 512U}), 1 << 20, 4});
    const Status outcome = load.run_on(session, used);
    if (outcome) continue;
    Worker fresh = new_worker();
    session.expect(outcome, failure(kOutOfMemory));
    require(!load.run_on(session, fresh),
            "a new worker fits what a used one does not: " + outcome.error().message);
  }
}

}  // namespace lockstep::fuzz::api
