#include <barrier>
#include <chrono>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

// A drawn number of short tasks, then `count` of the scripted kernel, which may all run at once.
Result<RunReport> run_after_short_tasks(Session& session, std::uint32_t count,
                                        const RunOptions& options) {
  const std::uint32_t short_tasks = session.choices.below(2) * session.choices.below(300);
  return session.worker.run(
      {},
      [&](Orchestration& graph) {
        for (std::uint32_t task = 0; task < short_tasks; ++task)
          graph.submit(session.noop, TaskArgs());
        for (std::uint32_t task = 0; task < count; ++task)
          graph.submit(session.scripted, TaskArgs());
      },
      options);
}

// No kernel returns until one is running on each thread, so a thread that stays out is a hang.
void meet_on_all_threads(Session& session, RunOptions options) {
  // A streamed orchestration lends its thread to kernels, perhaps before it has submitted them all.
  options.runtime = Runtime::kHostBuilt;
  std::barrier meeting(options.threads);
  session.script = [&](const KernelContext&) { meeting.arrive_and_wait(); };
  session.succeed(run_after_short_tasks(session, options.threads, options));
}

// However slow the host is, the kernel has taken at least that long.
void outlast_the_timeout(Session& session, RunOptions options) {
  options.kernel_timeout = std::chrono::microseconds(session.choices.between(1, 50));
  session.script = [&](const KernelContext&) {
    const auto start = std::chrono::steady_clock::now();
    while (std::chrono::steady_clock::now() - start <= options.kernel_timeout) {
    }
  };
  session.expect(run_after_short_tasks(session, 1, options),
                 failure(ErrorCode::kKernelTimeout, "past the kernel timeout"));
}

}  // namespace

void use_host_threads(Session& session) {
  props::Choices& choices = session.choices;
  const RunOptions options{.threads = choices.between(1, 3),
                           .trace = choices.percent(30),
                           .runtime = choices.pick(kRuntimes)};
  if (choices.percent(50))
    meet_on_all_threads(session, options);
  else
    outlast_the_timeout(session, options);
  session.script = {};
}

}  // namespace lockstep::fuzz::api
