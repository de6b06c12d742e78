// Other ways to say the same program through the runtime's interface. They reach what no program
// file can name, and change neither the result nor the order of a valid program.
#pragma once

#include <string>
#include <vector>

#include "props/program/program.h"
#include "runtime/kernel/table.h"

namespace lockstep::props {

struct Lowering {
  // The temps of made_by_kernels() are outputs that the runtime allocates.
  bool kernel_outputs = false;
  // Graph calls tag their arguments, and do not leave that to the runtime.
  bool declared_tags = false;
  // Every other kernel task takes as many tensors and scalars as a task may. It needs
  // register_padded_kernels().
  bool padded_tasks = false;

  friend bool operator==(const Lowering&, const Lowering&) = default;
};

// For each TensorIndex of the body, whether it is a temp that its first user can allocate: a kernel
// task of its own scope, which writes all of it. Empty unless the lowering has kernel_outputs.
[[nodiscard]] std::vector<bool> made_by_kernels(const Body& body, const Lowering& lowering);

// For each built-in kernel of the table, adds one under padded_name(). Its further tensors must
// repeat its own in turn, and its further scalars be padding_scalar(position). It checks that they
// do, and then does what the built-in one does. An await sets as many conditions as a block may.
void register_padded_kernels(KernelTable& kernels);
[[nodiscard]] std::string padded_name(std::string_view kernel);

// All 64 bits matter.
constexpr std::uint64_t padding_scalar(std::size_t position) {
  return 0xF123'4567'89AB'CD00 + position;
}

}  // namespace lockstep::props
