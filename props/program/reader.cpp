#include "props/program/reader.h"

#include <fmt/core.h>

#include "props/program/body_reader.h"
#include "props/program/file.h"
#include "props/program/json.h"
#include "props/program/limits.h"

namespace lockstep::props {
namespace {

constexpr std::string_view kNoSourcesHere = "it names C++ sources, and only tasks will do here";

void check_root(JsonNode root) {
  // A newer file should hear about its version, not about its keys.
  if (const auto version = root.find("version"); version && version->integer() != 1) {
    version->refuse(fmt::format("version {} is not supported; use 1", version->integer()));
  }
  if (root.find("case_version")) root.refuse("this is a case file; give it to `lockstep replay`");
  root.allow_only(
      {"version", "tensors", "tasks", "graphs", "scalars", "orchestration", "kernels", "$schema"});
  if (!root.find("version")) root.refuse("the key \"version\" is missing; add \"version\": 1");
}

Program read_root(JsonNode root, TensorReader& tensors) {
  check_root(root);
  Graphs graphs;
  if (const auto node = root.find("graphs"); node && !node->says_nothing()) {
    // A body may call a graph that comes later.
    const std::map<std::string_view, JsonNode> bodies = node->members();
    for (const auto& [name, body] : bodies) {
      if (name.empty() || name.size() > kMaxGraphNameBytes) {
        body.refuse(fmt::format("a graph's name must be 1 to {} bytes", kMaxGraphNameBytes));
      }
      graphs.try_emplace(std::string(name));
    }
    for (auto& [name, body] : graphs) body = read_graph(bodies.at(name), graphs, tensors);
  }
  Body top_level = read_top_level(root, graphs, tensors);
  return {std::move(top_level), std::move(graphs)};
}

std::unexpected<Error> too_large(std::string_view what) {
  return fail(ErrorCode::kInvalidProgram,
              fmt::format("{} is larger than the limit of {} MiB; keep large tensors in .npy files",
                          what, kMaxFileBytes >> 20));
}

Status read_json_file(const std::filesystem::path& path,
                      const std::function<void(JsonNode)>& read) {
  std::error_code size_unknown;
  if (std::filesystem::file_size(path, size_unknown) > kMaxFileBytes && !size_unknown) {
    return too_large(path.native());
  }
  Result<std::string> text = read_file(path, kMaxFileBytes + 1);
  LOCKSTEP_TRY(text);
  if (text->size() > kMaxFileBytes) return too_large(path.native());
  return read_json(*text, read, path.native());
}

// Passes `before` tasks, and gives the next one if the scope has it.
std::optional<JsonNode> find_task(JsonNode scope, std::uint64_t& before) {
  for (const JsonNode step : scope.items_of("tasks")) {
    if (const auto inner = step.find("scope")) {
      if (const auto task = find_task(*inner, before)) return task;
    } else if (!step.find("set") && before-- == 0) {
      return step;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Program> parse_program(std::string_view text) {
  if (text.size() > kMaxFileBytes) return too_large("the text");
  Program program;
  LOCKSTEP_TRY(read_json(text, [&](JsonNode root) { program = read_embedded_program(root); }));
  return program;
}

Program read_embedded_program(JsonNode root) {
  if (names_sources(root)) root.refuse(kNoSourcesHere);
  TensorReader tensors(std::nullopt);
  return read_root(root, tensors);
}

Result<Program> read_program(const std::filesystem::path& path, std::optional<Sources>* sources,
                             std::vector<std::filesystem::path>* arrays) {
  Program program;
  TensorReader tensors(path.parent_path());
  LOCKSTEP_TRY(read_json_file(path, [&](JsonNode root) {
    program = read_root(root, tensors);
    if (!names_sources(root)) return;
    Sources named = read_sources(root, path.parent_path());
    if (sources == nullptr) root.refuse(kNoSourcesHere);
    *sources = std::move(named);
  }));
  if (arrays != nullptr)
    arrays->insert(arrays->end(), tensors.files().begin(), tensors.files().end());
  return program;
}

std::optional<std::string> place_of_task(const std::filesystem::path& path, std::uint64_t number) {
  std::optional<std::string> place;
  // A pipe cannot be read a second time.
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) return place;
  std::ignore = read_json_file(path, [&](JsonNode root) {
    if (const auto task = find_task(root, number)) place = task->place();
  });
  return place;
}

}  // namespace lockstep::props
