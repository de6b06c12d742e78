#include "fuzz/sources/generator.h"

#include <algorithm>

#include "fuzz/sources/views.h"

namespace lockstep::fuzz::sources {
namespace {

using props::Choices;
using Steps = std::vector<ScriptStep>;

// The layer tries only so many values for predicates on memory that starts undefined.
constexpr std::uint32_t kMostPredicates = 8;
constexpr std::uint32_t kMostDepth = 4;

class ScriptWriter {
 public:
  ScriptWriter(Choices& choices, bool is_streamed)
      : choices_(choices),
        is_streamed_(is_streamed),
        usual_dtype_(draw_dtype(choices)),
        may_recast_(choices.percent(60)),
        looseness_(choices.pick(kRates)),
        carelessness_(choices.pick(kRates)),
        steps_left_(choices.between(1, 24)),
        script_{draw_tensors()},
        model_(script_.tensors, is_streamed) {}

  Scripted write() && {
    if (choices_.percent(1)) {
      script_.missing_arguments = 1;
      if (is_streamed_)
        model_.error = {ErrorCode::kInvalidProgram, {"tensors and scalars, and is given"}};
    }
    while (steps_left_ > 0 && !model_.has_ended() && choices_.percent(99))
      add_step(script_.steps, {});
    return {std::move(script_), std::move(model_)};
  }

 private:
  using Kind = ScriptStep::Kind;
  static constexpr std::array<std::uint32_t, 4> kRates{0, 0, 8, 40};

  struct Place {
    std::uint32_t depth = 0;
    std::uint32_t calls = 0;
    bool is_manual = false;
  };

  DType some_dtype() { return choices_.percent(40) ? draw_dtype(choices_) : usual_dtype_; }

  std::vector<ScriptTensor> draw_tensors() {
    std::vector<ScriptTensor> tensors{
        {Direction::kInOut, DType::kU32, {kCounters}, std::vector<std::uint8_t>(4 * kCounters)}};
    for (std::uint32_t left = choices_.between(1, 5); left > 0; --left) {
      ScriptTensor tensor{static_cast<Direction>(2 - choices_.weighted({2, 2, 1})), some_dtype(),
                          draw_shape(choices_)};
      tensor.bytes.resize(props::element_count(tensor.shape) * element_bytes(tensor.dtype));
      // Small integers make predicates go both ways.
      const std::uint8_t mask = choices_.percent(50) ? 0xFF : 3;
      for (std::size_t at = 0; at < tensor.bytes.size(); ++at) {
        const bool is_low = at % element_bytes(tensor.dtype) == 0;
        tensor.bytes[at] =
            mask == 3 && !is_low ? 0 : static_cast<std::uint8_t>(fold(left, at) & mask);
      }
      tensors.push_back(std::move(tensor));
    }
    return tensors;
  }

  ScriptStep new_step(Kind kind) {
    salt_ = fold(salt_, choices_.below(256));
    return {kind, salt_};
  }

  void add(Steps& steps, ScriptStep step) {
    model_.take(step);
    steps.push_back(std::move(step));
  }

  // Any but the counters.
  std::uint32_t some_buffer() { return 1 + choices_.below(model_.buffers.size() - 1); }

  [[nodiscard]] bool is_defined(std::uint32_t buffer, const Footprint& place) const {
    const std::span<const Cell> cells = model_.buffers[buffer].cells;
    for (std::size_t at = 0; at < place.size(); ++at) {
      if (taint_of(cells.subspan(place.byte_of(at), place.width)) != Taint::kClean) return false;
    }
    return true;
  }

  ScriptArgument draw_fresh() {
    Fresh fresh{some_dtype(), draw_shape(choices_), std::nullopt, choices_.percent(looseness_)};
    if (choices_.percent(40)) {
      // Bits above the element's mean nothing. A value passes as a number, so it is no NaN.
      fresh.initial_bits = choices_.percent(50) ? choices_.below(4) : salt_ & 0xBFBF'BFBF'BFBF'BFBF;
      if (fresh.dtype == DType::kBool) *fresh.initial_bits &= 1;
    }
    return {{}, fresh, Tag::kOutput, choices_.percent(25) ? Use::kNothing : Use::kWrite};
  }

  // Its tag is often wider than its use, or the wrong way round.
  ScriptArgument draw_argument() {
    const std::uint32_t index = some_buffer();
    const ModelBuffer& buffer = model_.buffers[index];
    ScriptArgument argument{draw_view(choices_, index, buffer, may_recast_)};
    argument.view.manual_dep = choices_.percent(looseness_ / 2);
    argument.use = static_cast<Use>(3 - choices_.weighted({3, 4, 5, 1}));
    if (buffer.direction == Direction::kIn) argument.use = std::min(argument.use, Use::kRead);
    if (!is_defined(index, footprint_of(argument.view, buffer)) &&
        !choices_.percent(carelessness_)) {
      argument.use = Use::kWrite;
    }
    argument.tag = std::array{Tag::kInput, Tag::kInput, Tag::kOutput,
                              Tag::kInOut}[std::to_underlying(argument.use)];
    if (choices_.percent(looseness_)) argument.tag = static_cast<Tag>(choices_.between(1, 3));
    return argument;
  }

  void draw_arguments(ScriptStep& step) {
    for (std::uint32_t left = choices_.percent(2) ? 32 : choices_.between(1, 4); left > 0; --left) {
      const bool is_fresh =
          step.kind == Kind::kAllocation || (step.kind != Kind::kCall && choices_.percent(20));
      step.arguments.push_back(is_fresh ? draw_fresh() : draw_argument());
    }
    step.waits_for_all = choices_.percent(10);
  }

  void draw_launch(ScriptStep& step) {
    const std::uint32_t lanes =
        choices_.percent(25) ? choices_.between(1, 7) : 1U << choices_.below(2);
    const bool waits = choices_.percent(10);
    for (std::uint32_t lane = 0; lane < step.kernels.size(); ++lane) {
      if ((lanes >> lane & 1) == 0) continue;
      step.kernels[lane] =
          lane == 0 ? (waits ? kWaitingCube : kCube) : (waits ? kWaitingVector : kVector);
    }
    if (choices_.percent(25)) step.blocks = choices_.between(2, 5);
    step.sync_start = choices_.percent(10);
    step.early_resolve = choices_.percent(10);
  }

  // Blocks and lanes share out the elements, so none may write what another uses. Within one, a
  // view is written as a whole or, under a predicate, not at all.
  void prevent_races(ScriptStep& step) {
    const bool is_shared = step.blocks * lanes_of(step).size() > 1;
    for (ScriptArgument& argument : step.arguments) {
      if (argument.fresh || argument.use < Use::kWrite) continue;
      const auto collides = [&](const ScriptArgument& other) {
        return &other != &argument && !other.fresh && other.view.buffer == argument.view.buffer &&
               (is_shared ? other.use != Use::kNothing : other.use >= Use::kWrite);
      };
      if (std::ranges::any_of(step.arguments, collides) ||
          (is_shared && repeats_elements(argument.view))) {
        argument.use = Use::kNothing;
      }
    }
  }

  [[nodiscard]] bool repeats_elements(const ScriptView& view) const {
    Sizes elements = footprint_of(view, model_.buffers[view.buffer]).selection.elements;
    std::ranges::sort(elements);
    return std::ranges::adjacent_find(elements) != elements.end();
  }

  // Mostly one that is defined.
  std::optional<ScriptElement> some_element(bool is_read, bool may_recast) {
    const std::uint32_t index = some_buffer();
    std::optional<ScriptElement> element =
        draw_element(choices_, index, model_.buffers[index], may_recast);
    if (!element || !is_read || choices_.percent(2 * carelessness_)) return element;
    return is_defined(index, footprint_of(*element, model_.buffers[index])) ? element
                                                                            : std::nullopt;
  }

  ScriptStep draw_task(const Place& place) {
    ScriptStep step = new_step(Kind::kKernels);
    if (choices_.percent(20)) step.job = Job::kCopy;
    draw_launch(step);
    draw_arguments(step);
    prevent_races(step);
    step.padding = choices_.percent(20) ? choices_.between(8, 10) : choices_.below(3);
    if (place.calls != 0 && step.padding < 10)
      step.call_scalar = static_cast<CallScalar>(choices_.below(4));
    const ScriptArgument& first = step.arguments[0];
    if (first.use == Use::kRead && choices_.percent(20)) {
      const ModelBuffer& buffer = model_.buffers[first.view.buffer];
      const bool is_allowed = place.calls == 0 || buffer.direction == Direction::kIn;
      if (footprint_of(first.view, buffer).size() != 0 && (is_allowed || choices_.percent(10)))
        step.addressed = 0;
    }
    if (predicates_ < kMostPredicates && choices_.percent(20)) {
      const std::optional<ScriptElement> element = some_element(true, false);
      // The model has no values for the narrowest floats.
      if (element && kind_of(model_.buffers[element->view.buffer].dtype) != NumberKind::kOpaque) {
        ++predicates_;
        step.predicate = {
            *element, static_cast<Test>(choices_.below(6)),
            choices_.percent(25) ? choices_.below(100) : choices_.below(5) - std::int64_t{1}};
      }
    }
    step.only_at_first = place.calls == 1 && choices_.percent(5) &&
                         std::ranges::none_of(step.arguments, [](const ScriptArgument& argument) {
                           return argument.fresh.has_value();
                         });
    return step;
  }

  // A write that no tag declares, or one to an IN tensor that a tag does.
  void add_forbidden_write(Steps& steps) {
    ScriptStep step = new_step(Kind::kKernels);
    step.kernels[1] = kVector;
    const std::uint32_t index = some_buffer();
    const ModelBuffer& buffer = model_.buffers[index];
    const ScriptView view = draw_view(choices_, index, buffer, may_recast_);
    step.is_fence = buffer.direction != Direction::kIn;
    step.arguments = {{view, std::nullopt, step.is_fence ? Tag::kInput : Tag::kInOut, Use::kWrite}};
    // The model must know whether the IN tensor changes.
    if (step.is_fence || !model_.is_gotten_tainted()) add(steps, std::move(step));
  }

  void add_nested(Steps& steps, Kind kind, Place place) {
    ScriptStep step = new_step(kind);
    step.is_manual = place.is_manual = place.is_manual || choices_.percent(looseness_);
    ++place.depth;
    if (kind == Kind::kCall) {
      ++place.calls;
      draw_arguments(step);
      step.repeats = choices_.percent(50) ? choices_.between(2, 3) : 1;
      step.padding = choices_.percent(10) ? choices_.between(62, 63) : choices_.below(3);
      // So that bodies often keep within the boundary.
      for (std::uint32_t index = 1;
           index < std::min<std::size_t>(model_.buffers.size(), 64) && salt_ % 2 == 0; ++index) {
        step.arguments.push_back({{index}, std::nullopt, Tag::kInOut});
      }
    }
    model_.take_while_filling(step, [&] {
      for (std::uint32_t left = choices_.below(6);
           left > 0 && steps_left_ > 0 && !model_.has_ended(); --left) {
        add_step(step.body, place);
      }
    });
    steps.push_back(std::move(step));
  }

  void add_element_access(Steps& steps, Kind kind) {
    const std::optional<ScriptElement> element = some_element(kind == Kind::kGet, may_recast_);
    if (!element) return;
    // Looks at the same element show whether a set took effect, and only from then on.
    const bool is_watched = kind == Kind::kSet && choices_.percent(40);
    const bool is_staged_element = is_staged(model_.buffers[element->view.buffer].direction);
    if (is_watched && is_staged_element) add_access_to(*element, steps, Kind::kGet, 50);
    if (add_access_to(*element, steps, kind, 20) && is_watched)
      add_access_to(*element, steps, Kind::kGet, 50);
  }

  bool add_access_to(const ScriptElement& element, Steps& steps, Kind kind,
                     std::uint32_t percent_by_pointer) {
    ScriptStep step = new_step(kind);
    step.element = element;
    step.through_pointer = kind == Kind::kGet && choices_.percent(percent_by_pointer);
    const Claim conflict = model_.conflict_of(step);
    if (!model_.can_predict(step) || (conflict != Claim::kNo && !choices_.percent(10)))
      return false;
    add(steps, std::move(step));
    return !model_.error;
  }

  ScriptStep on_counter(Job job, std::uint32_t counter, std::uint32_t amount) {
    ScriptStep step = new_step(Kind::kKernels);
    step.job = job;
    step.kernels[1] = job == Job::kMeet ? kWaitingVector : kVector;
    step.arguments = {{{}, std::nullopt, Tag::kNoDep}};
    step.counter = counter;
    step.amount = amount;
    return step;
  }

  // Deferred completion, polling, and blocks that spin on each other.
  void add_handshake(Steps& steps) {
    if (counters_ + 2 > kCounters) return;
    const std::uint32_t counter = std::exchange(counters_, counters_ + 2);
    const std::uint32_t amount = choices_.between(1, 3);
    ScriptStep poll = new_step(Kind::kPoll);
    poll.counter = counter;
    poll.amount = amount;
    ScriptStep raise = on_counter(Job::kRaise, counter, amount);
    // A poll that fails takes a million turns.
    const std::uint32_t polling = is_streamed_ ? 40 : 0;
    switch (choices_.weighted({80, polling, polling, polling / 2, 1})) {
      case 0:
        add(steps, on_counter(Job::kAwait, counter, choices_.percent(10) ? 200 : amount));
        add(steps, std::move(raise));
        return;
      case 1: add(steps, std::move(raise)); break;
      case 2:
        poll.releases = counter + 1;
        add(steps, on_counter(Job::kAwait, counter + 1, 1));
        raise.waits_for_all = true;
        add(steps, std::move(raise));
        break;
      case 3:
        raise = on_counter(Job::kMeet, counter, 0);
        poll.amount = raise.blocks = amount + 1;
        add(steps, std::move(raise));
        break;
      default: break;
    }
    add(steps, std::move(poll));
  }

  void add_odd_task(Steps& steps, bool fails) {
    ScriptStep step = new_step(Kind::kKernels);
    step.kernels[1] = kBare;
    if (fails) {
      step.kernels[1] = kAbsent;
      step.job = static_cast<Job>(std::to_underlying(Job::kThrow) + choices_.below(4));
      draw_launch(step);
    }
    add(steps, std::move(step));
  }

  void add_step(Steps& steps, const Place& place) {
    --steps_left_;
    const std::uint32_t nests = place.depth < kMostDepth ? 1 : 0;
    const std::uint32_t at_top = place.calls == 0 ? 1 : 0;
    ScriptStep step;
    switch (choices_.weighted(
        {90, 8, 12, 14 * nests, 18 * nests, 16, 16, 6 * at_top, 3 * at_top, 2, 1, 4})) {
      case 0: return add(steps, draw_task(place));
      case 1: step = new_step(Kind::kDummy); break;
      case 2: step = new_step(Kind::kAllocation); break;
      case 3: return add_nested(steps, Kind::kScope, place);
      case 4: return add_nested(steps, Kind::kCall, place);
      case 5: return add_element_access(steps, Kind::kGet);
      case 6: return add_element_access(steps, Kind::kSet);
      case 7: return add_handshake(steps);
      case 8: return add_forbidden_write(steps);
      case 9: return add_odd_task(steps, false);
      case 10: return add_odd_task(steps, true);
      default: return add(steps, new_step(Kind::kMistake));
    }
    draw_arguments(step);
    add(steps, std::move(step));
  }

  Choices& choices_;
  bool is_streamed_;
  DType usual_dtype_;
  bool may_recast_;
  // In percent: how often the order is left to the script, and unwritten memory is read.
  std::uint32_t looseness_;
  std::uint32_t carelessness_;
  std::uint32_t steps_left_;
  Script script_;
  ScriptModel model_;
  std::uint64_t salt_ = 0;
  std::uint32_t predicates_ = 0;
  std::uint32_t counters_ = 0;
};

}  // namespace

Scripted generate_script(Choices& choices, bool is_streamed) {
  return ScriptWriter(choices, is_streamed).write();
}

}  // namespace lockstep::fuzz::sources
