#include "props/program/body_reader.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "props/program/limits.h"
#include "props/program/signature.h"
#include "props/program/view_text.h"

namespace lockstep::props {
namespace {

std::string_view read_name(JsonNode node) {
  if (node.view().empty()) node.refuse("a name cannot be empty");
  return node.view();
}

void read_kernels(JsonNode node, KernelTask& task) {
  if (node.is_text()) {
    task.kernel_on(default_lane(node.view())) = read_name(node);
    return;
  }
  node.allow_only({"aic", "aiv0", "aiv1"});
  for (const Lane lane : kLanes) {
    if (const auto kernel = node.find(lane_name(lane))) task.kernel_on(lane) = read_name(*kernel);
  }
}

class BodyReader {
 public:
  BodyReader(const Graphs& graphs, TensorReader& tensors) : graphs_(graphs), tensors_(tensors) {}

  void read_boundary(JsonNode node) {
    is_graph_ = true;
    for (const JsonNode item : node.items_of("params")) {
      if (!is_tensor_name(item.text())) {
        item.refuse(excerpt(item.text()) + " cannot name a parameter, since it reads as a view");
      }
      make_visible(item, static_cast<TensorIndex>(body_.params.size()));
      body_.params.push_back(item.text());
    }
    for (const JsonNode item : node.items_of("scalars")) {
      if (number_named(read_name(item))) {
        item.refuse(excerpt(item.text()) + " cannot name a scalar, since it reads as a number");
      }
      if (!scalars_.emplace(item.view(), static_cast<ScalarIndex>(scalars_.size())).second) {
        item.refuse(fmt::format("scalar {} is already declared", excerpt(item.text())));
      }
      body_.scalars.push_back(item.text());
    }
  }

  Body read(JsonNode node) && {
    body_.root = read_scope(node, 0);
    return std::move(body_);
  }

 private:
  struct Declaration {
    TensorIndex tensor{};
    bool visible = false;
  };

  Scope read_scope(JsonNode node, std::size_t depth) {
    if (depth > kMaxScopeDepth) {
      node.refuse(fmt::format("scopes are nested deeper than the limit of {}", kMaxScopeDepth));
    }
    const std::size_t outer_tensors = visible_.size();
    Scope scope{.manual = node.flag_at("manual")};
    for (const JsonNode item : node.items_of("tensors")) {
      scope.tensors.push_back(declare(item, /*must_be_temp=*/is_graph_ || depth > 0));
    }
    const JsonItems steps = node.items_of("tasks");
    scope.steps.reserve(steps.size());
    for (const JsonNode item : steps) scope.steps.push_back(read_step(item, depth));
    for (; visible_.size() > outer_tensors; visible_.pop_back()) visible_.back()->visible = false;
    return scope;
  }

  void make_visible(JsonNode name, TensorIndex index) {
    Declaration& latest = latest_[name.view()];
    if (latest.visible) {
      name.refuse(fmt::format("tensor {} is already declared", excerpt(name.text())));
    }
    latest = {index, true};
    visible_.push_back(&latest);
  }

  TensorIndex declare(JsonNode node, bool must_be_temp) {
    const TensorIndex index = body_.add_tensor(tensors_.read(node));
    if (must_be_temp && body_.tensor(index).direction != Direction::kTemp) {
      node.at("direction").refuse("the tensors of a scope, a graph or an allocation must be temps");
    }
    make_visible(node.at("name"), index);
    return index;
  }

  Step read_step(JsonNode node, std::size_t depth) {
    if (const auto scope = node.find("scope")) {
      node.allow_only({"scope"});
      scope->allow_only({"manual", "tensors", "tasks"});
      return read_scope(*scope, depth + 1);
    }
    if (node.find("graph")) return read_call(node);
    if (node.find("dummy")) return read_dummy(node);
    if (node.find("allocate")) return read_allocation(node);
    if (node.find("set")) return read_set(node);
    return read_kernel_task(node);
  }

  KernelTask read_kernel_task(JsonNode node) {
    // The keys that begin the other steps are here for the message.
    node.allow_only({"kernel", "args", "scalars", "name", "after", "no_dep", "blocks", "sync_start",
                     "if", "early_dispatch", "graph", "dummy", "allocate", "set", "scope"});
    KernelTask task;
    read_kernels(node.at("kernel"), task);
    read_common(node, task);
    if (const auto blocks = node.find("blocks")) {
      task.blocks =
          blocks->is_text() ? Blocks(blocks->word<Query>(kQueryNames)) : Blocks(blocks->integer());
    }
    task.sync_start = node.flag_at("sync_start");
    task.early_dispatch = node.flag_at("early_dispatch");
    if (node.items_of("if").size() > 0) {
      const std::vector<JsonNode> parts = node.at("if").items();
      if (parts.size() != 3)
        node.at("if").refuse(R"(expected three items, as in ["x[0]", ">", 0])");
      task.predicate = {read_view(parts[0]), parts[1].word<Relation>(kRelationNames),
                        read_value(parts[2])};
    }
    return task;
  }

  GraphCall read_call(JsonNode node) {
    node.allow_only({"graph", "args", "scalars", "name", "after", "no_dep"});
    GraphCall call;
    call.graph = node.at("graph").text();
    if (!graphs_.contains(call.graph)) {
      node.at("graph").refuse(fmt::format("there is no graph named {}", excerpt(call.graph)));
    }
    read_common(node, call);
    return call;
  }

  DummyTask read_dummy(JsonNode node) {
    node.allow_only({"dummy", "name", "after", "no_dep"});
    const JsonNode tags = node.at("dummy");
    tags.allow_only({"in", "inout"});
    DummyTask task;
    for (const JsonNode item : tags.items_of("in")) task.args.push_back(read_view(item));
    task.inputs = static_cast<std::uint32_t>(task.args.size());
    for (const JsonNode item : tags.items_of("inout")) task.args.push_back(read_view(item));
    read_common(node, task);
    return task;
  }

  AllocationTask read_allocation(JsonNode node) {
    node.allow_only({"allocate", "name"});
    AllocationTask task;
    for (const JsonNode item : node.items_of("allocate")) {
      task.tensors.push_back(declare(item, /*must_be_temp=*/true));
    }
    read_common(node, task);
    return task;
  }

  [[nodiscard]] ElementWrite read_set(JsonNode node) const {
    node.allow_only({"set", "value"});
    if (is_graph_) node.refuse("a graph cannot set an element; use a fill task");
    return {read_view(node.at("set")), read_value(node.at("value"))};
  }

  void read_common(JsonNode node, Task& task) {
    const JsonItems args = node.items_of("args");
    task.args.reserve(task.args.size() + args.size());
    for (const JsonNode item : args) task.args.push_back(read_view(item));
    for (const JsonNode item : node.items_of("scalars")) task.scalars.push_back(read_value(item));
    for (const JsonNode item : node.items_of("after")) {
      if (!task_names_.contains(item.view())) {
        item.refuse(fmt::format("no earlier task is named {}", excerpt(item.text())));
      }
      task.after.push_back(item.text());
    }
    for (const JsonNode item : node.items_of("no_dep")) {
      if (item.integer() < 0 || item.integer() >= std::ssize(task.args)) {
        item.refuse(fmt::format("there is no argument {}; the task has {}, counted from 0",
                                item.integer(), task.args.size()));
      }
      task.no_dep.push_back(static_cast<std::uint32_t>(item.integer()));
    }
    if (const auto name = node.find("name")) {
      task.name = read_name(*name);
      task_names_.insert(name->view());
    }
  }

  [[nodiscard]] Value read_value(JsonNode node) const {
    if (node.is_flag()) return Scalar(node.flag() ? 1 : 0);
    if (node.is_text() && is_graph_ && !number_named(node.text())) {
      const auto found = scalars_.find(node.view());
      if (found == scalars_.end()) {
        node.refuse(fmt::format("the graph has no scalar named {}", excerpt(node.text())));
      }
      return found->second;
    }
    if (!node.is_object()) return read_scalar(node);
    node.allow_only({"query", "element"});
    if (node.keys().size() != 1) node.refuse("give one of query and element");
    if (const auto query = node.find("query")) return query->word<Query>(kQueryNames);
    if (is_graph_) node.refuse("a graph cannot read an element; pass it as a scalar of the call");
    return ElementRead{read_view(node.at("element"))};
  }

  [[nodiscard]] View read_view(JsonNode node) const {
    ParsedView view = node.value_or_refuse(parse_view(node.view()));
    const auto found = latest_.find(view.name);
    if (found == latest_.end()) {
      node.refuse(fmt::format("no tensor named {} has been declared{}", excerpt(view.name),
                              is_graph_ ? " in this graph" : ""));
    }
    return {found->second.tensor, std::move(view.ops)};
  }

  const Graphs& graphs_;
  TensorReader& tensors_;
  bool is_graph_ = false;
  Body body_;
  // A visible name cannot be declared again, so the latest declaration is always the one meant.
  std::unordered_map<std::string_view, Declaration> latest_;
  std::vector<Declaration*> visible_;  // Those of the outermost scope first.
  std::unordered_map<std::string_view, ScalarIndex> scalars_;
  std::unordered_set<std::string_view> task_names_;
};

}  // namespace

Body read_top_level(JsonNode root, const Graphs& graphs, TensorReader& tensors) {
  return BodyReader(graphs, tensors).read(root);
}

Body read_graph(JsonNode node, const Graphs& graphs, TensorReader& tensors) {
  node.allow_only({"params", "scalars", "tensors", "tasks"});
  BodyReader reader(graphs, tensors);
  reader.read_boundary(node);
  return std::move(reader).read(node);
}

}  // namespace lockstep::props
