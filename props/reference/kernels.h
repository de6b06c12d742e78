// What each kernel accepts and computes, one element at a time.
#pragma once

#include <span>
#include <string>

#include "props/program/program.h"
#include "props/reference/selection.h"
#include "runtime/base/error.h"

namespace lockstep::props {

struct Operand {
  DType dtype;
  Bytes* buffer;  // The whole tensor; not owned.
  Selection view;
};

// Judges all that does not depend on the arguments' views: kernels, lanes, counts and blocks. Fails
// with kInvalidProgram.
[[nodiscard]] Status check_form(const KernelTask& task);

// For a task of sound form, whether its operands suit the kernel. Fails with kInvalidProgram.
[[nodiscard]] Status check_fit(const KernelTask& task, std::span<const Operand> operands);

// For a task that passed both checks.
void execute(const KernelTask& task, std::span<const Operand> operands);

}  // namespace lockstep::props
