#include "fuzz/sources/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/tensor/scalar.h"

namespace lockstep::fuzz::sources {
namespace {

using StepKind = ScriptStep::Kind;

void raise_to(Claim& claim, Claim least) { claim = std::max(claim, least); }

std::uint64_t bits_of(std::span<const Cell> cells) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < cells.size(); ++at)
    bits |= std::uint64_t{cells[at].value} << 8 * at;
  return bits;
}

// Targets are small, so a double holds all that matters of an element.
bool passes(const ScriptPredicate& predicate, std::uint64_t bits, DType dtype) {
  if (dtype == DType::kBool) bits = bits != 0 ? 1 : 0;
  const double value =
      decode_element(std::bit_cast<std::array<std::byte, 8>>(bits).data(), dtype).to_double();
  const auto target = static_cast<double>(predicate.target);
  return std::array{
      value == target, value != target, value > target,
      value < target,  value >= target, value <= target}[std::to_underlying(predicate.test)];
}

// What a byte becomes if unwritten memory decides whether it is overwritten.
Cell either(const Cell& old, const Cell& fresh, Taint whether) {
  if (whether == Taint::kClean) return fresh;
  const bool is_same =
      old.taint == Taint::kClean && fresh.taint == Taint::kClean && old.value == fresh.value;
  return is_same ? old : Cell{.taint = whether};
}

}  // namespace

ScriptModel::ScriptModel(std::span<const ScriptTensor> tensors, bool is_streamed)
    : is_streamed_(is_streamed) {
  for (const ScriptTensor& tensor : tensors) {
    add_buffer(fmt::format("t{}\"", buffers.size()), tensor.direction, tensor.dtype, tensor.shape);
    if (tensor.direction == Direction::kOut) undefined.insert(buffers.back().name);
    for (std::size_t at = 0; is_staged(tensor.direction) && at < tensor.bytes.size(); ++at) {
      buffers.back().cells[at] = {tensor.bytes[at]};
    }
  }
}

void ScriptModel::add_buffer(std::string name, Direction direction, DType dtype,
                             const Sizes& shape) {
  const std::uint64_t elements = props::element_count(shape);
  ModelBuffer buffer{std::move(name), direction, dtype, shape, {}, origins_};
  buffer.written = buffer.used = std::vector(elements, Claim::kNo);
  const auto width = static_cast<std::uint8_t>(element_bytes(dtype));
  for (std::uint64_t element = 0; element < elements; ++element, ++origins_) {
    for (std::uint8_t part = 0; part < width; ++part) {
      buffer.cells.push_back({0, Taint::kPerhaps, origins_, part, width});
    }
  }
  buffers.push_back(std::move(buffer));
}

void ScriptModel::add_temporary(const Fresh& fresh, std::size_t output) {
  add_buffer(calls_.empty() ? fmt::format("task{}.out{} ", tasks_, output) : "node",
             Direction::kTemp, fresh.dtype, fresh.shape);
  if (!fresh.initial_bits) {
    undefined.insert(buffers.back().name);
    return;
  }
  for (Cell& cell : buffers.back().cells) {
    cell = {static_cast<std::uint8_t>(*fresh.initial_bits >> 8 * cell.part)};
  }
}

void ScriptModel::claim(std::uint32_t index, const Footprint& footprint, bool writes,
                        bool is_recast) {
  ModelBuffer& buffer = buffers[index];
  const auto mark = [&](std::size_t element, Claim least) {
    raise_to(buffer.used[element], least);
    if (writes) raise_to(buffer.written[element], least);
  };
  if (!calls_.empty()) {
    buffer.is_used_by_nodes = true;
    buffer.is_written_by_nodes |= writes;
    // A node that writes makes all of its parameter writable.
    for (std::size_t element = 0; element < buffer.used.size(); ++element)
      mark(element, Claim::kPerhaps);
    return;
  }
  const std::uint32_t unit = element_bytes(buffer.dtype);
  for (std::size_t position = 0; position < footprint.size(); ++position) {
    for (std::uint32_t byte = 0; byte < footprint.width; ++byte) {
      mark((footprint.byte_of(position) + byte) / unit, Claim::kYes);
    }
  }
  if (!is_recast || footprint.size() == 0) return;
  const auto [least, most] = std::ranges::minmax(footprint.selection.elements);
  for (std::uint32_t byte = least * footprint.width; byte < most * footprint.width; ++byte) {
    mark((footprint.base_byte + byte) / unit, Claim::kPerhaps);
  }
}

void ScriptModel::claim(const ScriptArgument& argument) {
  const ModelBuffer& buffer = buffers[argument.view.buffer];
  const bool only_reads = argument.tag == Tag::kInput ||
                          (argument.tag == Tag::kNoDep && buffer.direction == Direction::kIn);
  claim(argument.view.buffer, footprint_of(argument.view, buffer), !only_reads,
        argument.view.recast.has_value());
}

void ScriptModel::take(const ScriptStep& step) {
  if (has_ended()) return;
  switch (step.kind) {
    case StepKind::kScope:
    case StepKind::kCall:
      take_while_filling(step, [&] {
        for (const ScriptStep& inner : step.body) take(inner);
      });
      break;
    case StepKind::kGet:
    case StepKind::kSet: access_element(step); break;
    case StepKind::kPoll: poll(step); break;
    case StepKind::kMistake: makes_a_mistake = true; break;
    default: submit(step);
  }
}

void ScriptModel::take_while_filling(const ScriptStep& step, const std::function<void()>& fill) {
  const auto outer = std::ssize(buffers);
  if (step.kind == StepKind::kScope) {
    fill();
    buffers.erase(buffers.begin() + outer, buffers.end());
    return;
  }
  for (std::uint32_t repetition = 0; repetition < step.repeats; ++repetition) {
    calls_.push_back({&step, repetition, buffers.size()});
    if (repetition == 0) fill();
    for (std::size_t at = 0; repetition != 0 && at < step.body.size(); ++at) take(step.body[at]);
    for (std::size_t arg = 0; calls_.size() == 1 && arg < step.arguments.size(); ++arg)
      claim(step.arguments[arg]);
    calls_.pop_back();
    buffers.erase(buffers.begin() + outer, buffers.end());
    if (!calls_.empty()) continue;
    for (ModelBuffer& buffer : buffers)
      buffer.is_used_by_nodes = buffer.is_written_by_nodes = false;
    ++tasks_;
    ++completed;
  }
}

void ScriptModel::note_node(const ScriptStep& step) {
  const Call& outermost = calls_.front();
  raise_to(remarks.undeclared_boundary, Claim::kPerhaps);
  for (const ScriptArgument& argument : step.arguments) {
    const auto shares_its_buffer = [&](const ScriptArgument& parameter) {
      return parameter.view.buffer == argument.view.buffer;
    };
    if (!argument.fresh && argument.view.buffer < outermost.first_local &&
        std::ranges::none_of(outermost.step->arguments, shares_its_buffer)) {
      remarks.undeclared_boundary = Claim::kYes;
    }
  }
  if (outermost.step->repeats == 1) return;
  if (step.only_at_first) remarks.changing_body = Claim::kYes;
  if (calls_.size() > 1) return;
  if (step.call_scalar == CallScalar::kDerived) remarks.frozen_scalar = Claim::kYes;
  // The layer's own scalar takes the place of a call's 64th.
  if (outermost.step->padding == 63) raise_to(remarks.frozen_scalar, Claim::kPerhaps);
}

void ScriptModel::submit(const ScriptStep& step) {
  if (step.only_at_first && calls_.back().repetition != 0) return;
  if (!calls_.empty()) note_node(step);
  std::vector<ScriptView> views;
  const std::size_t first_output = buffers.size();
  for (ScriptArgument argument : step.arguments) {
    if (argument.fresh) {
      argument.view = {static_cast<std::uint32_t>(buffers.size())};
      add_temporary(*argument.fresh, buffers.size() - first_output);
    }
    if (step.kind != StepKind::kAllocation) claim(argument);
    views.push_back(argument.view);
  }
  if (step.kind == StepKind::kKernels) run(step, views);
  if (!calls_.empty()) return;
  ++tasks_;
  if (step.kind != StepKind::kAllocation) ++completed;
}

void ScriptModel::run(const ScriptStep& step, std::span<const ScriptView> views) {
  if (step.addressed) {
    const ModelBuffer& buffer = buffers[views[*step.addressed].buffer];
    const bool is_translated =
        buffer.direction != Direction::kIn || (buffer.is_set && !is_streamed_);
    if (is_translated && (!calls_.empty() || views.size() == 32)) {
      refuse(ErrorCode::kInvalidProgram,
             "is an address in \"" + buffer.name.substr(0, buffer.name.find(' ')));
      return;
    }
  }
  Taint whether = Taint::kClean;
  if (const std::optional<ScriptPredicate>& predicate = step.predicate) {
    const ModelBuffer& buffer = buffers[predicate->element.view.buffer];
    const Footprint place = footprint_of(predicate->element, buffer);
    claim(predicate->element.view.buffer, place, false, false);
    const auto cells = std::span(buffer.cells).subspan(place.byte_of(0), place.width);
    if (taint_of(cells) != Taint::kClean) {
      // Every dtype but bool has values on both sides of a small positive target.
      const bool can_go_both_ways = buffer.is_unwritten(place.selection.elements[0]) &&
                                    buffer.dtype != DType::kBool && predicate->target > 0;
      whether = can_go_both_ways && step.job == Job::kHash ? Taint::kSurely : Taint::kPerhaps;
    } else if (!passes(*predicate, bits_of(cells), buffer.dtype)) {
      return;
    }
  }
  switch (step.job) {
    case Job::kHash:
    case Job::kCopy: compute(step, views, whether); break;
    case Job::kRaise: counter(step.counter) = static_cast<std::uint8_t>(step.amount); break;
    case Job::kMeet: counter(step.counter) = static_cast<std::uint8_t>(step.blocks); break;
    case Job::kAwait:
      // The generator raises the counter next, but never this far.
      if (step.amount > 100) refuse(ErrorCode::kDeadlock, fmt::format("to reach {}", step.amount));
      break;
    case Job::kThrow: refuse(ErrorCode::kKernelFailed, "threw: as the script says"); break;
    case Job::kThrowOther: refuse(ErrorCode::kKernelFailed, "not a std::exception"); break;
    case Job::kAwaitTooMuch: refuse(ErrorCode::kInvalidProgram, "over 64 completion"); break;
    case Job::kAwaitNoCounter: refuse(ErrorCode::kInvalidProgram, "not an aligned 32-bit"); break;
  }
}

void ScriptModel::compute(const ScriptStep& step, std::span<const ScriptView> views,
                          Taint whether) {
  std::vector<Footprint> places;
  std::vector<Cell> read;
  for (std::size_t arg = 0; arg < views.size(); ++arg) {
    const ModelBuffer& buffer = buffers[views[arg].buffer];
    const Footprint& place = places.emplace_back(footprint_of(views[arg], buffer));
    for (std::size_t at = 0; step.arguments[arg].use == Use::kRead && at < place.size(); ++at) {
      std::copy_n(&buffer.cells[place.byte_of(at)], place.width, std::back_inserter(read));
    }
  }
  if (const std::optional<std::uint32_t> arg = step.addressed) {
    read.push_back(buffers[views[*arg].buffer].cells[places[*arg].byte_of(0)]);
  }
  const Taint of_digest = std::max(taint_of(read), taint_of(gotten_));
  const std::vector<std::uint32_t> lanes = lanes_of(step);
  std::vector<std::uint64_t> digests;
  for (std::uint32_t block = 0; block < step.blocks; ++block) {
    for (const std::uint32_t lane : lanes) {
      std::uint64_t digest =
          fold(fold(step.salt, signature(block, step.blocks, lane)), bits_of(gotten_));
      for (std::uint32_t index = 0; index < step.padding; ++index) digest = fold(digest, index + 1);
      if (step.call_scalar != CallScalar::kNone) {
        digest = fold(
            digest, calls_.back().repetition + (step.call_scalar == CallScalar::kDerived ? 1 : 0));
      }
      for (const Cell& cell : read) digest = fold(digest, cell.value);
      digests.push_back(digest);
    }
  }

  for (std::size_t arg = 0; arg < views.size(); ++arg) {
    const Use use = step.arguments[arg].use;
    if (use < Use::kWrite) continue;
    ModelBuffer& buffer = buffers[views[arg].buffer];
    const Footprint& place = places[arg];
    const std::vector<Cell> before = buffer.cells;
    std::vector<Cell> after = before;
    for (std::size_t at = 0; at < place.size(); ++at) {
      const std::span<Cell> cells = std::span(after).subspan(place.byte_of(at), place.width);
      std::uint64_t value = fold(fold(digests[at % digests.size()], arg), at);
      Taint taint = of_digest;
      if (use == Use::kUpdate) {
        for (const Cell& cell : cells) value = fold(value, cell.value);
        taint = std::max(taint, taint_of(cells));
      }
      for (std::size_t byte = 0; byte < place.width; ++byte) {
        const bool copies = step.job == Job::kCopy && !read.empty();
        cells[byte] = copies ? read[(at * place.width + byte) % read.size()]
                             : Cell{static_cast<std::uint8_t>(value >> 8 * byte), taint};
        // Copies of one byte agree by chance as often as it does.
        if (copies) cells[byte].taint = std::min(cells[byte].taint, Taint::kPerhaps);
      }
    }
    for (std::size_t at = 0; at < place.size(); ++at) {
      for (std::size_t byte = place.byte_of(at); byte < place.byte_of(at) + place.width; ++byte) {
        buffer.cells[byte] = either(before[byte], after[byte], whether);
      }
    }
    buffer.has_undeclared_write |= step.arguments[arg].tag == Tag::kInput;
    if (buffer.direction == Direction::kIn &&
        !std::ranges::equal(before, after, {}, &Cell::value, &Cell::value)) {
      refuse(ErrorCode::kWriteToInput, "it changed \"" + buffer.name);
    }
  }
}

Claim ScriptModel::conflict_of(const ScriptStep& step) const {
  const std::uint32_t index = step.element.view.buffer;
  const ModelBuffer& buffer = buffers[index];
  const bool sets = step.kind == StepKind::kSet;
  if (!calls_.empty() && !step.through_pointer &&
      (index >= calls_.front().first_local ||
       (sets ? buffer.is_used_by_nodes : buffer.is_written_by_nodes))) {
    return Claim::kYes;
  }
  Claim claim = Claim::kNo;
  if (is_streamed_ && !step.through_pointer) return claim;
  const Footprint place = footprint_of(step.element, buffer);
  for (std::uint32_t byte = 0; byte < place.width; ++byte) {
    const std::size_t element = (place.byte_of(0) + byte) / element_bytes(buffer.dtype);
    raise_to(claim, sets ? buffer.used[element] : buffer.written[element]);
  }
  return claim;
}

bool ScriptModel::can_predict(const ScriptStep& step) const {
  const ModelBuffer& buffer = buffers[step.element.view.buffer];
  if (buffer.has_undeclared_write) return false;
  if (std::ranges::any_of(calls_, [](const Call& call) { return call.step->repeats > 1; }))
    return false;
  if (!step.through_pointer) return conflict_of(step) != Claim::kPerhaps;
  return buffer.direction != Direction::kTemp && conflict_of(step) == Claim::kNo;
}

void ScriptModel::access_element(const ScriptStep& step) {
  if (conflict_of(step) == Claim::kYes) {
    refuse(ErrorCode::kHostElementAccess, "");
    return;
  }
  ModelBuffer& buffer = buffers[step.element.view.buffer];
  const Footprint place = footprint_of(step.element, buffer);
  const std::span<Cell> cells = std::span(buffer.cells).subspan(place.byte_of(0), place.width);
  if (step.kind == StepKind::kGet) {
    gotten_ = {};
    std::ranges::copy(cells, gotten_.begin());
    return;
  }
  buffer.is_set = true;
  for (std::size_t byte = 0; byte < cells.size(); ++byte) {
    cells[byte] = {static_cast<std::uint8_t>(step.salt >> 8 * byte)};
  }
}

void ScriptModel::poll(const ScriptStep& step) {
  if (step.releases) counter(*step.releases) = 1;
  if (!is_streamed_) {
    refuse(ErrorCode::kHostElementAccess, "polls memory");
  } else if (counter(step.counter) < step.amount) {
    refuse(ErrorCode::kDeadlock, "polls memory");
  }
}

}  // namespace lockstep::fuzz::sources
