#include "conformance/check/examiner.h"

#include <algorithm>
#include <cmath>

#include "conformance/check/blocks_apart.h"
#include "conformance/check/fence.h"

namespace lockstep::conformance {
namespace {

using Kind = Incident::Kind;

bool is_empty(const WindowRuns& runs) { return std::ranges::all_of(runs, &Runs::empty); }

// Leaves out the floats that differ only as sums taken in another order would.
Runs beyond_rounding(const Runs& runs, DType dtype, const ElementArray& left,
                     const ElementArray& right) {
  if (kind_of(dtype) != NumberKind::kFloat) return runs;
  const double tolerance = dtype == DType::kF32 ? 1e-4 : 5e-2;
  Runs kept;
  for (const Run& run : runs) {
    for (std::int64_t at = run.begin; at < run.end; ++at) {
      const double one = decode_element(left.at(at), dtype).to_double();
      const double other = decode_element(right.at(at), dtype).to_double();
      const bool is_close = std::abs(one - other) <= tolerance * (1 + std::abs(one));
      if (!is_close && !(std::isnan(one) && std::isnan(other))) append(kept, {at, at + 1});
    }
  }
  return kept;
}

// Integers become 0 or 1, which are the safest to index or count by.
void nudge(const ElementArray& array, DType dtype, const Runs& runs) {
  const bool is_float = kind_of(dtype) == NumberKind::kFloat;
  const std::uint64_t usual = is_float ? *encode_element(113, dtype) : 1;
  const std::uint64_t other = is_float ? *encode_element(-57, dtype) : 0;
  const Runs unusual = array.differing(runs, usual);
  array.fill(runs, other);
  array.fill(unusual, usual);
}

}  // namespace

void Examiner::note(Kind kind, std::size_t window, Runs elements) {
  if (elements.empty()) return;
  const std::uint32_t arg = windows_[window].arg;
  for (Incident& known : incidents_) {
    if (known.kind != kind || known.arg != arg) continue;
    known.elements = either(std::move(elements), known.elements);
    return;
  }
  incidents_.push_back({kind, launch_->task, arg, std::move(elements)});
}

bool Examiner::has(Kind kind) const {
  return std::ranges::count(incidents_, kind, &Incident::kind) > 0;
}

void Examiner::note_trespasses(const Shadow& shadow) {
  for (std::size_t window = 0; window < windows_.size(); ++window) {
    const Runs changed = shadow.trespasses(window);
    if (changed.empty()) continue;
    note(Kind::kWrittenInput, window, common(changed, windows_[window].declared));
    note(Kind::kStrayWrite, window, without(changed, windows_[window].declared));
    strayed_ |= has(Kind::kStrayWrite);
  }
}

bool Examiner::run(Shadow& shadow, Poison poison, bool backwards) {
  shadow.load(windows_, poison);
  return !crew_.run_all(*launch_, shadow.buffers(), backwards).failure;
}

WindowRuns Examiner::differences(const Shadow& left, const Shadow& right) const {
  WindowRuns runs;
  for (std::size_t window = 0; window < windows_.size(); ++window) {
    Runs own = left[window].differing(windows_[window].writable, right[window]);
    if (own.empty()) continue;
    runs.resize(windows_.size());
    runs[window] = std::move(own);
  }
  return runs;
}

std::uint32_t Examiner::choose_groups() {
  constexpr std::uint64_t kAllowance = std::uint64_t{32} << 20;
  constexpr std::uint64_t kAlwaysCheap = std::uint64_t{16} << 10;
  std::uint64_t cost = 0;
  for (const Window& window : windows_) cost += count_of(window.writable) * window.real.width;
  cost *= launch_->members();
  std::uint64_t& spent = spent_[launch_->kernels[std::to_underlying(launch_->lane_of(0))]];
  if (cost <= kAlwaysCheap || spent + cost <= kAllowance) {
    spent += cost;
    return launch_->members();
  }
  // Neighbouring blocks, and the lanes of a block, still fall into different groups.
  return std::min(launch_->members(), launch_->lanes() + 1);
}

bool Examiner::run_marked_apart() {
  const std::uint32_t groups = choose_groups();
  marked_.load(windows_, Poison::everywhere());
  spare_.load_writable(windows_, Poison::everywhere());
  std::optional overlaps =
      run_apart(crew_, *launch_, groups, marked_, spare_, settings_.by_lines, scratch_);
  if (!overlaps) return false;
  const auto member = [this](std::uint32_t number) {
    return Incident::Member{number / launch_->lanes(), launch_->lane_of(number)};
  };
  for (Overlap& overlap : *overlaps) {
    if (settings_.loose && overlap.kind == Kind::kBlockOverlap) continue;
    note(overlap.kind, overlap.window, std::move(overlap.elements));
    if (groups == launch_->members())
      incidents_.back().members = {member(overlap.first_group), member(overlap.second_group)};
  }
  return true;
}

bool Examiner::run_marked_and_reordered() {
  const bool can_part = launch_->members() > 1 && !launch_->waits_for_peers();
  if (can_part && !settings_.loose) return run_marked_apart();
  if (can_part && settings_.by_lines) run_marked_apart();
  return run(marked_, Poison::everywhere(), /*backwards=*/true);
}

Examiner::Verdict Examiner::examine(const Launch& launch, std::span<const Window> windows) {
  launch_ = &launch;
  windows_ = windows;
  incidents_.clear();
  plain_.load(windows, {});
  Verdict verdict{crew_.run_all(launch, plain_.buffers(), false)};
  note_trespasses(plain_);
  if (!verdict.outcome.failure) {
    const bool finished = run_marked_and_reordered();
    note_trespasses(marked_);
    if (finished && differences(plain_, marked_).empty()) {
      run_fenced();
    } else if (launch.members() == 1) {
      explain(finished ? &marked_ : nullptr, {});
    } else {
      // The poison or the order made the difference. This tells which.
      const bool in_order = run(spare_, Poison::everywhere());
      explain(in_order ? &spare_ : nullptr,
              finished && in_order ? differences(marked_, spare_) : WindowRuns());
    }
  }
  verdict.incidents = std::move(incidents_);
  return verdict;
}

// `marked` ran in order under all the marks, and is null if a kernel then threw.
void Examiner::explain(const Shadow* marked, WindowRuns order_dependent) {
  for (std::size_t window = 0; window < order_dependent.size(); ++window) {
    Runs& runs = order_dependent[window];
    runs = without(runs, windows_[window].reduced);
    if (settings_.loose)
      runs = beyond_rounding(runs, windows_[window].dtype, marked_[window], spare_[window]);
  }
  WindowRuns dependent = marked != nullptr ? differences(plain_, *marked) : WindowRuns();
  for (std::size_t window = 0; window < dependent.size(); ++window) {
    const Window& own = windows_[window];
    Runs unwritten = common(dependent[window], own.undefined);
    unwritten = without(unwritten, (*marked)[window].differing(unwritten, own.mark()));
    unwritten = without(unwritten, plain_[window].differing(unwritten, 0));
    dependent[window] = without(dependent[window], unwritten);
    note(Kind::kUnwrittenOutput, window, std::move(unwritten));
  }
  if (marked != nullptr && is_empty(dependent) && is_empty(order_dependent)) {
    run_fenced();
    return;
  }

  WindowRuns unsteady = run(spare_, {}) ? differences(plain_, spare_) : WindowRuns();
  for (std::size_t window = 0; window < unsteady.size(); ++window)
    note(Kind::kUnrepeatable, window, std::move(unsteady[window]));
  if (has(Kind::kUnrepeatable)) return;
  if (!has(Kind::kBlockOverlap)) {
    for (std::size_t window = 0; window < order_dependent.size(); ++window)
      note(Kind::kBlockOrder, window, std::move(order_dependent[window]));
  }
  if (marked == nullptr || !is_empty(dependent)) blame_poison(std::move(dependent));
}

void Examiner::blame_poison(WindowRuns dependent) {
  const auto matters = [&](Poison poison) {
    if (!run(spare_, poison)) return true;
    for (std::size_t window = 0; window < dependent.size(); ++window) {
      if (!plain_[window].differing(dependent[window], spare_[window]).empty()) return true;
    }
    return false;
  };
  // Where no one window's poison is enough, the first that has any takes the blame.
  Kind kind = Kind::kStrayRead;
  std::optional<std::size_t> source;
  const bool guards_matter = matters({.guards = Poison::everywhere().guards});
  for (std::size_t window = 0; window < windows_.size(); ++window) {
    const Window& own = windows_[window];
    if (own.borrowed || (!guards_matter && own.undefined.empty())) continue;
    const std::uint64_t bit = std::uint64_t{1} << window;
    if (!guards_matter) kind = Kind::kUndefinedRead;
    const bool is_enough =
        matters(guards_matter ? Poison{.guards = bit} : Poison{.undefined = bit});
    if (is_enough || !source) source = window;
    if (is_enough) break;
  }
  if (!source) return;
  const std::uint32_t arg = windows_[*source].arg;
  if (is_empty(dependent)) incidents_.push_back({kind, launch_->task, arg, {}, arg});
  for (std::size_t window = 0; window < dependent.size(); ++window) {
    if (dependent[window].empty()) continue;
    incidents_.push_back(
        {kind, launch_->task, windows_[window].arg, std::move(dependent[window]), arg});
  }
}

void Examiner::run_fenced() {
  // ASan would end the process for what has been found more gently.
  if (!kCanFence || settings_.loose || has(Kind::kStrayWrite)) return;
  for (std::size_t window = 0; window < windows_.size(); ++window) {
    const Window& own = windows_[window];
    const std::int64_t reach = kFenceBytes / own.real.width;
    const Runs fenced{{own.all.front().begin - reach, own.all.back().end + reach}};
    // A distant stray write, which a thorough run will report.
    if (!own.borrowed && !plain_[window].differing(without(fenced, own.all), 0).empty()) return;
  }
  spare_.load(windows_, {});
  const Fence fence(spare_, *launch_);
  std::ignore = crew_.run_all(*launch_, spare_.buffers(), false);
}

WindowRuns Examiner::changed_by_nudging(const WindowRuns& nudged) {
  spare_.load(windows_, {});
  for (std::size_t window = 0; window < windows_.size(); ++window)
    nudge(spare_[window], windows_[window].dtype, nudged[window]);
  WindowRuns changed;
  if (crew_.run_all(*launch_, spare_.buffers(), false).failure) {
    for (const Window& window : windows_) changed.push_back(window.writable);
  } else {
    changed = differences(plain_, spare_);
  }
  changed.resize(windows_.size());
  return changed;
}

void Examiner::finish(std::vector<Incident>& incidents) {
  incidents_ = std::move(incidents);
  const bool looks = std::exchange(strayed_, false) || settings_.thorough;
  for (Shadow* shadow : {&plain_, &marked_, &spare_}) {
    const bool was_used = !shadow->windows().empty();
    shadow->clear();
    for (std::size_t window = 0; looks && was_used && window < windows_.size(); ++window) {
      if (!windows_[window].borrowed)
        note(Kind::kStrayWrite, window, shadow->take_leftovers(window));
    }
  }
  incidents = std::move(incidents_);
}

bool Examiner::missed_a_write() { return plain_.has_leftovers() || marked_.has_leftovers(); }

}  // namespace lockstep::conformance
