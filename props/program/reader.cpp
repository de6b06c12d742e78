#include "props/program/reader.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "props/program/file.h"
#include "props/program/json.h"
#include "props/program/limits.h"
#include "props/program/signature.h"
#include "props/program/tensor_reader.h"
#include "props/program/view_text.h"

namespace lockstep::props {
namespace {

void refuse_unsupported(JsonNode node, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const auto value = node.find(key); value && !value->says_nothing()) {
      value->refuse(fmt::format("\"{}\" is not supported by this version of Lockstep", key));
    }
  }
}

const std::string& read_name(JsonNode node) {
  if (node.text().empty()) node.refuse("a name cannot be empty");
  return node.text();
}

void read_kernels(JsonNode node, KernelTask& task) {
  if (node.is_text()) {
    task.kernel_on(default_lane(node.text())) = read_name(node);
    return;
  }
  node.allow_only({"aic", "aiv0", "aiv1"});
  for (const Lane lane : kLanes) {
    if (const auto kernel = node.find(lane_name(lane))) task.kernel_on(lane) = read_name(*kernel);
  }
}

class ProgramReader {
 public:
  explicit ProgramReader(std::optional<std::filesystem::path> directory)
      : tensor_reader_(std::move(directory)) {}

  Program read(JsonNode root) && {
    // A newer file should hear about its version, not about its keys.
    if (const auto version = root.find("version"); version && version->integer() != 1) {
      version->refuse(fmt::format("version {} is not supported; use 1", version->integer()));
    }
    root.allow_only(
        {"version", "tensors", "tasks", "graphs", "scalars", "orchestration", "kernels"});
    if (!root.find("version")) root.refuse("the key \"version\" is missing; add \"version\": 1");
    refuse_unsupported(root, {"graphs", "orchestration", "kernels", "scalars"});
    program_.root = read_scope(root, 0);
    return std::move(program_);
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
    Scope scope;
    for (const JsonNode item : node.items_of("tensors")) {
      scope.tensors.push_back(declare(item, depth));
    }
    const std::vector<JsonNode> steps = node.items_of("tasks");
    scope.steps.reserve(steps.size());
    for (const JsonNode item : steps) scope.steps.push_back(read_step(item, depth));
    for (const TensorIndex index : scope.tensors) {
      latest_[program_.tensor(index).name].visible = false;
    }
    return scope;
  }

  TensorIndex declare(JsonNode node, std::size_t depth) {
    Tensor tensor = tensor_reader_.read(node);
    if (depth > 0 && tensor.direction != Direction::kTemp) {
      node.at("direction").refuse("a scope's tensors must be temps");
    }
    Declaration& latest = latest_[tensor.name];
    if (latest.visible) {
      node.at("name").refuse(fmt::format("tensor {} is already declared", excerpt(tensor.name)));
    }
    latest = {static_cast<TensorIndex>(program_.tensors.size()), true};
    program_.tensors.push_back(std::move(tensor));
    return latest.tensor;
  }

  Step read_step(JsonNode node, std::size_t depth) {
    const auto scope = node.find("scope");
    if (!scope) return read_task(node);
    node.allow_only({"scope"});
    scope->allow_only({"manual", "tensors", "tasks"});
    refuse_unsupported(*scope, {"manual"});
    return read_scope(*scope, depth + 1);
  }

  KernelTask read_task(JsonNode node) {
    node.allow_only(
        {"kernel", "args", "scalars", "name", "after", "blocks", "sync_start", "if", "graph"});
    refuse_unsupported(node, {"graph", "if", "sync_start"});
    KernelTask task;
    read_kernels(node.at("kernel"), task);
    for (const JsonNode item : node.items_of("args")) task.args.push_back(read_view(item));
    for (const JsonNode item : node.items_of("scalars")) task.scalars.push_back(read_scalar(item));
    for (const JsonNode item : node.items_of("after")) {
      if (!task_names_.contains(item.text())) {
        item.refuse(fmt::format("no earlier task is named {}", excerpt(item.text())));
      }
      task.after.push_back(item.text());
    }
    if (const auto blocks = node.find("blocks")) task.blocks = blocks->integer();
    if (const auto name = node.find("name")) {
      task.name = read_name(*name);
      task_names_.insert(task.name);
    }
    return task;
  }

  [[nodiscard]] View read_view(JsonNode node) const {
    ParsedView view = node.value_or_refuse(parse_view(node.text()));
    const auto found = latest_.find(std::string(view.name));
    if (found == latest_.end()) {
      node.refuse(fmt::format("no tensor named {} has been declared", excerpt(view.name)));
    }
    return {found->second.tensor, std::move(view.ops)};
  }

  TensorReader tensor_reader_;
  Program program_;
  // A visible name cannot be declared again, so the latest declaration is always the one meant.
  std::unordered_map<std::string, Declaration> latest_;
  std::unordered_set<std::string> task_names_;
};

std::unexpected<Error> too_large() {
  return fail(ErrorCode::kInvalidProgram,
              fmt::format("the file is larger than the limit of {} MiB; keep large tensors in .npy "
                          "files",
                          kMaxFileBytes >> 20));
}

Result<Program> parse(std::string_view text,
                      const std::optional<std::filesystem::path>& directory) {
  if (text.size() > kMaxFileBytes) return too_large();
  Program program;
  LOCKSTEP_TRY(
      read_json(text, [&](JsonNode root) { program = ProgramReader(directory).read(root); }));
  return program;
}

}  // namespace

Result<Program> parse_program(std::string_view text) { return parse(text, std::nullopt); }

Result<Program> read_program(const std::filesystem::path& path) {
  std::error_code size_unknown;
  const bool oversize = std::filesystem::file_size(path, size_unknown) > kMaxFileBytes;
  Result<Program> program = too_large();
  if (size_unknown || !oversize) {
    const auto text = read_file(path, kMaxFileBytes + 1);
    if (!text) return std::unexpected(text.error());
    program = parse(*text, path.parent_path());
  }
  if (!program) program.error().message.insert(0, path.string() + ": ");
  return program;
}

}  // namespace lockstep::props
