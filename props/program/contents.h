// A tensor's first contents, in memory that the caller has. `bytes` is of the tensor's size.
#pragma once

#include "props/program/program.h"

namespace lockstep::props {

// Writes what initial_bytes() gives.
void write_contents(const Tensor& tensor, std::span<std::byte> bytes);

[[nodiscard]] bool holds_contents(const Tensor& tensor, std::span<const std::byte> bytes);

}  // namespace lockstep::props
