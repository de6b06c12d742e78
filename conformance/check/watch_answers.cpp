// The part of Watch that follows loose declarations and answers Questions.
#include <algorithm>

#include "conformance/check/watch.h"

namespace lockstep::conformance {
namespace {

using Kind = Incident::Kind;

Runs elements_of(const std::vector<Incident>& incidents, Kind kind, const Window& window) {
  const auto found = std::ranges::find_if(incidents, [&](const Incident& incident) {
    return incident.kind == kind && incident.arg == window.arg;
  });
  return found == incidents.end() ? Runs() : found->elements;
}

}  // namespace

// Garbage is harmless until it reaches a result, so it is followed and not yet reported.
void Watch::follow_definedness(const Launch& launch, std::vector<Incident>& incidents) {
  Definedness& definedness = seen_.definedness;
  const auto spoiling = std::ranges::find_if(incidents, [](const Incident& incident) {
    return incident.kind == Kind::kUndefinedRead && !incident.elements.empty();
  });
  std::uint32_t origin = Definedness::kUnwritten;
  if (spoiling != incidents.end()) {
    const Window& source = windows_[window_of_[spoiling->source]];
    const Runs declared = common(source.undefined, source.declared);
    const Runs& read = declared.empty() ? source.undefined : declared;
    for (const auto& stretch : definedness.within(source.tensor, shifted(read, source.shift)))
      origin = std::min(origin, stretch.origin);
    if (origin == Definedness::kUnwritten) {
      origin = size32(seen_.spoilers);
      seen_.spoilers.push_back(
          {Kind::kUndefinedRead, launch.task, argument_at(launch, source, read, false), read});
    }
  }
  for (const Window& window : windows()) {
    if (window.borrowed) continue;
    const Runs written =
        without(window.writable, elements_of(incidents, Kind::kUnwrittenOutput, window));
    const Runs trespassed = elements_of(incidents, Kind::kWrittenInput, window);
    definedness.define(window.tensor, shifted(either(written, trespassed), window.shift));
    definedness.spoil(window.tensor,
                      shifted(elements_of(incidents, Kind::kUndefinedRead, window), window.shift),
                      origin);
  }
  std::erase_if(incidents, [](const Incident& incident) {
    return incident.kind == Kind::kUnwrittenOutput ||
           (incident.kind == Kind::kUndefinedRead && !incident.elements.empty());
  });
}

void Watch::trace_writes(const Launch& launch, const std::vector<Incident>& incidents) {
  if (questions_.traced.empty()) return;
  const auto is_traced = [this](const Window& window) {
    return questions_.traced[window.tensor] && !window.writable.empty();
  };
  if (std::ranges::none_of(windows(), is_traced)) return;
  // A kernel that stores the value already there shows itself once another is there.
  WindowRuns unchanged(window_count_);
  WindowRuns written(window_count_);
  for (std::size_t index = 0; index < window_count_; ++index) {
    const Window& window = windows_[index];
    if (!is_traced(window)) continue;
    const Runs defined = without(window.writable, window.undefined);
    unchanged[index] = without(defined, examiner_.result(index).differing(defined, window.real));
    written[index] =
        without(window.writable, elements_of(incidents, Kind::kUnwrittenOutput, window));
  }
  const WindowRuns kept_the_nudge = examiner_.changed_by_nudging(unchanged);
  for (std::size_t index = 0; index < window_count_; ++index) {
    const Window& window = windows_[index];
    const Runs really = without(written[index], common(unchanged[index], kept_the_nudge[index]));
    for (const Runs& part : {without(really, window.reduced), common(really, window.reduced)}) {
      if (part.empty()) continue;
      seen_.writes.push_back({{task_, argument_at(launch, window, part, true)},
                              window.tensor,
                              shifted(part, window.shift)});
    }
  }
}

void Watch::trace_counters() {
  const std::vector<Counter>& counters = questions_.counters;
  for (std::size_t index = 0; index < window_count_ && !counters.empty(); ++index) {
    const Window& window = windows_[index];
    for (const Run& run : window.declared) {
      for (auto counter =
               std::ranges::lower_bound(counters, Counter(window.tensor, run.begin + window.shift));
           counter != counters.end() && *counter < Counter(window.tensor, run.end + window.shift);
           ++counter) {
        const auto value_in = [&](const ElementArray& array) {
          return *records_at<std::uint32_t>(array.at(counter->second - window.shift));
        };
        seen_.changes.push_back(
            {task_, *counter, value_in(window.real),
             value_in(window.borrowed ? window.real : examiner_.result(index))});
      }
    }
  }
}

void Watch::try_suspicions() {
  const auto found = questions_.suspicions.find(task_);
  if (found == questions_.suspicions.end()) return;
  const auto is_read = [this](std::span<const Suspicion> suspicions) {
    WindowRuns nudged(window_count_);
    for (std::size_t index = 0; index < window_count_; ++index) {
      for (const Suspicion& suspicion : suspicions) {
        if (suspicion.tensor == windows_[index].tensor) add_all(nudged[index], suspicion.elements);
      }
      normalise(nudged[index]);
      nudged[index] = shifted(std::move(nudged[index]), -windows_[index].shift);
    }
    const WindowRuns changed = examiner_.changed_by_nudging(nudged);
    for (std::size_t index = 0; index < window_count_; ++index) {
      if (!without(changed[index], nudged[index]).empty()) return true;
    }
    return false;
  };
  std::span<const Suspicion> left = found->second;
  if (!is_read(left) || is_read({})) return;
  while (left.size() > 1) {
    const std::span<const Suspicion> half = left.first(left.size() / 2);
    left = is_read(half) ? half : left.subspan(half.size());
  }
  seen_.confirmed.push_back(left.data());
}

}  // namespace lockstep::conformance
