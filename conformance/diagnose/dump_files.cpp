// An ArgumentDump as .npy files and their manifest.
#include <fmt/format.h>

#include "conformance/diagnose/argument_dump.h"
#include "conformance/diagnose/graph_text.h"
#include "conformance/text/json_text.h"
#include "props/program/file.h"
#include "props/program/json.h"
#include "props/program/npy.h"

namespace lockstep::conformance {
namespace {

// Gives the argument's entry in the manifest.
Result<std::string> add_argument_files(const TaskGraph& graph, ArgumentRef argument,
                                       const ArgumentContents& contents,
                                       const std::filesystem::path& directory,
                                       props::FileBatch& batch) {
  const TensorUse& use = graph.use(argument);
  std::string entry =
      fmt::format(R"({{"name": {}, {})", props::json_string(graph.tensors[use.tensor].name),
                  use_json_members(use));
  for (const auto& [moment, elements] :
       {std::pair("before", &contents.before), std::pair("after", &contents.after)}) {
    if (!*elements) continue;
    const std::string name =
        fmt::format("task{}_arg{}_{}.npy", argument.task, argument.index, moment);
    const auto sizes = std::span(use.layout.sizes).first(use.layout.rank);
    const std::string file =
        props::npy_file(use.layout.dtype, {sizes.begin(), sizes.end()}, **elements);
    LOCKSTEP_TRY(batch.add(directory / name, std::as_bytes(std::span(file))));
    entry += fmt::format(R"(, "{}": "{}")", moment, name);
  }
  return entry + '}';
}

}  // namespace

Status write_dump(const ArgumentDump& dump, const TaskGraph& graph,
                  const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    return fail(ErrorCode::kIoError, fmt::format("cannot write to the folder {}: {}",
                                                 in_quotes(directory.string()), error.message()));
  }
  props::FileBatch batch;
  std::vector<std::string> tasks;
  for (const auto& [id, contents] : dump.tasks) {
    std::vector<std::string> args;
    for (std::uint32_t arg = 0; arg < contents.args.size(); ++arg) {
      Result<std::string> entry =
          add_argument_files(graph, {id, arg}, contents.args[arg], directory, batch);
      LOCKSTEP_TRY(entry);
      args.push_back(*std::move(entry));
    }
    const GraphTask& task = graph.tasks[id];
    const std::size_t scalars =
        task.scalars.size() - (task.predicate == Comparison::kAlways ? 0 : 1);
    JsonObject object;
    object.number("id", id).json("path", fmt::format("[{}]", fmt::join(graph.path_of(id), ", ")));
    object.text("name", task.name).text("kernel", task.kernel_names());
    object.flag("interrupted", contents.interrupted).json("args", json_list(args));
    tasks.push_back(object.json("scalars", scalars_json({task.scalars.data(), scalars})).str());
  }
  const std::string manifest = JsonObject()
                                   .number("version", 1)
                                   .number("omitted", dump.omitted)
                                   .json("tasks", json_lines(tasks))
                                   .line();
  LOCKSTEP_TRY(batch.add(directory / "manifest.json", std::as_bytes(std::span(manifest))));
  return batch.commit();
}

}  // namespace lockstep::conformance
