#include "conformance/check/findings.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::conformance {
namespace {

void append_without_digits(std::string& text, std::string_view name) {
  for (const char letter : name) {
    if (letter < '0' || letter > '9') text += letter;
  }
  text += '\0';
}

}  // namespace

std::string role_of(const FlatGraph& graph, Party party) {
  if (graph.is_predicate_operand(party.task, party.arg)) return "predicate";
  switch (graph.use(party.task, party.arg).access) {
    case Access::kRead: return "read";
    case Access::kWrite: return "write";
    case Access::kReadWrite: return "update";
    case Access::kReduce: break;
  }
  return "reduction";
}

std::string_view key_of(const Definition& definition) {
  return definition.view.image.text_of(definition.view.header->name);
}

TaskLabel Findings::label_of(std::uint32_t task) const {
  return graph_.frame_of(task).labels->at(graph_.task(task).number);
}

std::string Findings::cause_of(std::string_view kind, std::initializer_list<Party> parties) const {
  std::string cause(kind);
  for (const Party& party : parties) {
    const TaskLabel label = label_of(party.task);
    cause.append(label.site.file_name()).append(std::to_string(label.site.line())) += '\0';
    for (std::uint32_t lane = 0; lane < kLanes; ++lane)
      cause.append(graph_.kernel_name(party.task, lane)) += '\0';
    const Definition* definition = graph_.frame_of(party.task).definition;
    if (definition != nullptr) cause.append(key_of(*definition)) += '\0';
    if (party.arg == kNoIndex) continue;
    cause += static_cast<char>(party.arg);
    // One line of C++ or of a graph is one cause, whatever it is passed.
    if (label.site.line() != 0 || definition != nullptr) continue;
    const FlatTensor& tensor = graph_.tensors()[graph_.use(party.task, party.arg).tensor];
    append_without_digits(cause, graph_.frames()[tensor.frame].image->text_of(tensor.record->name));
  }
  return cause;
}

void Findings::add(std::string_view kind, std::initializer_list<Party> parties,
                   const std::function<Finding()>& make, std::uint64_t count) {
  Entry& entry = entries_[cause_of(kind, parties)];
  const std::uint32_t position =
      parties.size() == 0 ? kNoIndex : graph_.task(std::prev(parties.end())->task).start;
  if (entry.count == 0 || position < entry.position) {
    entry.position = position;
    entry.finding = make();
  }
  entry.count += count;
}

std::string Findings::describe(std::uint32_t task) const {
  const FlatTask& own = graph_.task(task);
  std::array<std::string_view, kLanes> names;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) names[lane] = graph_.kernel_name(task, lane);
  if (own.callee != kNoIndex) names[0] = key_of(*graph_.frames()[own.callee].definition);
  const std::uint32_t call = graph_.frame_of(task).call;
  const std::string text = describe_task(call == kNoIndex ? Level::kTask : Level::kNode, own.number,
                                         describe_work(own.record->kind, names), label_of(task));
  return call == kNoIndex ? text : describe(call) + ": " + text;
}

std::string Findings::title(std::uint32_t task) const {
  const FlatTask& own = graph_.task(task);
  std::string_view name = label_of(task).name;
  for (std::uint32_t lane = 0; lane < kLanes && name.empty(); ++lane)
    name = graph_.kernel_name(task, lane);
  if (name.empty() && own.callee != kNoIndex)
    name = key_of(*graph_.frames()[own.callee].definition);
  const std::uint32_t call = graph_.frame_of(task).call;
  const std::string text =
      describe_task(call == kNoIndex ? Level::kTask : Level::kNode, own.number, "", {.name = name});
  return call == kNoIndex ? text : text + " of " + title(call);
}

FindingAccess Findings::access(std::string role, Party party) const {
  FindingAccess access{.role = std::move(role), .task = party.task};
  for (std::uint32_t task = party.task; task != kNoIndex; task = graph_.frame_of(task).call)
    access.path.insert(access.path.begin(), graph_.task(task).number);
  access.description = describe(party.task);
  if (party.arg != kNoIndex) access.argument = party.arg;
  if (const std::source_location site = label_of(party.task).site; site.line() != 0) {
    access.source = {site.file_name(), site.line()};
  }
  if (options_.locate) {
    const Definition* definition = graph_.frame_of(party.task).definition;
    const std::string key(definition != nullptr ? key_of(*definition) : "");
    SourceLine source = options_.locate(definition != nullptr ? &key : nullptr, access.path.back());
    if (source.line != 0) access.source = std::move(source);
  }
  return access;
}

void Findings::place(FindingAccess& access) const {
  std::uint32_t frame = 0;
  std::uint32_t task = kNoIndex;
  for (const std::uint32_t number : access.path) {
    if (frame == kNoIndex) return;
    const FlatFrame& own = graph_.frames()[frame];
    const auto level = graph_.tasks().subspan(own.first_task, own.image->tasks.size());
    // Joins with this number come before the task.
    const auto after = std::ranges::upper_bound(level, number, {}, &FlatTask::number);
    if (after == level.begin() || number >= own.labels->size()) return;
    task = own.first_task + static_cast<std::uint32_t>(after - level.begin()) - 1;
    frame = graph_.task(task).callee;
  }
  if (task != kNoIndex) access = this->access(access.role, {task});
}

std::string Findings::tensor_name(std::uint32_t tensor) const {
  const FlatTensor& own = graph_.tensors()[tensor];
  return graph_.frames()[own.frame].image->buffer_name(own.buffer);
}

FindingElements Findings::elements(std::uint32_t tensor, const Runs& runs) const {
  const FlatTensor& own = graph_.tensors()[tensor];
  const std::string name = tensor_name(tensor);
  const std::string_view plain = graph_.frames()[own.frame].image->text_of(own.record->name);
  FindingElements elements{plain.empty() ? name : std::string(plain), runs.front().begin,
                           runs.back().end - 1, count_of(runs)};
  const auto position = [&](std::int64_t element) {
    if (element < 0) return fmt::format("{} before its start", -element);
    if (element >= own.record->elements)
      return fmt::format("{} past its end", element - own.record->elements + 1);
    // An image keeps only the arguments' shapes.
    if (tensor >= graph_.build().shapes.size()) return fmt::format("position {}", element);
    return to_string(Layout::dense(own.record->dtype, graph_.build().shapes[tensor])
                         ->coordinates_of(static_cast<std::uint32_t>(element)));
  };
  elements.description = elements.count == 1
                             ? fmt::format("1 element of {}, at {}", name, position(elements.first))
                             : fmt::format("{} elements of {}, from {} to {}", elements.count, name,
                                           position(elements.first), position(elements.last));
  return elements;
}

std::vector<Finding> Findings::take() {
  std::multimap<std::uint32_t, Entry*> sorted;
  for (auto& [cause, entry] : entries_) sorted.emplace(entry.position, &entry);
  std::vector<Finding> findings;
  for (const auto& [position, entry] : sorted) {
    entry->finding.count = entry->count;
    findings.push_back(std::move(entry->finding));
  }
  entries_.clear();
  return findings;
}

}  // namespace lockstep::conformance
