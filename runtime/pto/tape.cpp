#include "runtime/pto/tape.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "runtime/base/checksum.h"

namespace lockstep::pto {
namespace {

template <class T>
  requires std::has_unique_object_representations_v<T>
void append(std::vector<std::byte>& bytes, const T& value) {
  const std::span<const std::byte> more = bytes_of(value);
  bytes.insert(bytes.end(), more.begin(), more.end());
}

template <class T>
void append(std::vector<std::byte>& bytes, const std::vector<T>& values) {
  append(bytes, values.size());
  for (const T& value : values) append(bytes, value);
}

bool spans(const Operand& outer, const Operand& inner) {
  if (outer.slot != inner.slot) return false;
  const std::uint64_t extent = inner.layout.extent();
  return extent == 0 || (inner.offset >= outer.offset &&
                         fits_within(inner.offset - outer.offset, extent, outer.layout.extent()));
}

std::uint64_t digest_of_boundary(const Step& call) {
  std::vector<std::byte> bytes;
  append(bytes, call.scalars.size());
  for (Operand operand : call.operands) {
    const auto first = std::ranges::find(call.operands, operand.slot, &Operand::slot);
    operand.offset -= first->offset;
    operand.slot = static_cast<std::uint32_t>(first - call.operands.begin());
    append(bytes, operand);
  }
  return checksum(bytes);
}

}  // namespace

Tape::Tape(Step call, std::uint32_t first_local, std::span<const std::uint64_t> scalars)
    : call_(std::move(call)),
      first_local_(first_local),
      scalars_(scalars.first(call_.scalars.size() - 1)),
      boundary_digest_(digest_of_boundary(call_)) {}

std::uint32_t Tape::forwarded(const std::uint64_t* origin, std::uint64_t bits) const {
  const std::uintptr_t index =
      (std::bit_cast<std::uintptr_t>(origin) - std::bit_cast<std::uintptr_t>(scalars_.data())) /
      sizeof(bits);
  return index < scalars_.size() && call_.scalars[index].bits == bits
             ? static_cast<std::uint32_t>(index)
             : kNoIndex;
}

// The boundary grows to fit the body, so that the call means what its body means.
void Tape::bind_to_boundary(Operand& operand) {
  std::vector<Operand>& boundary = call_.operands;
  const auto holds = [&](const Operand& parameter) { return spans(parameter, operand); };
  auto parameter = std::ranges::find_if(boundary, [&](const Operand& candidate) {
    return holds(candidate) && (writes(candidate.access) || !writes(operand.access));
  });
  if (parameter == boundary.end()) {
    if (!undeclared_) undeclared_ = operand.slot;
    parameter = std::ranges::find_if(boundary, holds);
    if (parameter != boundary.end()) {
      parameter->access = Access::kReadWrite;
    } else {
      parameter = boundary.insert(parameter,
                                  {operand.layout, operand.offset, operand.slot, operand.access});
    }
  }
  operand.offset = operand.layout.elements() == 0 ? 0 : operand.offset - parameter->offset;
  operand.slot = static_cast<std::uint32_t>(parameter - boundary.begin());
  operand.is_parameter = true;
}

void Tape::add(Step step, std::uint64_t constants) {
  for (Operand& operand : step.operands) {
    if (operand.is_new) continue;
    if (operand.slot < first_local_) {
      bind_to_boundary(operand);
    } else {
      operand.slot -= first_local_;
    }
  }
  if (barrier_ && step.form.kind <= Step::Kind::kDummy) step.after.push_back(*barrier_);

  const std::size_t start = identity_.size();
  append(identity_, step.form);
  append(identity_, step.operands);
  append(identity_, step.after);
  if (step.is_task()) {
    digests_.push_back({checksum(std::span(identity_).subspan(start)), constants, step.site});
  }
  append(identity_, step.site);
  append(identity_, step.scalars);
  for (const NewBuffer& buffer : step.buffers) append(identity_, buffer.initial_bits);
  steps_.push_back(std::move(step));
}

void Tape::add_barrier(std::source_location site) {
  Step dummy{.site = site};
  for (std::uint32_t node = barrier_ ? *barrier_ + 1 : 0; node < nodes(); ++node) {
    dummy.after.push_back(node);
  }
  add(std::move(dummy));
  barrier_ = nodes() - 1;
}

bool Tape::conflicts_with(std::uint32_t slot, Access access) const {
  return std::ranges::any_of(steps_, [&](const Step& step) {
    return std::ranges::any_of(step.operands, [&](const Operand& operand) {
      return operand.is_parameter && call_.operands[operand.slot].slot == slot &&
             (writes(access) || writes(operand.access));
    });
  });
}

TaskId Tape::submit(Submitter& to, const Player& top) const {
  TaskArgs args;
  top.add_arguments(call_, args);
  const auto play = [this](GraphBody& body) {
    Player player(body);
    for (const Step& step : steps_) player.play(step);
  };
  return to.submit_graph(GraphIdentity{{}, 0, identity_}, std::cref(play), {args, call_.site}).id();
}

}  // namespace lockstep::pto
