#include "conformance/check/races.h"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/check/seed_search.h"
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

const char* verb_of(const std::string& role) {
  if (role == "read" || role == "predicate") return "read";
  return role == "reduction" ? "add to" : "write";
}

}  // namespace

Races::Races(Subject& subject, const FlatGraph& graph, const Observations& seen, bool finished)
    : subject_(subject),
      graph_(graph),
      order_(graph),
      counters_(subject, graph, order_, seen),
      all_declared_(Touches::declared(graph, subject.worker().kernels())),
      declared_(graph),
      awaited_(graph) {
  std::vector<bool> judged(graph.tasks().size(), finished);
  for (const std::uint32_t task : seen.tasks_run) {
    if (graph.task_numbered(task) < judged.size()) judged[graph.task_numbered(task)] = true;
  }
  // A wait for a counter is meant to overlap with the additions to it, though not with a plain
  // write.
  const auto waits = [&](const Touch& touch) {
    return touch.access == Access::kRead && touch.party.arg == 0 &&
                   runs_builtin(graph, subject.worker().kernels(), touch.party.task, "await",
                                builtin::await)
               ? true
               : counters_.is_awaited(touch.party);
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

std::vector<Conflict> Races::unordered(const Touches& touches, const Order& order,
                                       Findings& findings) {
  if (!counters_.has_waits()) return unordered_conflicts(touches, order);
  constexpr std::uint32_t kMostEach = 64;
  std::vector<Conflict> conflicts = unordered_conflicts(touches, order, kMostEach);
  // Each cause's first occurrence is asked about before any cause's second.
  std::map<std::string, std::uint32_t> occurrences;
  std::vector<std::pair<std::uint32_t, Conflict*>> turns;
  for (Conflict& conflict : conflicts) {
    const std::string cause =
        findings.cause_of("", {conflict.earlier->party, conflict.later->party});
    turns.emplace_back(occurrences[cause]++, &conflict);
  }
  std::ranges::sort(turns);
  for (const auto& [turn, conflict] : turns) {
    const std::optional ordered =
        counters_.orders(conflict->earlier->party, conflict->later->party);
    if (!ordered)
      note_gap(findings, "too many tasks are ordered only by counters to judge every pair of them");
    if (ordered.value_or(true)) conflict->later = nullptr;
  }
  std::erase_if(conflicts, [](const Conflict& conflict) { return conflict.later == nullptr; });
  return conflicts;
}

void Races::add(Party one, Party other, std::uint32_t tensor, const std::function<Runs()>& elements,
                const Findings& findings) {
  if (graph_.task(one.task).start > graph_.task(other.task).start) std::swap(one, other);
  // Two tasks need one edge, however many of their arguments meet.
  if (!reported_.emplace(one.task, other.task).second) return;
  Race& race = races_[findings.cause_of("", {one, other})];
  if (race.count == 0 || graph_.task(other.task).start < graph_.task(race.later.task).start)
    race = {one, other, tensor, elements(), race.count};
  ++race.count;
}

void Races::add_conflicts(const Touches& touches, Findings& findings) {
  for (const Conflict& conflict : unordered(touches, order_, findings)) {
    add(
        conflict.earlier->party, conflict.later->party, conflict.later->tensor,
        [&] { return touches.shared_by(*conflict.earlier, *conflict.later); }, findings);
  }
}

Touches Races::writes(const std::vector<bool>& tensors) {
  if (subject_.options().declarations == Declarations::kExact) {
    return declared_.only([&](const Touch& touch) {
      return tensors[touch.tensor] && lockstep::writes(touch.access);
    });
  }
  Observations seen = subject_.watch(&graph_, {.traced = tensors}).second;
  std::ranges::sort(seen.writes, {}, [this](const Observations::Write& write) {
    return std::pair(graph_.task(write.party.task).start, write.party.arg);
  });
  Touches written(graph_);
  for (Observations::Write& write : seen.writes) {
    const bool adds = graph_.use(write.party.task, write.party.arg).access == Access::kReduce;
    written.add({write.party, write.tensor, adds ? Access::kReduce : Access::kWrite},
                std::move(write.elements));
  }
  return written;
}

// Any argument may be read, whatever its tag. Readers take turns by cause while the budget lasts.
Questions Races::suspect_readers(const std::vector<bool>& tensors, const Touches& written,
                                 Findings& findings) {
  constexpr std::uint64_t kMostSteps = std::uint64_t{1} << 25;
  std::map<std::string, std::uint32_t> occurrences;
  std::vector<std::pair<std::uint32_t, const Touch*>> turns;
  for (const Touch& touch : declared_.list()) {
    if (tensors[touch.tensor] && touch.access != Access::kReduce)
      turns.emplace_back(occurrences[findings.cause_of("", {touch.party})]++, &touch);
  }
  std::ranges::sort(turns);
  Questions questions;
  std::uint64_t steps = 0;
  for (const auto& [turn, reader] : turns) {
    if (steps > kMostSteps) {
      note_gap(findings, "too many unordered tasks share a tensor to try what each of them reads");
      break;
    }
    const std::uint32_t task = reader->party.task;
    const std::vector<bool> ordered = order_.ordered_with(graph_.task(task).start);
    steps += order_.size() + written.list().size();
    for (const Touch& writer : written.list()) {
      if (writer.tensor != reader->tensor || ordered[graph_.task(writer.party.task).start])
        continue;
      Runs shared = declared_.shared_by(writer, *reader);
      steps += 16 + shared.size();
      if (shared.empty() || counters_.orders(writer.party, reader->party).value_or(true)) continue;
      if (graph_.is_predicate_operand(task, reader->party.arg)) {
        add(writer.party, reader->party, writer.tensor, [&] { return shared; }, findings);
      } else {
        questions.suspicions[task].push_back(
            {reader->party, writer.party, writer.tensor, std::move(shared)});
      }
    }
  }
  return questions;
}

void Races::add_real_races(const std::vector<Conflict>& suspected, Findings& findings) {
  if (suspected.empty()) return;
  std::vector<bool> tensors(graph_.tensors().size());
  for (const Conflict& conflict : suspected) tensors[conflict.later->tensor] = true;
  const Touches written = writes(tensors);
  add_conflicts(written, findings);
  const Questions questions = suspect_readers(tensors, written, findings);
  if (questions.suspicions.empty()) return;
  const Observations seen = subject_.watch(&graph_, questions).second;
  for (const Suspicion* read : seen.confirmed)
    add(read->writer, read->reader, read->tensor, [&] { return read->elements; }, findings);
}

void Races::report(Findings& findings, bool search_seeds) {
  if (subject_.options().declarations == Declarations::kLoose) {
    add_real_races(unordered_conflicts(declared_, order_, 1), findings);
  } else {
    add_conflicts(declared_, findings);
    add_conflicts(awaited_, findings);
  }
  std::vector<Overtaking> searched;
  for (const auto& [cause, race] : races_) searched.push_back({race.earlier.task, race.later.task});
  if (search_seeds) search_for_seeds(subject_, graph_, searched);

  const Overtaking* overtaking = searched.data();
  for (const auto& [cause, race] : races_) {
    const auto make = [&] {
      const FindingAccess earlier = findings.access(role_of(graph_, race.earlier), race.earlier);
      const FindingAccess later = findings.access(role_of(graph_, race.later), race.later);
      // The edge belongs where the two paths part.
      std::uint32_t first = race.earlier.task;
      std::uint32_t second = race.later.task;
      while (graph_.task(first).frame != graph_.task(second).frame) {
        std::uint32_t& deeper =
            graph_.task(first).frame > graph_.task(second).frame ? first : second;
        deeper = graph_.frame_of(deeper).call;
      }
      return Finding{
          .code = std::string(codes::kRace),
          .message =
              fmt::format("{} may {} {} before or while {} can {} it", findings.title(later.task),
                          verb_of(later.role), findings.tensor_name(race.tensor),
                          findings.title(earlier.task), verb_of(earlier.role)),
          .accesses = {earlier, later},
          .elements = findings.elements(race.tensor, race.elements),
          .remedy = fmt::format("make {} wait for {} with `after`, take it out of its manual scope "
                                "or drop its `no_dep`, or give the two separate elements",
                                findings.title(second), findings.title(first)),
          .seed = overtaking->seed,
          .seed_changes_results = overtaking->changes_results};
    };
    findings.add(codes::kRace, {race.earlier, race.later}, make, race.count);
    ++overtaking;
  }
}

}  // namespace lockstep::conformance
