#include "props/search/simpler_cases.h"

#include <algorithm>

#include "props/program/call_sizes.h"
#include "props/reference/ring_model.h"
#include "runtime/base/random.h"

namespace lockstep::props {
namespace {

using Edits = std::vector<std::function<void(Case&)>>;
using RunEdit = std::function<void(PlannedRun&)>;

// More trials than this are only dropped, until few are left.
constexpr std::size_t kMostTrialsEdited = 4;

constexpr std::array kResources{&RingSize::slots, &RingSize::heap_bytes, &RingSize::dependencies};

// Calls propose(first, count) for ever smaller parts of a list, and never for all of it.
template <class Propose>
void for_each_part(std::size_t size, const Propose& propose) {
  for (std::size_t count = size - 1; count > 0; count /= 2) {
    for (std::size_t first = 0; first + count <= size; first += count) propose(first, count);
    if (size % count != 0) propose(size - count, count);
  }
}

template <class Item>
void erase_part(std::vector<Item>& items, std::size_t first, std::size_t count = 1) {
  const auto start = items.begin() + static_cast<std::ptrdiff_t>(first);
  items.erase(start, start + static_cast<std::ptrdiff_t>(count));
}

void propose_plainer_schedule(const Schedule& schedule, std::vector<RunEdit>& edits) {
  const auto propose = [&](auto change) {
    edits.emplace_back([change](PlannedRun& run) { change(run.setup.options.schedule); });
  };
  if (schedule.strategy != Strategy::kTimed) {
    propose([](Schedule& plain) { plain = {.faults = plain.faults}; });
  }
  if (schedule.strategy == Strategy::kPct && schedule.drops > 0)
    propose([](Schedule& plain) { --plain.drops; });
  for (std::size_t at = 0; at < schedule.deviations.size(); ++at) {
    propose([at](Schedule& plain) { erase_part(plain.deviations, at); });
  }
  for (std::size_t at = 0; at < schedule.faults.size(); ++at) {
    propose([at](Schedule& plain) { erase_part(plain.faults, at); });
    for (std::uint32_t cut = schedule.faults[at].block; cut > 0; cut /= 2) {
      propose([at, cut](Schedule& plain) { plain.faults[at].block -= cut; });
    }
  }
}

// The default sizes are the plainest, since they play no part.
void propose_plainer_rings(const RingSizes& rings, std::vector<RunEdit>& edits) {
  edits.emplace_back([](PlannedRun& run) {
    run.setup.options.runtime = Runtime::kHostBuilt;
    run.setup.options.rings = each_ring(kDefaultRing);
  });
  for (const auto resource : kResources) {
    const auto is_small = [&](const RingSize& ring) {
      return ring.*resource < kDefaultRing.*resource;
    };
    const auto enlarge = [resource](RingSize& ring) {
      ring.*resource = std::max(ring.*resource, kDefaultRing.*resource);
    };
    if (std::ranges::none_of(rings, is_small)) continue;
    edits.emplace_back(
        [=](PlannedRun& run) { std::ranges::for_each(run.setup.options.rings, enlarge); });
  }
}

std::vector<RunEdit> plainer_runs(const PlannedRun& original) {
  const RunOptions& options = original.setup.options;
  std::vector<RunEdit> edits;
  const auto propose_if = [&](bool applies, RunEdit edit) {
    if (applies) edits.push_back(std::move(edit));
  };
  propose_if(original.also.size() > 1, [](PlannedRun& run) { run.also.clear(); });
  for (std::size_t at = 0; at < original.also.size(); ++at) {
    edits.emplace_back([at](PlannedRun& run) { erase_part(run.also, at); });
  }
  propose_if(!options.seed, [](PlannedRun& run) { run.setup.options.seed = 1; });
  propose_if(original.driver_fault.has_value(), [](PlannedRun& run) { run.driver_fault.reset(); });
  propose_if(original.resident != 0, [](PlannedRun& run) { run.resident = 0; });
  propose_if(original.new_worker, [](PlannedRun& run) { run.new_worker = false; });
  propose_if(original.small_cache, [](PlannedRun& run) { run.small_cache = false; });
  propose_if(options.trace, [](PlannedRun& run) { run.setup.options.trace = false; });
  propose_if(options.trace_level != TraceLevel::kBlocks,
             [](PlannedRun& run) { run.setup.options.trace_level = TraceLevel::kBlocks; });
  propose_if(options.aicpu_threads != 2,
             [](PlannedRun& run) { run.setup.options.aicpu_threads = 2; });
  const Arch* first_chip = architectures().front();
  propose_if(original.setup.arch != first_chip, [first_chip](PlannedRun& run) {
    run.setup.arch = first_chip;
    run.setup.options.aicpu_threads =
        std::min(run.setup.options.aicpu_threads, first_chip->aicpu_threads);
  });
  for (std::uint32_t cut = original.driver_fault ? original.driver_fault->number : 0; cut > 0;
       cut /= 2) {
    edits.emplace_back([cut](PlannedRun& run) { run.driver_fault->number -= cut; });
  }
  propose_plainer_schedule(options.schedule, edits);
  if (options.runtime == Runtime::kStreaming) propose_plainer_rings(options.rings, edits);
  return edits;
}

void propose_plainer_trial(const Trial& trial, std::size_t index, Edits& edits) {
  for (std::size_t run = 0; trial.runs.size() > 2 && run < trial.runs.size(); ++run) {
    edits.emplace_back(
        [=](Case& trials) { trials[index].runs = {PlannedRun(trials[index].runs[run])}; });
  }
  for_each_part(trial.runs.size(), [&](std::size_t first, std::size_t count) {
    edits.emplace_back([=](Case& trials) { erase_part(trials[index].runs, first, count); });
  });
  for (const auto way :
       {&Lowering::kernel_outputs, &Lowering::declared_tags, &Lowering::padded_tasks}) {
    if (trial.lowering.*way)
      edits.emplace_back([=](Case& trials) { trials[index].lowering.*way = false; });
  }
  for (std::size_t run = 0; run < trial.runs.size(); ++run) {
    for (RunEdit& edit : plainer_runs(trial.runs[run])) {
      edits.emplace_back(
          [=, edit = std::move(edit)](Case& trials) { edit(trials[index].runs[run]); });
    }
  }
}

// To what is needed, less `cut`.
void tighten_rings(Trial& trial, std::uint64_t cut) {
  const RingSizes need =
      tightest(RingModel(trial.program, made_by_kernels(trial.program, trial.lowering)).enough());
  for (PlannedRun& run : trial.runs) {
    for (std::uint32_t ring = 0; ring < kRings; ++ring) {
      for (const auto resource : std::span(kResources).first(2)) {
        std::uint64_t& size = run.setup.options.rings[ring].*resource;
        if (size != kDefaultRing.*resource)
          size = std::clamp<std::uint64_t>(need[ring].*resource - cut, 1, size);
      }
    }
  }
}

void redraw(Trial& trial, Random& random) {
  const auto tasks =
      static_cast<std::uint32_t>(CallSizes(trial.program.graphs).of(trial.program).tasks);
  for (PlannedRun& run : trial.runs) {
    RunOptions& options = run.setup.options;
    if (options.seed) options.seed = random.below(1000);
    for (KernelFault& fault : options.schedule.faults)
      fault.block = random.below(std::min(fault.block, 2 * tasks) + 1);
    std::uint32_t point = 0;
    for (Deviation& deviation : options.schedule.deviations) {
      deviation.point = point += 1 + random.below(10 * tasks + 10);
    }
  }
}

}  // namespace

SimplerCases::SimplerCases(Case trials) : trials_(std::move(trials)) {
  for_each_part(trials_.size(), [&](std::size_t first, std::size_t count) {
    edits_.emplace_back([=](Case& simpler) { erase_part(simpler, first, count); });
  });
  for (std::size_t index = trials_.size(); trials_.size() <= kMostTrialsEdited && index-- > 0;) {
    propose_plainer_trial(trials_[index], index, edits_);
    size_ += programs_.emplace_back(trials_[index].program).size();
  }
  size_ += edits_.size();
}

Case SimplerCases::at(std::size_t position) const {
  Case simpler = trials_;
  if (position < edits_.size()) {
    edits_[position](simpler);
    return simpler;
  }
  position -= edits_.size();
  std::size_t age = 0;
  for (; position >= programs_[age].size(); ++age) position -= programs_[age].size();
  simpler[simpler.size() - 1 - age].program = programs_[age].at(position);
  return simpler;
}

Case variant_of(Case trials, std::uint32_t variant) {
  Random random(variant);
  if (variant % 2 == 1) tighten_rings(trials.back(), variant % 8 == 3 ? 1 : 0);
  if (variant >= 2) redraw(trials.back(), random);
  return trials;
}

}  // namespace lockstep::props
