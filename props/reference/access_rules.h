// What tasks and the orchestration may do to the elements of a live buffer, given their history.
#pragma once

#include "props/reference/memory.h"

namespace lockstep::props {

[[nodiscard]] bool is_initialised(std::span<const History> histories, const Selection& view);
// Fails with kUninitializedRead.
[[nodiscard]] Status check_initialised(const Buffer& buffer, const Selection& view);

// Fails with kWriteToInput.
[[nodiscard]] Status check_writable(const Buffer& buffer);

// Records that a task has declared this access.
void declare_access(std::span<History> histories, const Selection& view, Access access,
                    bool initialises);

// The orchestration's read and write of one element. A failure changes nothing. One that `waits`
// for earlier tasks may touch what they touch.
[[nodiscard]] Result<Scalar> get_element(const Buffer& buffer, const Selection& view, bool waits);
[[nodiscard]] Status set_element(Buffer& buffer, const Selection& view, Scalar value, bool waits);

}  // namespace lockstep::props
