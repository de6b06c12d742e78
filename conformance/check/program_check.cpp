#include "conformance/check/program_check.h"

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "props/program/file.h"
#include "props/program/limits.h"
#include "props/program/utf8.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"

namespace lockstep::conformance {
namespace {

using Json = nlohmann::json;
// By graph, or nothing for the top level: the line of each task, in submission order.
using TaskLines = std::map<std::optional<std::string>, std::vector<std::uint32_t>>;

// For the file of a sound program.
TaskLines find_task_lines(std::string_view bytes) {
  std::string converted;
  const std::string text(props::as_utf8(bytes, converted).text);
  struct Level {
    std::string key;
    std::uint32_t line;
    bool is_task = true;
  };
  // By depth: what is open, and the key that was last met in it.
  std::vector<Level> open;
  TaskLines lines;
  std::istringstream stream(text);
  std::size_t counted = 0;
  std::uint32_t line = 1;
  const auto note = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    if (event == key) {
      open.back().key = parsed.get<std::string>();
      open.back().is_task &= open.back().key != "scope" && open.back().key != "set";
    } else if (event == object_start || event == array_start) {
      for (const auto read = static_cast<std::size_t>(stream.tellg()); counted < read; ++counted)
        line += text[counted] == '\n' ? 1 : 0;
      open.push_back({"", line});
    } else if (event != value) {
      const bool is_step = event == object_end && depth >= 2 && open[depth - 2].key == "tasks" &&
                           !(depth == 3 && open[0].key == "graphs");
      if (is_step && open.back().is_task)
        lines[open[0].key == "graphs" ? std::optional(open[1].key) : std::nullopt].push_back(
            open.back().line);
      open.pop_back();
    }
    // The parser tells nothing of what lies inside a value that is dropped at its start.
    return event == object_start || event == array_start || event == key;
  };
  std::ignore = Json::parse(stream, note, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  return lines;
}

}  // namespace

CheckReport check_program(Worker& worker, const props::Program& program, CheckOptions options,
                          const std::string& file) {
  std::optional<TaskLines> lines;
  // A pipe cannot be read a second time.
  if (std::error_code unknown; std::filesystem::is_regular_file(file, unknown)) {
    options.locate = [&](const std::string* graph, std::uint32_t number) {
      if (!lines)
        lines = find_task_lines(props::read_file(file, props::kMaxFileBytes).value_or(""));
      const auto& body = (*lines)[graph != nullptr ? std::optional(*graph) : std::nullopt];
      return number < body.size() ? SourceLine{file, body[number]} : SourceLine();
    };
  }
  props::LoweredProgram lowered(program, worker.kernels());
  const props::HostTensors tensors(program);
  return check(worker, tensors.args(), lowered.orchestration(), options);
}

}  // namespace lockstep::conformance
