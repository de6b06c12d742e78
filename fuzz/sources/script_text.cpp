#include "fuzz/sources/script_text.h"

#include <fmt/core.h>

#include <span>

namespace lockstep::fuzz::sources {
namespace {

template <class Enum>
const char* word_for(Enum value, std::initializer_list<const char*> words) {
  return words.begin()[std::to_underlying(value)];
}

std::string text_of(const Sizes& sizes) {
  std::string text;
  for (const std::uint32_t size : sizes) text += fmt::format("{}{}", text.empty() ? "" : ",", size);
  return "[" + text + "]";
}

std::string text_of(const ScriptView& view) {
  std::string text = fmt::format("t{}", view.buffer);
  if (const std::optional<Recast>& recast = view.recast) {
    text +=
        fmt::format("(byte {} as {}{} from {} by {})", recast->base_byte, name_of(recast->dtype),
                    text_of(recast->shape), recast->start, text_of(recast->strides));
  }
  for (const ViewChange& change : view.changes) {
    text += word_for(change.kind, {".slice", ".view", ".transpose", ".permute", ".reshape"}) +
            text_of(change.numbers);
  }
  return view.manual_dep ? text + " manual" : text;
}

std::string text_of(const ScriptElement& element) {
  return text_of(element.view) + " at " + text_of(element.index);
}

std::string text_of(const ScriptArgument& argument) {
  const std::optional<Fresh>& fresh = argument.fresh;
  return fmt::format("{} {} ({})", word_for(argument.tag, {"input", "output", "inout", "no_dep"}),
                     fresh ? fmt::format("new {}{}{}", name_of(fresh->dtype), text_of(fresh->shape),
                                         fresh->initial_bits ? " filled" : "")
                           : text_of(argument.view),
                     word_for(argument.use, {"unused", "read", "written", "updated"}));
}

void append_steps(std::string& text, std::span<const ScriptStep> steps, std::size_t indent) {
  using enum ScriptStep::Kind;
  for (const ScriptStep& step : steps) {
    text += "\n" + std::string(indent, ' ');
    if (step.is_manual) text += "manual ";
    text += word_for(step.kind, {"task", "dummy", "allocation", "scope", "call", "get", "set",
                                 "poll", "mistake"});
    if (step.kind == kKernels) {
      text += fmt::format(" {} in {} blocks on lanes {}",
                          word_for(step.job, {"hash", "copy", "raise", "await", "meet", "throw",
                                              "throw", "await too much", "await no counter"}),
                          step.blocks, text_of(lanes_of(step)));
    }
    if (step.kind == kCall) text += fmt::format(" {} times", step.repeats);
    if (step.kind == kGet || step.kind == kSet) text += " " + text_of(step.element);
    if (step.addressed || step.through_pointer) text += " by address";
    if (step.only_at_first) text += " only at first";
    for (const ScriptArgument& argument : step.arguments) text += "; " + text_of(argument);
    if (const std::optional<ScriptPredicate>& predicate = step.predicate) {
      text += fmt::format("; if {} {} {}", text_of(predicate->element),
                          word_for(predicate->test, {"==", "!=", ">", "<", ">=", "<="}),
                          predicate->target);
    }
    append_steps(text, step.body, indent + 2);
  }
}

}  // namespace

std::string script_text(const Script& script) {
  std::string text;
  for (std::size_t index = 0; index < script.tensors.size(); ++index) {
    const ScriptTensor& tensor = script.tensors[index];
    text += fmt::format("\n  t{}: {} {}{}", index, name_of(tensor.direction), name_of(tensor.dtype),
                        text_of(tensor.shape));
  }
  append_steps(text, script.steps, 2);
  return text;
}

}  // namespace lockstep::fuzz::sources
