#include "fuzz/sources/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/sources/generator.h"
#include "fuzz/sources/script_text.h"
#include "fuzz/support/results.h"
#include "runtime/pto/settlement.h"

namespace lockstep::fuzz {
namespace sources {
namespace {

using Contents = std::vector<std::vector<std::uint8_t>>;

std::string module_path(std::string_view name) {
  return fmt::format("{}/script_{}.so", LOCKSTEP_MODULE_DIR, name);
}

pto::Objects script_objects() {
  const auto kernel = [](KernelNumber id, CoreType core, const char* name) {
    return pto::KernelObject{id, core, name, module_path(name)};
  };
  return {"orchestration",
          module_path("orchestration"),
          "aicpu_orchestration_entry",
          {kernel(kBare, CoreType::kAiv, "bare"), kernel(kCube, CoreType::kAic, "cube"),
           kernel(kVector, CoreType::kAiv, "vector"),
           kernel(kWaitingCube, CoreType::kAic, "waiting_cube"),
           kernel(kWaitingVector, CoreType::kAiv, "waiting_vector")}};
}

RunArgs arguments_of(Contents& contents, const Performance& performance) {
  RunArgs args;
  for (std::size_t index = 0; index < contents.size(); ++index) {
    const ScriptTensor& tensor = performance.script.tensors[index];
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(contents[index]));
    args.add({fmt::format("t{}", index), tensor.direction, tensor.dtype,
              Shape::from(std::span(tensor.shape)),
              is_staged(tensor.direction) ? bytes : std::span<std::byte>(),
              is_returned(tensor.direction) ? bytes : std::span<std::byte>()});
  }
  return args.scalar(std::bit_cast<std::uint64_t>(&performance));
}

// Spoils what is to be loaded, and says how that must be refused.
ExpectedError spoil(props::Choices& choices, pto::Objects& objects, RunArgs& args) {
  const auto invalid = [](const char* phrase) {
    return ExpectedError{ErrorCode::kInvalidProgram, {phrase}};
  };
  pto::KernelObject& kernel = objects.kernels[1];
  switch (choices.below(8)) {
    case 0: objects.orchestration = module_path("missing"); return invalid("cannot load");
    case 1: kernel.path = module_path("missing"); return invalid("cannot load");
    case 2: objects.orchestration = kernel.path; return invalid("does not include this version's");
    case 3: objects.entry = "other"; return invalid("has no extern \"C\" function");
    case 4: kernel.path = objects.orchestration; return invalid("does not define");
    case 5: kernel.id = kBare; return invalid("two kernels have id");
    case 6:
      kernel.name = choices.percent(50) ? "bare" : "vector (MIX)";
      return {ErrorCode::kInvalidArgument, {""}};
    default: break;
  }
  RunTensor tensor{"odd", static_cast<Direction>(choices.below(3)), DType::kF32, Shape(1)};
  if (choices.percent(30)) tensor.shape = {};
  if (choices.percent(30)) tensor.resident = DeviceAddress{};
  args.add(tensor);
  return {ErrorCode::kInvalidArgument, {"must be host memory of the size"}};
}

template <class T>
Complaint compare_refusal(const Result<T>& result, const ExpectedError& expected) {
  const auto is_said = [&](const std::string& phrase) {
    return result.error().message.contains(phrase);
  };
  if (!result && result.error().code == expected.code &&
      std::ranges::any_of(expected.phrases, is_said)) {
    return std::nullopt;
  }
  return fmt::format("expected {} with '{}', and got {}", name_of(expected.code),
                     expected.phrases.empty() ? "" : expected.phrases[0], outcome_text(result));
}

// Whether unwritten memory decides the results. An element that is wholly unwritten is no result.
Taint taint_of_results(const Scripted& scripted) {
  std::vector<Cell> evidence;
  for (std::size_t index = 0; index < scripted.script.tensors.size(); ++index) {
    const ModelBuffer& buffer = scripted.model.buffers[index];
    const std::uint32_t width = element_bytes(buffer.dtype);
    for (std::uint32_t at = 0; is_returned(buffer.direction) && at < buffer.used.size(); ++at) {
      if (buffer.is_unwritten(at)) continue;
      const auto cells = std::span(buffer.cells).subspan(at * width, width);
      // A copy of unwritten memory shows if it is of a whole element, wide enough to be unlike the
      // one that it replaces.
      if (width >= 4 && cells[0].parts == width && cells[0].part == 0 &&
          cells[0].origin == cells.back().origin && taint_of(cells) == Taint::kSurely) {
        return Taint::kSurely;
      }
      // The other bytes of an element may make a NaN of it.
      const bool is_sure = std::ranges::count(cells, Taint::kSurely, &Cell::taint) == width;
      for (const Cell& cell : cells) {
        evidence.push_back({.taint = is_sure ? cell.taint : std::min(cell.taint, Taint::kPerhaps)});
      }
    }
  }
  return taint_of(evidence);
}

Complaint compare_bytes(const Scripted& scripted, const Contents& contents,
                        const pto::Settlement& settled, Taint taint) {
  for (std::size_t index = 0; index < contents.size(); ++index) {
    const ModelBuffer& buffer = scripted.model.buffers[index];
    const std::uint32_t width = element_bytes(buffer.dtype);
    std::uint64_t unwritten = 0;
    for (std::uint32_t at = 0; at < buffer.used.size(); ++at) {
      const auto cells = std::span(buffer.cells).subspan(at * width, width);
      const bool is_kept = buffer.direction == Direction::kIn || buffer.is_unwritten(at);
      unwritten += buffer.is_unwritten(at) ? 1 : 0;
      if (!is_kept && taint_of(cells) != Taint::kClean) continue;
      for (std::uint32_t byte = at * width; byte < (at + 1) * width; ++byte) {
        const std::uint8_t expected =
            is_kept ? scripted.script.tensors[index].bytes[byte] : buffer.cells[byte].value;
        if (contents[index][byte] == expected) continue;
        return fmt::format("byte {} of t{} is {}, and not {}", byte, index, contents[index][byte],
                           expected);
      }
    }
    const auto listed = std::ranges::find(settled.unwritten, index, &pto::Elements::argument);
    const std::uint64_t count = listed != settled.unwritten.end() ? listed->count : 0;
    if (taint == Taint::kClean ? count != unwritten : count < unwritten) {
      return fmt::format("{} elements of t{} are called unwritten, and not {}", count, index,
                         unwritten);
    }
  }
  return std::nullopt;
}

Complaint compare_remarks(GraphRemarks expected, const pto::Observations& observed) {
  using enum pto::Remark::Kind;
  // A body that changes is not compared any further.
  if (expected.changing_body == Claim::kYes) {
    expected.frozen_scalar = std::min(expected.frozen_scalar, Claim::kPerhaps);
  }
  for (const auto& [kind, claim] : {std::pair(kFrozenScalar, expected.frozen_scalar),
                                    std::pair(kChangingBody, expected.changing_body),
                                    std::pair(kUndeclaredBoundary, expected.undeclared_boundary)}) {
    const bool is_made = std::ranges::count(observed.remarks, kind, &pto::Remark::kind) != 0;
    if (claim != (is_made ? Claim::kNo : Claim::kYes)) continue;
    return fmt::format("a remark of kind {} is {}", std::to_underlying(kind),
                       is_made ? "wrong" : "missing");
  }
  return std::nullopt;
}

Complaint judge(const Scripted& scripted, const Performance& performance, const Contents& contents,
                const Result<pto::Settlement>& settled) {
  const ScriptModel& model = scripted.model;
  if (!performance.complaint.empty()) return performance.complaint;
  if (!settled &&
      !std::ranges::equal(contents, scripted.script.tensors, {}, {}, &ScriptTensor::bytes)) {
    return "a failed run changed the caller's tensors";
  }
  if (model.error) return compare_refusal(settled, *model.error);
  if (model.makes_a_mistake) {
    if (performance.mistake) return compare_refusal(settled, *performance.mistake);
    return "it did not get as far as its mistake: " + outcome_text(settled);
  }
  const Taint taint = taint_of_results(scripted);
  if (taint == Taint::kSurely || (taint == Taint::kPerhaps && !settled)) {
    ExpectedError refusal{ErrorCode::kUninitializedRead};
    for (const std::string& name : model.undefined)
      refusal.phrases.push_back("reads elements of \"" + name);
    return compare_refusal(settled, refusal);
  }
  if (!settled) return "expected success, and got " + outcome_text(settled);
  if (settled->report.completed != model.completed) {
    return fmt::format("{} tasks completed, and not {}", settled->report.completed,
                       model.completed);
  }
  const Complaint complaint = compare_bytes(scripted, contents, *settled, taint);
  return complaint ? complaint : compare_remarks(model.remarks, settled->observed);
}

// What another process would learn, had the kernel crashed where it threw.
Complaint check_blame(const pto::Monitor& monitor, const Result<pto::Settlement>& settled) {
  const auto is_busy = [](const pto::Monitor::Slot& slot) {
    return slot.activity != pto::Monitor::Activity::kNone;
  };
  if (monitor.probing || std::ranges::any_of(monitor.slots(), is_busy))
    return "the monitor shows a run that is over";
  const bool threw = !settled && settled.error().code == ErrorCode::kKernelFailed;
  const std::string said = monitor.first_exception();
  if (threw != (monitor.culprit() != nullptr) || threw == said.empty())
    return "the monitor says '" + said + "'";
  const std::string task = said.substr(0, said.find('('));
  if (threw && !settled.error().message.starts_with(task)) return "the monitor blames " + said;
  return std::nullopt;
}

RunOptions draw_run_options(props::Choices& choices) {
  RunOptions options{.seed = choices.below(256)};
  if (choices.percent(10)) options = {.threads = choices.between(1, 3)};
  if (choices.percent(50)) options.runtime = Runtime::kStreaming;
  if (choices.percent(50)) options.poison = choices.below(256);
  return options;
}

Complaint examine(Input input, Tally* tally) {
  props::Choices choices(input);
  const auto count = [tally](const char* what, const auto& result) {
    if (tally != nullptr)
      ++(*tally)[fmt::format("{}: {}", what, result ? "success" : name_of(result.error().code))];
  };
  const std::span<const Arch* const> chips = architectures();
  Worker worker(*choices.pick(chips));
  const RunOptions options = draw_run_options(choices);
  const std::unique_ptr<pto::Monitor> monitor =
      choices.percent(25) ? std::make_unique<pto::Monitor>() : nullptr;
  const bool is_spoilt = choices.percent(2);
  // A second run finds the first one's Definitions, notes and pipes.
  const std::uint32_t runs = choices.percent(15) ? 2 : 1;
  const bool keeps_boundaries = choices.percent(10);
  const bool logs = choices.below(2048) == 2047;

  const Scripted scripted = generate_script(choices, options.runtime == Runtime::kStreaming);
  Performance performance{scripted.script, [&monitor] {
                            if (monitor) monitor->blame_this_thread();
                          }};
  Contents contents;
  for (const ScriptTensor& tensor : scripted.script.tensors) contents.push_back(tensor.bytes);
  RunArgs args = arguments_of(contents, performance);
  pto::Objects objects = script_objects();
  const std::optional<ExpectedError> spoilt =
      is_spoilt ? std::optional(spoil(choices, objects, args)) : std::nullopt;
  const auto loaded = pto::Executable::load(worker, objects, args, monitor.get());
  count("load", loaded);
  if (spoilt) return compare_refusal(loaded, *spoilt);
  if (!loaded) return outcome_text(loaded);
  (*loaded)->keeps_boundaries = keeps_boundaries;
  if (logs) (*loaded)->least_logged = pto::abi::LogLevel::kDebug;

  for (std::uint32_t run = 0; run < runs; ++run) {
    for (std::size_t index = 0; index < contents.size(); ++index) {
      std::ranges::copy(scripted.script.tensors[index].bytes, contents[index].begin());
    }
    const Result<pto::Settlement> settled = pto::run_and_settle(**loaded, options);
    count("run", settled);
    Complaint complaint = judge(scripted, performance, contents, settled);
    if (!complaint && monitor) complaint = check_blame(*monitor, settled);
    if (!complaint) continue;
    return fmt::format("{}\nin run {} on {}, {}, of:{}", *complaint, run, worker.arch().name,
                       options.runtime == Runtime::kStreaming ? "streamed" : "host-built",
                       script_text(scripted.script));
  }
  return std::nullopt;
}

}  // namespace
}  // namespace sources

Complaint examine_sources(Input input, Tally* tally) { return sources::examine(input, tally); }

}  // namespace lockstep::fuzz
