#include "props/reference/access_rules.h"

#include <fmt/core.h>

#include <cstring>

namespace lockstep::props {
namespace {

Status check_single(const Selection& view) {
  if (view.elements.size() == 1) return {};
  return fail(ErrorCode::kInvalidProgram, "the view must have exactly one element");
}

}  // namespace

Status check_initialised(const Buffer& buffer, const Selection& view) {
  for (const Element element : view.elements) {
    if (buffer.history[element].initialised) continue;
    return fail(ErrorCode::kUninitializedRead,
                fmt::format("it reads element {}, which nothing wrote", element));
  }
  return {};
}

Status check_writable(const Buffer& buffer) {
  if (buffer.tensor->direction != Direction::kIn) return {};
  return fail(ErrorCode::kWriteToInput, "it writes to an in tensor");
}

void declare_access(std::span<History> histories, const Selection& view, Access access,
                    bool initialises) {
  const bool changes = access != Access::kRead;
  for (const Element element : view.elements) {
    History& history = histories[element];
    history = {history.initialised || initialises, true, history.task_writes || changes};
  }
}

Result<Scalar> get_element(const Buffer& buffer, const Selection& view, bool waits) {
  LOCKSTEP_TRY(check_single(view));
  LOCKSTEP_TRY(check_initialised(buffer, view));
  if (!waits && buffer.history[view.elements[0]].task_writes) {
    return fail(ErrorCode::kHostElementAccess, "an earlier task writes the element");
  }
  return buffer.value(view.elements[0]);
}

Status set_element(Buffer& buffer, const Selection& view, Scalar value, bool waits) {
  LOCKSTEP_TRY(check_single(view));
  LOCKSTEP_TRY(check_writable(buffer));
  const std::optional<std::uint64_t> bits = encode_element(value, buffer.tensor->dtype);
  if (!bits) return fail(ErrorCode::kInvalidProgram, "the dtype cannot hold the value");
  History& history = buffer.history[view.elements[0]];
  if (!waits && history.task_accesses) {
    return fail(ErrorCode::kHostElementAccess, "an earlier task uses the element");
  }
  const std::size_t width = element_bytes(buffer.tensor->dtype);
  std::memcpy(&buffer.bytes[view.elements[0] * width], &*bits, width);
  history.initialised = true;
  return {};
}

}  // namespace lockstep::props
