// Runs the large paged attention cases on every chip, in both runtimes. Exits with 1 if any result
// is wrong, or differs from another's.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "conformance/scenes/paged/scenes.h"

namespace lockstep::conformance::paged {
namespace {

struct LargeCase {
  std::string_view name;
  Size size;
  std::uint32_t batch;
  std::int32_t length;
  Edges edges;
  std::uint64_t window = kDefaultRing.slots;
};

constexpr Size kLongPages{.heads = 16, .width = 128, .page_tokens = 128, .longest = 32768};
constexpr Size kManyHeads{.heads = 64, .width = 128, .page_tokens = 64, .longest = 32768};
constexpr std::array kCases{
    LargeCase{"paged_attention_large1", kLongPages, 256, 8100, Edges::kInferred},
    LargeCase{"paged_attention_large2", kManyHeads, 64, 8150, Edges::kInferred},
    LargeCase{"manual_scope_large1", kLongPages, 256, 8192, Edges::kManual, 32768},
    LargeCase{"manual_scope_large2", kManyHeads, 64, 8192, Edges::kManual}};

bool passes(const LargeCase& large) {
  fmt::print("{}\n", large.name);
  std::fflush(stdout);
  const Problem problem(large.size, std::vector(large.batch, large.length));
  std::vector<ReturnedTensor> first;
  bool passed = true;
  for (const Arch* arch : architectures()) {
    for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
      RunOptions options{.poison = 1, .runtime = runtime};
      for (RingSize& ring : options.rings) ring.slots = large.window;
      Worker worker(*arch);
      SceneRun run(worker, options);
      SceneResult result = by_sequence(run, problem, large.edges).value();
      if (first.empty()) first = result.tensors;
      if (result.tensors != first) result.mismatches.emplace_back("it differs from the first run");
      fmt::print("  {:<4} {}: {:.1f} s; {} tasks; worst error {:.1e}; device memory {} MiB\n",
                 arch->name, run.is_streamed() ? "tmr" : "hbg", result.time.count(),
                 result.counters.slots, result.worst_errors["out"],
                 worker.device_bytes_in_use() >> 20);
      for (const std::string& line : result.mismatches) fmt::print("  MISMATCH {}\n", line);
      std::fflush(stdout);
      passed = passed && result.mismatches.empty();
    }
  }
  return passed;
}

int run_cases(std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::ranges::find(kCases, name, &LargeCase::name) != kCases.end()) continue;
    fmt::print(stderr, "paged_full_size needs about 3 GiB of memory. It runs all, or any, of:\n");
    for (const LargeCase& large : kCases) fmt::print(stderr, "  {}\n", large.name);
    return 2;
  }
  bool passed = true;
  for (const LargeCase& large : kCases) {
    if (names.empty() || std::ranges::find(names, large.name) != names.end())
      passed = passes(large) && passed;
  }
  fmt::print("{}\n", passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace lockstep::conformance::paged

int main(int argc, char** argv) {
  return lockstep::conformance::paged::run_cases(
      std::vector<std::string_view>(argv + 1, argv + argc));
}
