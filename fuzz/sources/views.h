// Draws shapes, and views that lie within their buffers.
#pragma once

#include "fuzz/sources/memory.h"
#include "props/generate/choices.h"

namespace lockstep::fuzz::sources {

[[nodiscard]] DType draw_dtype(props::Choices& choices);
// Of a few dozen elements at most, and seldom of none.
[[nodiscard]] Sizes draw_shape(props::Choices& choices);
[[nodiscard]] ScriptView draw_view(props::Choices& choices, std::uint32_t index,
                                   const ModelBuffer& buffer, bool may_recast);
// Nothing, if the view that is drawn is empty.
[[nodiscard]] std::optional<ScriptElement> draw_element(props::Choices& choices,
                                                        std::uint32_t index,
                                                        const ModelBuffer& buffer, bool may_recast);

}  // namespace lockstep::fuzz::sources
