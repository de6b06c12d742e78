// A view of a program file as C++ for the reference.
#pragma once

#include <span>
#include <string>

#include "props/reference/selection.h"

namespace lockstep::conformance {

struct ViewExpression {
  // Of type ChipTensor.
  std::string text;
  std::uint32_t buffer = 0;
  DType dtype{};
  bool is_input = false;
  props::Selection selection;
  // The reference cannot drop a dimension, so an index leaves one of size 1. This is its rank, and
  // which of its dimensions each of the selection's is.
  std::uint32_t rank = 0;
  std::vector<std::uint32_t> dims;

  [[nodiscard]] static ViewExpression whole(std::string name, std::uint32_t buffer,
                                            const props::Tensor& tensor);
  // For operations that are known to be sound.
  [[nodiscard]] ViewExpression after(std::span<const props::ViewOp> ops) const;
};

// `Dims{{2, 3}}.at`, a pointer that lasts for one call.
[[nodiscard]] std::string dims_expression(std::span<const std::uint32_t> values);

}  // namespace lockstep::conformance
