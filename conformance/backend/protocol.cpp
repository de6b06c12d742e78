#include "conformance/backend/protocol.h"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "conformance/backend/process.h"
#include "props/oracles/results.h"
#include "props/program/file.h"
#include "props/program/json.h"
#include "props/program/tensor_reader.h"
#include "props/program/writer.h"
#include "runtime/base/scope_exit.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

using props::JsonNode;

// The shell's statuses for a command that it cannot execute, and for one that it cannot find.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

std::size_t most_output_for(const props::Program& program) {
  constexpr std::size_t kBytesPerElement = 64;
  std::size_t bytes = std::size_t{4} << 20;
  for (const props::Tensor& tensor : program.tensors) {
    if (is_returned(tensor.direction))
      bytes += kBytesPerElement * props::element_count(tensor.shape);
  }
  return bytes;
}

props::Bytes read_elements(JsonNode list, const props::Tensor& tensor) {
  const props::JsonItems items = list.each();
  const std::uint64_t wanted = props::element_count(tensor.shape);
  if (items.size() != wanted)
    list.refuse(fmt::format("expected a flat list of {} values, found {}", wanted, items.size()));
  const std::size_t width = element_bytes(tensor.dtype);
  props::Bytes bytes(items.size() * width);
  std::byte* next = bytes.data();
  for (const JsonNode item : items) {
    const Scalar value = item.is_flag() ? Scalar(item.flag() ? 1 : 0) : read_scalar(item);
    const std::optional<std::uint64_t> bits = encode_element(value, tensor.dtype);
    if (!bits)
      item.refuse(fmt::format("{} is no value of {}", to_string(value), name_of(tensor.dtype)));
    std::memcpy(std::exchange(next, next + width), &*bits, width);
  }
  return bytes;
}

BackendAnswer read_answer(JsonNode root, const props::Program& program) {
  if (!root.at("ok").flag()) {
    const JsonNode error = root.at("error");
    const std::optional<JsonNode> message = error.find("message");
    return BackendRefusal{error.at("code").text(), message ? message->text() : ""};
  }
  const JsonNode completed = root.at("completed");
  if (completed.integer() < 0) completed.refuse("a count cannot be negative");
  props::Outcome outcome{static_cast<std::uint64_t>(completed.integer())};
  for (std::uint32_t index = 0; index < program.tensors.size(); ++index) {
    const props::Tensor& tensor = program.tensors[index];
    if (!is_returned(tensor.direction)) continue;
    outcome.outputs.push_back(
        {props::TensorIndex{index}, read_elements(root.at("tensors").at(tensor.name), tensor)});
  }
  return outcome;
}

BackendAnswer answer_of(const CommandRun& run, const props::Program& program,
                        std::chrono::duration<double> timeout) {
  const auto fault = [&run](std::string_view claim, std::string detail) {
    if (!run.err.empty()) detail += "; its standard error ends with " + props::json_string(run.err);
    return BackendFault{claim, std::move(detail)};
  };
  switch (run.end) {
    case CommandRun::End::kTimedOut:
      return fault("backend-timeout", fmt::format("it had not ended after {} s", timeout.count()));
    case CommandRun::End::kSignalled:
      return fault("backend-crash", fmt::format("it was killed by signal {}", run.code));
    case CommandRun::End::kPrintedTooMuch:
      return fault("backend-protocol", "it printed more than any result takes, starting with " +
                                           props::excerpt(run.out));
    case CommandRun::End::kExited: break;
  }
  if (run.code > 2 || (run.code != 0 && run.out.empty()))
    return fault("backend-crash", fmt::format("it exited with status {}", run.code));
  BackendAnswer answer;
  const Status read =
      props::read_json(run.out, [&](JsonNode root) { answer = read_answer(root, program); });
  if (!read) {
    return fault("backend-protocol", fmt::format("its output is no result: {}; it starts with {}",
                                                 read.error().message, props::excerpt(run.out)));
  }
  const bool is_ok = std::holds_alternative<props::Outcome>(answer);
  if (is_ok == (run.code == 0)) return answer;
  return fault("backend-protocol",
               fmt::format(R"(it printed "ok": {} and exited with status {})", is_ok, run.code));
}

}  // namespace

Result<BackendAnswer> ask_backend(const std::string& command, const props::Program& program,
                                  std::chrono::nanoseconds timeout) {
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  std::string folder = error ? "" : absolute(temporary / "lockstep-XXXXXX", error).string();
  if (!error && mkdtemp(folder.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) {
    return fail(ErrorCode::kIoError,
                "cannot make a temporary directory (see TMPDIR): " + error.message());
  }
  const ScopeExit remove([&] { std::filesystem::remove_all(folder, error); });
  const std::string path = folder + "/program.json";
  const std::string text = program_text(program);
  LOCKSTEP_TRY(props::write_file(path, std::as_bytes(std::span(text))));

  const Result<CommandRun> run =
      run_shell_command(command, path, timeout, most_output_for(program));
  LOCKSTEP_TRY(run);
  if (run->end == CommandRun::End::kExited &&
      (run->code == kNotExecutable || run->code == kNotFound)) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("cannot run the backend {}: {}", in_quotes(command),
                            props::json_string(run->err)));
  }
  return answer_of(*run, program, timeout);
}

std::optional<BackendFault> judge_answer(const props::Program& program,
                                         const props::Verdict& expected,
                                         const BackendAnswer& answer) {
  if (const auto* fault = std::get_if<BackendFault>(&answer)) return *fault;
  const auto* refusal = std::get_if<BackendRefusal>(&answer);
  if (expected && refusal == nullptr) {
    props::Complaint wrong = check_result(program, expected, std::get<props::Outcome>(answer));
    if (!wrong) return std::nullopt;
    return BackendFault{"wrong-result", std::move(*wrong)};
  }
  if (!expected && refusal != nullptr && refusal->code == name_of(expected.error().error.code))
    return std::nullopt;
  return BackendFault{
      "wrong-verdict",
      fmt::format("it {}; the interpreter {}",
                  refusal == nullptr ? "ran the program"
                                     : fmt::format("gave {}: {}", props::excerpt(refusal->code),
                                                   props::excerpt(refusal->message)),
                  expected ? "runs the program" : "gave " + to_string(expected.error().error))};
}

}  // namespace lockstep::conformance
