// Runs the Qwen3-14B scene at full size on every chip. Exits with 1 if any result is wrong.
#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdio>

#include "conformance/scenes/qwen_scene.h"

namespace lockstep::conformance::qwen {
namespace {

void print_figures(const SceneResult& result) {
  const GraphCounters& counters = result.counters;
  fmt::print("  first run: {:.1f} s; {} completed, {} slots, {} records, {} hits\n",
             result.time.count(), result.verdict.value_or(0), counters.slots, counters.records,
             counters.hits);
  fmt::print("  uploaded: {} bytes of image and {} of Definitions\n", counters.image_bytes_uploaded,
             counters.definition_bytes_uploaded);
  for (const auto& [name, error] : result.worst_errors) {
    fmt::print("  worst error in {}: {:.2e}\n", name, error);
  }
  for (const std::string& line : result.mismatches) fmt::print("  MISMATCH {}\n", line);
}

bool passes_on(const Arch& arch, Outputs& expected) {
  fmt::print("{}\n", arch.name);
  std::fflush(stdout);
  // The run takes the inputs, and drawing them again is cheaper than holding a copy.
  Inputs inputs = make_inputs(kFull);
  if (expected.empty()) expected = compute_on_host(kFull, inputs);
  Worker worker(arch);
  const RunOptions options{.poison = 1};
  SceneRun run(worker, options);
  const SceneResult result = run_decode(run, kFull.size, std::move(inputs), expected).value();
  print_figures(result);
  fmt::print("  device memory: {} MiB\n", worker.device_bytes_in_use() >> 20);
  return result.mismatches.empty();
}

}  // namespace
}  // namespace lockstep::conformance::qwen

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    fmt::print(stderr, "qwen_full_size takes no arguments. It needs about 8 GiB of memory.\n");
    return 2;
  }
  lockstep::conformance::qwen::Outputs expected;
  bool passed = true;
  for (const lockstep::Arch* arch : lockstep::architectures()) {
    passed = lockstep::conformance::qwen::passes_on(*arch, expected) && passed;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{}; peak resident memory {} MiB\n", passed ? "passed" : "FAILED",
             usage.ru_maxrss >> 10);
  return passed ? 0 : 1;
}
