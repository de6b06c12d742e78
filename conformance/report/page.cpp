#include "conformance/report/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "conformance/diagnose/graph_text.h"
#include "conformance/diagnose/statistics.h"
#include "conformance/diagnose/swimlanes.h"
#include "conformance/diagnose/timing.h"
#include "conformance/report/web_files.h"
#include "conformance/text/json_text.h"
#include "props/program/json.h"

namespace lockstep::conformance {
namespace {

using props::json_string;

std::int64_t index_or_none(std::uint32_t index) {
  return index == kNoIndex ? -1 : std::int64_t{index};
}

std::string launch_text(const GraphTask& task) {
  std::vector<std::string> parts;
  if (task.blocks > 1) parts.push_back(fmt::format("{} blocks", task.blocks));
  if (task.sync_start) parts.emplace_back("sync_start");
  if (task.predicate != Comparison::kAlways) {
    parts.push_back(fmt::format("only if argument {} {} {}", task.uses.size() - 1,
                                symbol_of(task.predicate), to_string(task.scalars.back())));
  }
  return joined(parts);
}

// The rows that web/model.js reads. Each text is stored once, and rows hold its index.
class Rows {
 public:
  explicit Rows(const RunRecord& record) : record_(record), graph_(record.graph) {}

  std::string tasks() {
    const std::vector<TaskTiming> timings = task_timings(record_);
    std::vector<std::string> rows;
    for (std::uint32_t id = 0; id < graph_.tasks.size(); ++id) {
      const GraphTask& task = graph_.tasks[id];
      if (task.seen_through) continue;
      const std::array texts{text(std::string(kind_name(task.kind))),
                             text(task.title()),
                             text(task.kind == TaskKind::kGraph ? task.graph : task.kernel_names()),
                             text(site_text(task.site)),
                             text(launch_text(task)),
                             text(std::string(name_of(timings[id].fate))),
                             text(scalars_json(task.scalars))};
      const std::string uses = uses_of(task);
      rows.push_back(fmt::format("[{},{},{},{},[{}],[{}]]", id, index_or_none(task.call),
                                 task.number, fmt::join(texts, ","), uses, edges_of(task)));
    }
    return json_lines(rows);
  }

  std::string lanes() {
    constexpr std::array kGroups{"control", "graphs", "cores"};
    std::vector<std::string> rows;
    for (const Swimlane& lane : swimlanes(record_)) {
      std::vector<std::string> spans;
      for (const Span& span : lane.spans) {
        const bool is_block = lane.group == LaneGroup::kCores;
        spans.push_back(fmt::format("[{},{},{},{},{}]", span.start_ns, span.end_ns - span.start_ns,
                                    index_or_none(span.task), text(std::string(span.what)),
                                    is_block ? record_.blocks[span.detail].block : span.detail));
      }
      JsonObject object;
      object.text("group", kGroups[std::to_underlying(lane.group)]).text("name", lane.name);
      rows.push_back(object.json("spans", '[' + joined(spans, ",") + ']').str());
    }
    return json_lines(rows);
  }

  // After all the rows.
  [[nodiscard]] std::string strings() const { return json_list(strings_); }

 private:
  std::uint32_t text(std::string value) {
    const auto [entry, is_new] = indices_.try_emplace(std::move(value), size32(strings_));
    if (is_new) strings_.push_back(json_string(entry->first));
    return entry->second;
  }

  std::string uses_of(const GraphTask& task) {
    std::vector<std::uint32_t> texts;
    for (std::uint32_t index = 0; index < task.uses.size(); ++index) {
      const TensorUse& use = task.uses[index];
      texts.push_back(
          text(task.is_predicate_operand(index) ? "predicate" : std::string(name_of(use.access))));
      texts.push_back(text(to_string(use.layout)));
      texts.push_back(text(graph_.region_text(use)));
    }
    return fmt::format("{}", fmt::join(texts, ","));
  }

  std::string edges_of(const GraphTask& task) {
    std::vector<std::string> edges;
    for (const GraphEdge& edge : task.edges) {
      std::string row = fmt::format("[{}", edge.producer);
      for (const auto& [cause, earlier, later] : edge.reasons) {
        row += fmt::format(",[{}", text(std::string(name_of(cause))));
        if (later.task != kNoIndex) {
          row += fmt::format(",{},{},{},{}", earlier.task, earlier.index, later.task, later.index);
        }
        row += ']';
      }
      edges.push_back(row + ']');
    }
    return joined(edges, ",");
  }

  const RunRecord& record_;
  const TaskGraph& graph_;
  std::unordered_map<std::string, std::uint32_t> indices_;
  std::vector<std::string> strings_;
};

JsonObject note_json(const TaskGraph& graph, std::string_view heading, const PageNote& note) {
  std::vector<std::uint32_t> tasks;
  for (const SubmissionPath& path : note.tasks) {
    if (const std::optional<std::uint32_t> task = graph.find(path)) tasks.push_back(*task);
  }
  JsonObject object;
  object.text("code", note.code).text("heading", heading).text("message", note.message);
  object.flag("fault", note.is_fault);
  return object.json("tasks", fmt::format("[{}]", fmt::join(tasks, ",")));
}

std::string difference_json(const TaskGraph& graph, const Difference& difference) {
  PageNote note{"parity-mismatch", difference.summary};
  if (difference.task) {
    const std::optional<std::uint32_t> task = graph.find(*difference.task);
    note.message =
        fmt::format("{}\n{}", task ? graph.describe(*task) : "task " + path_text(*difference.task),
                    note.message);
    note.tasks.push_back(*difference.task);
  }
  std::vector<std::string> elements;
  elements.reserve(difference.elements.size());
  for (const auto& [position, left, right] : difference.elements) {
    elements.push_back(fmt::format("[{},{},{}]", position, json_string(left), json_string(right)));
  }
  const std::string heading = fmt::format("The first difference between {} and {}",
                                          difference.left_name, difference.right_name);
  return note_json(graph, heading, note)
      .json("sides", json_list(std::array{json_string(difference.left_name),
                                          json_string(difference.right_name)}))
      .json("elements", json_list(elements))
      .str();
}

std::string notes_json(const RunRecord& record, const PageContents& contents) {
  const TaskGraph& graph = record.graph;
  std::vector<std::string> notes;
  if (contents.difference) notes.push_back(difference_json(graph, *contents.difference));
  for (const PageNote& note : contents.notes) {
    notes.push_back(note_json(graph, note.code, note).str());
  }
  if (record.verdict) return json_lines(notes);
  const Error& error = record.verdict.error();
  const auto tells_it = [&](const PageNote& note) {
    return !note.tasks.empty() &&
           note.message.contains(error.message.substr(0, error.message.find('\n')));
  };
  if (std::ranges::none_of(contents.notes, tells_it)) {
    PageNote note{std::string(name_of(error.code)), error.message};
    for (const std::uint32_t task : tasks_at_fault(record)) {
      note.tasks.push_back(graph.path_of(task));
    }
    notes.push_back(note_json(graph, "The run failed: " + note.code, note).str());
  }
  return json_lines(notes);
}

// Only markup can end a script element early, and JSON has a '<' only inside a string.
std::string without_markup(std::string_view json) {
  std::string text;
  text.reserve(json.size());
  for (const char letter : json) {
    if (letter == '<')
      text += "\\u003c";
    else
      text += letter;
  }
  return text;
}

}  // namespace

std::string report_page(const RunRecord& record, const PageContents& contents) {
  Rows rows(record);
  JsonObject data;
  data.text("title", contents.title).text("remark", contents.remark);
  data.number("cores", record.arch->clusters * kLanes);
  // As text, since a script's numbers have only 53 bits.
  data.json("seed", record.seed ? fmt::format(R"("{}")", *record.seed) : "null");
  data.json("notes", notes_json(record, contents)).json("statistics", statistics_json(record));
  data.json("tasks", rows.tasks());
  data.json("lanes", rows.lanes());
  data.json("strings", rows.strings());
  const WebFiles files = web_files();
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Lockstep report</title>
<style>
{}</style>
</head>
<body>
{}<script id="data" type="application/json">{}</script>
<script>
"use strict";
{}</script>
</body>
</html>
)",
                     files.style, files.body, without_markup(data.str()), files.script);
}

}  // namespace lockstep::conformance
