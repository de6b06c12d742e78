#include "props/reference/access_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "props/reference/stretch.h"

namespace lockstep::props {
namespace {

Status check_single(const Selection& view) {
  if (view.elements.size() == 1) return {};
  return fail(ErrorCode::kInvalidProgram, "the view must have exactly one element");
}

}  // namespace

bool is_initialised(std::span<const History> histories, const Selection& view) {
  std::uint8_t all = 1;
  for_each_entry(histories, view, [&](History past) { all &= past.initialised ? 1 : 0; });
  return all != 0;
}

Status check_initialised(const Buffer& buffer, const Selection& view) {
  if (is_initialised(buffer.history, view)) return {};
  const Element element = *std::ranges::find_if(
      view.elements, [&](Element any) { return !buffer.history[any].initialised; });
  return fail(ErrorCode::kUninitializedRead,
              fmt::format("it reads element {}, which nothing wrote", element));
}

Status check_writable(const Buffer& buffer) {
  if (buffer.tensor->direction != Direction::kIn) return {};
  return fail(ErrorCode::kWriteToInput, "it writes to an in tensor");
}

void declare_access(std::span<History> histories, const Selection& view, Access access,
                    bool initialises) {
  const History added{initialises, true, access != Access::kRead};
  for_each_entry(histories, view, [added](History& past) {
    past.initialised |= added.initialised;
    past.task_accesses = true;
    past.task_writes |= added.task_writes;
  });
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
