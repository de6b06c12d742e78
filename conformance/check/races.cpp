#include "conformance/check/races.h"

#include <algorithm>

#include "runtime/kernel/builtin/kernels.h"

namespace lockstep::conformance {
namespace {

void note_gap(Findings& findings, const char* message) {
  findings.add(message, {}, [&] {
    return Finding{.code = std::string(codes::kNotChecked),
                   .severity = Severity::kNote,
                   .message = message,
                   .remedy = "check a smaller instance of the program too"};
  });
}

// Each cause's first item comes before any cause's second, so that a budget is shared among them.
template <class Item, class CauseOf>
std::vector<Item*> in_turns(std::span<Item> items, const CauseOf& cause_of) {
  std::map<std::string, std::uint32_t> occurrences;
  std::vector<std::pair<std::uint32_t, Item*>> turns;
  for (Item& item : items) turns.emplace_back(occurrences[cause_of(item)]++, &item);
  std::ranges::sort(turns);
  std::vector<Item*> sorted;
  sorted.reserve(turns.size());
  for (const auto& [turn, item] : turns) sorted.push_back(item);
  return sorted;
}

std::int64_t line_length(const FlatGraph& graph, std::uint32_t tensor) {
  return std::int64_t{kCacheLine} / element_bytes(graph.tensors()[tensor].record->dtype);
}

// Every tensor starts a line.
Touches lines_written_by(const Touches& touches) {
  Touches lines(touches.graph());
  Runs storage;
  for (const Touch& touch : touches.list()) {
    if (!writes(touch.access)) continue;
    lines.add(touch, coarsened(touches.elements_of(touch, storage),
                               line_length(touches.graph(), touch.tensor)));
  }
  return lines;
}

}  // namespace

Races::Races(Subject& subject, const FlatGraph& graph, const Observations& seen, bool finished,
             Findings& findings)
    : subject_(subject),
      graph_(graph),
      findings_(findings),
      loose_(subject.options().declarations == Declarations::kLoose),
      order_(graph),
      counters_(subject, graph, seen),
      all_declared_(Touches::declared(graph, subject.worker().kernels())),
      declared_(graph),
      awaited_(graph) {
  std::vector<bool> judged(graph.tasks().size(), finished);
  for (const std::uint32_t task : seen.tasks_run) {
    if (graph.task_numbered(task) < judged.size()) judged[graph.task_numbered(task)] = true;
  }
  // A wait is meant to overlap with the additions to its counter, though not with a plain write.
  // The built-in one is known for a wait even where a predicate keeps it from running.
  const auto waits = [&](const Touch& touch) {
    const Party party = touch.party;
    return touch.access == Access::kRead &&
           (counters_.is_awaited(party) ||
            (party.arg == 0 &&
             runs_builtin(graph, subject.worker().kernels(), party.task, "await", builtin::await)));
  };
  std::vector<bool> has_counter(graph.tensors().size());
  declared_ = all_declared_.only([&](const Touch& touch) {
    if (!waits(touch)) return static_cast<bool>(judged[touch.party.task]);
    has_counter[touch.tensor] = true;
    return false;
  });
  awaited_ = all_declared_.only([&](const Touch& touch) {
    return has_counter[touch.tensor] && judged[touch.party.task] &&
           (touch.access == Access::kRead ? waits(touch) : touch.access != Access::kReduce);
  });
}

std::vector<Conflict> Races::unordered(const Touches& touches, const Order& order) {
  if (!counters_.has_waits()) return unordered_conflicts(touches, order);
  constexpr std::uint32_t kMostEach = 64;
  std::vector<Conflict> conflicts = unordered_conflicts(touches, order, kMostEach);
  for (Conflict* conflict : in_turns(std::span(conflicts), [this](const Conflict& own) {
         return findings_.cause_of("", {own.earlier->party, own.later->party});
       })) {
    const std::optional ordered =
        counters_.orders(order, conflict->earlier->party, conflict->later->party);
    if (!ordered)
      note_gap(findings_, "too many tasks are ordered only by counters to judge each pair of them");
    if (ordered.value_or(true)) conflict->later = nullptr;
  }
  std::erase_if(conflicts, [](const Conflict& conflict) { return conflict.later == nullptr; });
  return conflicts;
}

void Races::add(Party one, Party other, std::uint32_t tensor,
                const std::function<Runs()>& elements) {
  if (graph_.task(one.task).start > graph_.task(other.task).start) std::swap(one, other);
  // Two tasks need one edge, however many of their arguments meet.
  if (!given_.emplace(one.task, other.task).second) return;
  Race& race = races_[findings_.cause_of("", {one, other})];
  if (race.count == 0 || graph_.task(other.task).start < graph_.task(race.later.task).start)
    race = {one, other, tensor, elements(), race.count};
  ++race.count;
}

std::vector<Race> Races::take() {
  std::vector<Race> races;
  races.reserve(races_.size());
  for (auto& [cause, race] : races_) races.push_back(std::move(race));
  races_.clear();
  return races;
}

void Races::add_conflicts(const Touches& touches, const Order& order) {
  for (const Conflict& conflict : unordered(touches, order)) {
    add(conflict.earlier->party, conflict.later->party, conflict.later->tensor,
        [&] { return touches.shared_by(*conflict.earlier, *conflict.later); });
  }
}

// Empty if there are none.
std::vector<bool> Races::tensors_in_conflict(const Touches& touches, const Order& order) const {
  std::vector<bool> tensors;
  for (const Conflict& conflict : unordered_conflicts(touches, order, 1)) {
    tensors.resize(graph_.tensors().size());
    tensors[conflict.later->tensor] = true;
  }
  return tensors;
}

Touches Races::real_writes(const std::vector<bool>& tensors) {
  Touches written(graph_);
  if (tensors.empty()) return written;
  Observations seen = subject_.watch(&graph_, {.traced = tensors}).second;
  std::ranges::sort(seen.writes, {}, [this](const Observations::Write& write) {
    return std::pair(graph_.task(write.party.task).start, write.party.arg);
  });
  for (Observations::Write& write : seen.writes) {
    const bool adds = graph_.use(write.party.task, write.party.arg).access == Access::kReduce;
    written.add({write.party, write.tensor, adds ? Access::kReduce : Access::kWrite},
                std::move(write.elements));
  }
  return written;
}

// Any argument may be read, whatever its tag.
Questions Races::suspect_readers(const std::vector<bool>& tensors, const Touches& written,
                                 const Order& order) {
  constexpr std::uint64_t kMostSearchSteps = std::uint64_t{1} << 25;
  constexpr std::uint64_t kStepsPerSuspicion = 16;
  const Touches readers = declared_.only(
      [&](const Touch& touch) { return tensors[touch.tensor] && touch.access != Access::kReduce; });
  Questions questions;
  std::uint64_t steps = 0;
  for (const Touch* reader : in_turns(readers.list(), [this](const Touch& own) {
         return findings_.cause_of("", {own.party});
       })) {
    if (steps > kMostSearchSteps) {
      note_gap(findings_, "too many unordered tasks share a tensor to try what each of them reads");
      break;
    }
    const std::uint32_t task = reader->party.task;
    const std::vector<bool> ordered = order.ordered_with(graph_.task(task).start);
    steps += order.size() + written.list().size();
    for (const Touch& writer : written.list()) {
      if (writer.tensor != reader->tensor || ordered[graph_.task(writer.party.task).start])
        continue;
      Runs shared = declared_.shared_by(writer, *reader);
      steps += shared.empty() ? 1 : kStepsPerSuspicion + shared.size();
      if (shared.empty() || counters_.orders(order, writer.party, reader->party).value_or(true))
        continue;
      if (graph_.is_predicate_operand(task, reader->party.arg)) {
        add(writer.party, reader->party, writer.tensor, [&] { return shared; });
      } else {
        questions.suspicions[task].push_back(
            {reader->party, writer.party, writer.tensor, std::move(shared)});
      }
    }
  }
  return questions;
}

void Races::add_real_races(const Order& order) {
  const std::vector<bool> tensors = tensors_in_conflict(declared_, order);
  if (tensors.empty()) return;
  const Touches written = real_writes(tensors);
  add_conflicts(written, order);
  const Questions questions = suspect_readers(tensors, written, order);
  if (questions.suspicions.empty()) return;
  const Observations seen = subject_.watch(&graph_, questions).second;
  for (const Suspicion* read : seen.confirmed)
    add(read->writer, read->reader, read->tensor, [&] { return read->elements; });
}

std::vector<Race> Races::find(const Order& order) {
  if (loose_) {
    add_real_races(order);
  } else {
    add_conflicts(declared_, order);
    add_conflicts(awaited_, order);
  }
  return take();
}

std::vector<Race> Races::find_shared_lines() {
  Touches lines = lines_written_by(declared_);
  if (loose_) lines = lines_written_by(real_writes(tensors_in_conflict(lines, order_)));
  add_conflicts(lines, order_);
  std::vector<Race> races = take();
  for (Race& race : races) {
    const std::int64_t length = line_length(graph_, race.tensor);
    const std::int64_t end = graph_.tensors()[race.tensor].record->elements;
    for (Run& run : race.elements) run = {run.begin * length, std::min(end, run.end * length)};
  }
  return races;
}

}  // namespace lockstep::conformance
