#include "props/oracles/plan.h"

#include <algorithm>
#include <bit>

#include "props/generate/choices.h"
#include "props/program/call_sizes.h"
#include "props/reference/ring_model.h"

namespace lockstep::props {
namespace {

static_assert(kCostlyClaims[0] == Claim::kCleanFailure);

class Planner {
 public:
  Planner(Trial& trial, Choices& choices, const RigOptions& options)
      : trial_(trial),
        choices_(choices),
        options_(options),
        model_(trial.program, made_by_kernels(trial.program, trial.lowering)),
        tasks_(static_cast<std::uint32_t>(std::min<std::uint64_t>(
            CallSizes(trial.program.graphs).of(trial.program).tasks, 1 << 20))) {}

  void plan_thoroughly(const Arch& arch, Runtime runtime) {
    add_disturbed(arch, runtime).also = {Claim::kCleanFailure};
    for (std::uint32_t run = 0; run < options_.schedules; ++run) {
      add_plain(arch, runtime).setup.options.trace = runtime == Runtime::kHostBuilt || run % 2 == 0;
    }
    add_threaded(arch, runtime);
    if (&arch == favourite_)
      trial_.runs.back().also.assign(kCostlyClaims.begin() + 1, kCostlyClaims.end());
    add_slowed(arch, runtime);
  }

  void plan_a_sample(const Arch& arch, Runtime runtime) {
    if (choices_.percent(8)) {
      PlannedRun& disturbed = add_disturbed(arch, runtime);
      if (choices_.percent(15)) disturbed.also = {Claim::kCleanFailure};
    }
    // Only a slow kernel shows an orchestrator that waits for a slot without need.
    const bool reuses_slots =
        runtime == Runtime::kStreaming && !model_.touches_elements() &&
        !std::ranges::equal(model_.total(), model_.least(), {}, &RingSize::slots, &RingSize::slots);
    PlannedRun& run = choices_.percent(reuses_slots ? 40 : 8) ? add_slowed(arch, runtime)
                                                              : add_plain(arch, runtime);
    // Each runtime is traced on one chip at least, and the streaming one untraced on the others.
    const bool is_traced_chip = (&arch == favourite_) == (runtime == Runtime::kHostBuilt);
    run.setup.options.trace = is_traced_chip || !run.setup.options.schedule.faults.empty();
    for (const Claim claim : kCostlyClaims) {
      if (claim != Claim::kCleanFailure && choices_.below(100) == 99) run.also.push_back(claim);
    }
    if (choices_.percent(3)) add_threaded(arch, runtime);
  }

 private:
  std::uint64_t some_seed() { return choices_.below(~0U); }

  // Mostly among the first few, since many programs have no more.
  std::uint32_t some_kernel() {
    return choices_.below((choices_.percent(75) ? 1 : 4) * tasks_ + 1);
  }

  RingSize fitting_ring(const RingSize& need) {
    const std::array<std::uint64_t, 6> slots{need.slots,
                                             need.slots,
                                             std::max<std::uint64_t>(need.slots, 4),
                                             need.slots + choices_.between(1, 3),
                                             need.slots + choices_.between(1, 16),
                                             std::bit_ceil(need.slots)};
    const std::array<std::uint64_t, 6> heaps{need.heap_bytes,
                                             need.heap_bytes,
                                             need.heap_bytes + choices_.between(1, 63),
                                             need.heap_bytes + 64 * choices_.between(1, 4),
                                             need.heap_bytes + choices_.between(1, 4096),
                                             std::bit_ceil(need.heap_bytes)};
    const std::array<std::uint64_t, 3> dependencies{choices_.between(1, 4), choices_.between(1, 4),
                                                    choices_.between(5, 200)};
    return {choices_.pick(slots), choices_.pick(heaps), choices_.pick(dependencies)};
  }

  // The orchestration never waits for these.
  [[nodiscard]] RingSizes roomy_rings() const {
    RingSizes rings = model_.total();
    for (RingSize& ring : rings)
      ring.dependencies = std::min(tasks_, 128U) * std::min(tasks_, 128U);
    return tightest(rings);
  }

  RingSizes fitting_rings() {
    if (options_.rings) return *options_.rings;
    if (choices_.below(500) == 499 && covers(each_ring(kDefaultRing), model_.enough())) {
      return each_ring(kDefaultRing);
    }
    if (choices_.percent(8)) return roomy_rings();
    RingSizes rings = model_.enough();
    for (RingSize& ring : rings) ring = fitting_ring(ring);
    return tightest(rings);
  }

  // Mostly just one less than one ring needs, of one resource.
  void make_short(RingSizes& rings) {
    if (choices_.percent(20)) {
      rings = each_ring({4, 1024 * choices_.between(1, 4), choices_.between(1, 4)});
      return;
    }
    const std::uint32_t first = choices_.below(2 * kRings);
    for (std::uint32_t at = first; at < first + 2 * kRings; ++at) {
      const auto resource = at % 2 == 0 ? &RingSize::slots : &RingSize::heap_bytes;
      const std::uint64_t need = model_.least()[at / 2 % kRings].*resource;
      if (need < 2) continue;
      rings[at / 2 % kRings].*resource = choices_.percent(70) ? need - 1 : need / 2;
      break;
    }
    rings = tightest(rings);
  }

  Schedule some_schedule() {
    Schedule schedule{.strategy = static_cast<Strategy>(choices_.weighted({55, 20, 20, 5}))};
    if (schedule.strategy == Strategy::kPct) schedule.drops = choices_.between(0, 5);
    if (schedule.strategy != Strategy::kScripted) return schedule;
    for (std::uint32_t point = 0, left = choices_.between(1, 6); left > 0; --left, ++point) {
      schedule.deviations.push_back({point += choices_.below(10 * tasks_ + 10)});
    }
    return schedule;
  }

  PlannedRun& add_plain(const Arch& arch, Runtime runtime) {
    PlannedRun& run = trial_.runs.emplace_back(RunSetup{&arch});
    RunOptions& options = run.setup.options;
    options.seed = some_seed();
    const std::uint32_t split = choices_.between(2, arch.aicpu_threads);
    options.aicpu_threads = options_.aicpu_threads == 0 ? split : options_.aicpu_threads;
    options.kernel_timeout = options_.kernel_timeout;
    // Without poison, memory holds what earlier runs left.
    if (!choices_.percent(25)) options.poison = some_seed();
    options.runtime = runtime;
    if (runtime == Runtime::kStreaming) options.rings = fitting_rings();
    options.schedule = some_schedule();
    options.trace_level = static_cast<TraceLevel>(choices_.weighted({92, 4, 4}));
    run.new_worker = choices_.below(200) == 199;
    run.small_cache = choices_.percent(5);
    if (choices_.percent(10)) run.resident = choices_.percent(50) ? ~0U : choices_.below(~0U);
    return run;
  }

  void add_threaded(const Arch& arch, Runtime runtime) {
    RunOptions& options = add_plain(arch, runtime).setup.options;
    options.seed.reset();
    options.schedule = {};
    options.threads = options_.threads.value_or(0);
    options.trace = choices_.percent(60);
    // Drawn even if unwanted, so that a seed means the same seeded runs either way.
    if (!options_.threads) trial_.runs.pop_back();
  }

  // It succeeds, while one kernel or the copy engine takes very long.
  PlannedRun& add_slowed(const Arch& arch, Runtime runtime) {
    PlannedRun& run = add_plain(arch, runtime);
    RunOptions& options = run.setup.options;
    const auto kind =
        choices_.percent(20) ? KernelFault::Kind::kLateCompletions : KernelFault::Kind::kSlow;
    const Strategy strategy = choices_.percent(30) ? Strategy::kRandom : Strategy::kTimed;
    const std::uint32_t kernel = some_kernel();
    options.schedule = {.strategy = strategy, .faults = {{kind, kernel / choices_.between(1, 4)}}};
    options.trace = true;
    if (runtime == Runtime::kStreaming && !options_.rings && choices_.percent(70)) {
      const RingSizes tight = std::exchange(options.rings, roomy_rings());
      if (choices_.percent(50)) return run;
      for (std::uint32_t ring = 0; ring < kRings; ++ring)
        options.rings[ring].slots = tight[ring].slots;
    }
    return run;
  }

  // It is likely to fail.
  PlannedRun& add_disturbed(const Arch& arch, Runtime runtime) {
    PlannedRun& run = add_plain(arch, runtime);
    RunOptions& options = run.setup.options;
    options.trace = choices_.percent(30);
    const bool draws_rings = runtime == Runtime::kStreaming && !options_.rings;
    switch (choices_.weighted({4, 2, 2, 1, draws_rings ? 9U : 0U})) {
      case 0: options.schedule.faults = {{KernelFault::Kind::kFails, some_kernel()}}; break;
      case 1: options.schedule.faults = {{KernelFault::Kind::kHangs, some_kernel()}}; break;
      case 2:
        run.driver_fault = {DriverCall::kCopy,
                            choices_.below(trial_.program.root.tensors.size() + 4)};
        break;
      case 3:
        // A used worker has its memory already.
        run.new_worker = true;
        run.driver_fault = {DriverCall::kAllocate, choices_.below(8)};
        break;
      default: make_short(options.rings); break;
    }
    return run;
  }

  Trial& trial_;
  Choices& choices_;
  const RigOptions& options_;
  RingModel model_;
  std::uint32_t tasks_;
  const Arch* favourite_ = architectures()[choices_.below(architectures().size())];
};

}  // namespace

Trial draw_trial(Program program, std::uint64_t seed, const RigOptions& options, Effort effort) {
  Choices choices(seed);
  Trial trial{std::move(program), {choices.percent(35), choices.percent(35), choices.percent(6)}};
  Planner planner(trial, choices, options);
  for (const Arch* arch : architectures()) {
    for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
      if (options.runtime.value_or(runtime) != runtime) continue;
      if (effort == Effort::kThorough) {
        planner.plan_thoroughly(*arch, runtime);
      } else {
        planner.plan_a_sample(*arch, runtime);
      }
    }
  }
  return trial;
}

std::vector<RunSetup> draw_setups(std::uint64_t seed, const RigOptions& options) {
  Random random(seed);
  std::vector<RunSetup> setups;
  for (const Arch* arch : architectures()) {
    const auto draw = [&]() -> RunOptions& {
      const std::uint32_t split = 2 + random.below(arch->aicpu_threads - 1);
      setups.push_back(
          {arch,
           {.aicpu_threads = options.aicpu_threads == 0 ? split : options.aicpu_threads,
            .kernel_timeout = options.kernel_timeout,
            .poison = random.next()}});
      return setups.back().options;
    };
    for (std::uint32_t run = 0; run < options.schedules; ++run) {
      RunOptions& seeded = draw();
      seeded.seed = random.next() >> 32;
    }
    // Drawn even if unwanted, so that a seed means the same seeded runs either way.
    draw().threads = options.threads.value_or(0);
    if (!options.threads) setups.pop_back();
  }
  return setups;
}

}  // namespace lockstep::props
