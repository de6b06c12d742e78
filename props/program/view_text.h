// Views as program files spell them: `x[1:, ::2].T.permute(1, 0).reshape(4, 6)`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::props {

struct ParsedView {
  std::string_view name;  // Points into the text. It may hold dots and inner spaces.
  std::vector<ViewOp> ops;
};

// Checks the syntax only. Fails with kInvalidProgram.
[[nodiscard]] Result<ParsedView> parse_view(std::string_view text);

// Whether a view of a tensor with this name would be read back as one.
[[nodiscard]] bool is_tensor_name(std::string_view name);

[[nodiscard]] std::string view_text(std::string_view name, std::span<const ViewOp> ops);
[[nodiscard]] std::string view_text(const Body& body, const View& view);

// For example "[4, 6]".
[[nodiscard]] std::string shape_text(const Shape& shape);

}  // namespace lockstep::props
