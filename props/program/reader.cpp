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
  root.allow_only({"version", "tensors", "tasks", "graphs", "scalars", "orchestration", "kernels"});
  if (!root.find("version")) root.refuse("the key \"version\" is missing; add \"version\": 1");
}

Program read_root(JsonNode root, TensorReader tensors) {
  check_root(root);
  Graphs graphs;
  if (const auto node = root.find("graphs"); node && !node->says_nothing()) {
    // A body may call a graph that comes later.
    for (std::string& name : node->keys()) {
      if (name.empty() || name.size() > kMaxGraphNameBytes) {
        node->refuse(fmt::format("a graph's name must be 1 to {} bytes", kMaxGraphNameBytes));
      }
      graphs.try_emplace(std::move(name));
    }
    for (auto& [name, body] : graphs) body = read_graph(node->at(name), graphs, tensors);
  }
  Body top_level = read_top_level(root, graphs, tensors);
  return {std::move(top_level), std::move(graphs)};
}

std::unexpected<Error> too_large() {
  return fail(ErrorCode::kInvalidProgram,
              fmt::format("the file is larger than the limit of {} MiB; keep large tensors in .npy "
                          "files",
                          kMaxFileBytes >> 20));
}

Result<Program> parse(std::string_view text, const std::optional<std::filesystem::path>& directory,
                      std::optional<Sources>* sources = nullptr) {
  if (text.size() > kMaxFileBytes) return too_large();
  Program program;
  LOCKSTEP_TRY(read_json(text, [&](JsonNode root) {
    program = read_root(root, TensorReader(directory));
    if (!names_sources(root)) return;
    Sources named = read_sources(root, directory.value_or(""));
    if (sources == nullptr) root.refuse(kNoSourcesHere);
    *sources = std::move(named);
  }));
  return program;
}

}  // namespace

Result<Program> parse_program(std::string_view text) { return parse(text, std::nullopt); }

Program read_embedded_program(JsonNode root) {
  if (names_sources(root)) root.refuse(kNoSourcesHere);
  return read_root(root, TensorReader(std::nullopt));
}

Result<Program> read_program(const std::filesystem::path& path, std::optional<Sources>* sources) {
  std::error_code size_unknown;
  const bool oversize = std::filesystem::file_size(path, size_unknown) > kMaxFileBytes;
  Result<Program> program = too_large();
  if (size_unknown || !oversize) {
    const auto text = read_file(path, kMaxFileBytes + 1);
    if (!text) return std::unexpected(text.error());
    program = parse(*text, path.parent_path(), sources);
  }
  if (!program) program.error().message.insert(0, path.string() + ": ");
  return program;
}

}  // namespace lockstep::props
