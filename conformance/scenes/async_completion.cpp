// Two ranks share one device, and the copy engine stands for the link between them. It finishes
// late, so a task that is released before its event reads stale data.
#include <array>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kWindowElements = 16384;
constexpr std::array kRanks{0, 1};

int peer_of(int rank) { return 1 - rank; }
std::string of_rank(const char* name, int rank) { return name + std::to_string(rank); }

void send_kernel(const KernelContext& task) { task.copy_async(1, 0); }

void signal_kernel(const KernelContext& task) { task.reduction<std::int32_t>(0).add(0, 1); }

// Its output is a token for successors to name.
void await_kernel(const KernelContext& task) {
  task.output<std::int32_t>(1)[0] = 0;
  task.complete_when_at_least(0, 0, 1);
}

std::vector<float> window_of(int rank, float plus) {
  std::vector<float> values(kWindowElements);
  for (std::size_t i = 0; i < kWindowElements; ++i) {
    values[i] = static_cast<float>(1000 * rank + static_cast<int>(i % 251)) / 10 + plus;
  }
  return values;
}

}  // namespace

Result<SceneResult> async_counter(SceneRun& run) {
  const KernelId send = run.kernel("send", CoreType::kAiv, send_kernel);
  const KernelId signal = run.kernel("signal", CoreType::kAiv, signal_kernel);
  const KernelId await = run.kernel("await", CoreType::kAiv, await_kernel);
  const KernelId receive = run.kernel("receive", CoreType::kAiv, add_scalar_kernel);
  const auto partial = [](int rank) {
    return std::vector(kWindowElements, static_cast<float>(rank + 1));
  };
  for (const int rank : kRanks) {
    const Expected received{partial(peer_of(rank))};
    run.in(of_rank("partial", rank), partial(rank));
    run.add(of_rank("mailbox", rank), Direction::kInOut, std::vector(kWindowElements, -1.0F),
            received);
    run.add(of_rank("counter", rank), Direction::kInOut, std::vector<std::int32_t>{0}, {{1}});
    run.out(of_rank("result", rank), received);
  }
  return run.expect_tasks(8, [&](Orchestration& graph) {
    const auto own = [&](const char* name, int rank) { return graph.tensor(of_rank(name, rank)); };
    for (const int rank : kRanks) {
      const int peer = peer_of(rank);
      const Submitted sent = graph.submit(
          send, TaskArgs().add_input(own("partial", rank)).add_output(own("mailbox", peer)));
      graph.submit(signal, TaskArgs().add_reduction(own("counter", peer)).after(sent.id()));
    }
    // As between two devices, no edge leads from the sender to the receiver.
    for (const int rank : kRanks) {
      const NewTensor token{DType::kI32, {1}};
      const Submitted arrived = graph.submit(
          await, TaskArgs().add_input(own("counter", rank)).no_dep().add_output(token));
      graph.submit(receive, TaskArgs()
                                .add_input(own("mailbox", rank))
                                .no_dep()
                                .add_output(own("result", rank))
                                .add_input(arrived.output())
                                .add_scalar(0));
    }
  });
}

Result<SceneResult> async_transfer(SceneRun& run) {
  const KernelId fetch = run.kernel("fetch", CoreType::kAiv, send_kernel);
  const KernelId add_scalar = run.kernel("add_scalar", CoreType::kAiv, add_scalar_kernel);
  for (const int rank : kRanks) {
    run.in(of_rank("in", rank), window_of(rank, 0));
    run.out(of_rank("out", rank), {window_of(peer_of(rank), 0)});
    run.out(of_rank("result", rank), {window_of(peer_of(rank), 1)});
  }
  return run.expect_tasks(4, [&](Orchestration& graph) {
    for (const int rank : kRanks) {
      const Tensor theirs = graph.tensor(of_rank("in", peer_of(rank)));
      const Tensor out = graph.tensor(of_rank("out", rank));
      const Tensor result = graph.tensor(of_rank("result", rank));
      graph.submit(fetch, TaskArgs().add_input(theirs).add_output(out));
      graph.submit(add_scalar, TaskArgs().add_input(out).add_output(result).add_scalar(1));
    }
  });
}

}  // namespace lockstep::conformance
