#include <fmt/core.h>

#include <algorithm>

#include "conformance/cli/loaded_program.h"
#include "conformance/cli/subcommands.h"
#include "props/oracles/results.h"
#include "props/run/setup.h"

namespace lockstep::conformance {
namespace {

// Calls `prepare` before each timing, outside it.
template <class Prepare, class Execute>
Result<std::uint64_t> median_ns(std::uint32_t repeat, const Prepare& prepare,
                                const Execute& execute) {
  std::vector<std::chrono::nanoseconds> times(repeat);
  for (std::chrono::nanoseconds& time : times) {
    LOCKSTEP_TRY(prepare());
    const auto start = std::chrono::steady_clock::now();
    LOCKSTEP_TRY(execute());
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  return (times[(repeat - 1) / 2] + times[repeat / 2]).count() / 2;
}

// A streamed run uploads no graph, so its nearest thing to a replay is a run with nothing to stage
// or copy back. Each starts from the program's own values, since the orchestration may read them.
Result<std::uint64_t> resident_run_ns(LoadedProgram& loaded, const Orchestrate& orchestrate,
                                      const Arguments& arguments) {
  Worker& worker = loaded.worker();
  loaded.reset();
  const std::span<const RunTensor> tensors = loaded.args().tensors();
  RunArgs resident;
  for (const Scalar scalar : loaded.args().scalars()) resident.scalar(scalar);
  for (const RunTensor& tensor : tensors) {
    const Result<DeviceAddress> address =
        worker.malloc(std::max<std::size_t>(tensor.source.size(), 1));
    LOCKSTEP_TRY(address);
    resident.add({tensor.name, tensor.direction, tensor.dtype, tensor.shape, {}, {}, *address});
  }
  const auto reset = [&]() -> Status {
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      if (!is_staged(tensors[index].direction)) continue;
      LOCKSTEP_TRY(worker.copy_to(*resident.tensors()[index].resident, tensors[index].source));
    }
    return {};
  };
  return median_ns(arguments.repeat, reset,
                   [&] { return worker.run(resident, orchestrate, arguments.run); });
}

std::string timing_text(std::string_view what, std::uint64_t ns, std::uint32_t tasks) {
  const auto time = static_cast<double>(ns);
  return fmt::format("{:<7} {:.1f} us{}\n", what, time / 1000,
                     tasks == 0 ? "" : fmt::format(", {:.1f} ns per task", time / tasks));
}

}  // namespace

Result<Reply> bench_command(const Arguments& arguments, const props::Program& program,
                            LoadedProgram& loaded) {
  Worker& worker = loaded.worker();
  const Orchestrate orchestrate = loaded.orchestration();
  const auto run = [&] { return worker.run(loaded.args(), orchestrate, arguments.run); };

  const Result<RunReport> warm_up = loaded.run(arguments.run, [&](auto&&...) { return run(); });
  LOCKSTEP_TRY(warm_up);
  const std::uint32_t tasks = warm_up->completed;
  const Result<std::uint64_t> run_ns = median_ns(
      arguments.repeat,
      [&] {
        loaded.reset();
        return Status();
      },
      run);
  LOCKSTEP_TRY(run_ns);
  const props::Outcome last_timed{tasks, loaded.outputs()};
  const Result<std::uint64_t> replay_ns = arguments.run.runtime == Runtime::kStreaming
                                              ? resident_run_ns(loaded, orchestrate, arguments)
                                              : median_ns(
                                                    arguments.repeat, [] { return Status(); },
                                                    [&] { return worker.replay(arguments.run); });
  LOCKSTEP_TRY(replay_ns);

  const props::Verdict expected =
      loaded.lists_tasks()
          ? interpret(program, *arguments.arch, arguments.run.runtime)
          : std::unexpected(props::Refusal{
                {ErrorCode::kInvalidArgument, "the interpreter cannot run sources"}});
  const bool verified =
      expected || (loaded.lists_tasks() && expected.error().error.code != ErrorCode::kOutOfMemory);
  if (verified) {
    if (const props::Complaint wrong = check_result(program, expected, last_timed)) {
      return Reply::failed(Failure::mismatch("the run differs from the interpreter: " + *wrong),
                           arguments.json);
    }
  }

  if (arguments.json) {
    JsonObject object = verdict_json();
    object.number("tasks", tasks).number("run_ns", *run_ns).number("replay_ns", *replay_ns);
    return Reply{object.number("repeat", arguments.repeat).flag("verified", verified).line()};
  }
  return Reply{
      fmt::format("tasks:  {}\n{}{}Medians of {} in host time, with {}. {}.\n", tasks,
                  timing_text("run:", *run_ns, tasks), timing_text("replay:", *replay_ns, tasks),
                  arguments.repeat, props::to_flags({arguments.arch, arguments.run}),
                  verified ? "The outputs equal the interpreter's"
                           : "The outputs are not verified: " + expected.error().error.message)};
}

}  // namespace lockstep::conformance
