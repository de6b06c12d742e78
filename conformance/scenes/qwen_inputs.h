#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "conformance/scenes/qwen/size.h"

namespace lockstep::conformance::qwen {

// A size, how to fill its tensors, and how close the results must be.
struct Setting {
  Size size;
  // Of the first sequence, with the new token. Each later one is shorter by the step.
  std::uint32_t length;
  std::uint32_t length_step;
  // Deviations: of Wq, Wk, Wv, Wgate and Wup; of Wo; of Wdown; and of the two pools.
  float weights;
  float wo;
  float wdown;
  float keys;
  float values;
  double out_tolerance;
  double pool_tolerance;
};

inline constexpr Setting kFull{.size = kFullSize,
                               .length = 3500,
                               .length_step = 0,
                               .weights = 0.02F,
                               .wo = 0.0006F,
                               .wdown = 0.0004F,
                               .keys = 0.01F,
                               .values = 0.02F,
                               .out_tolerance = 5e-3,
                               .pool_tolerance = 1e-2};

// Its products are as large as at full size. Its cached tokens differ far more from one another,
// so that it matters which ones a head attends to.
inline constexpr Setting kNarrow{
    .size = {.layers = 3, .batch = 4, .tile = 32, .page_tokens = 8, .max_length = 40},
    .length = 29,
    .length_step = 4,
    .weights = 0.113F,
    .wo = 0.01F,
    .wdown = 0.0023F,
    .keys = 1,
    .values = 1,
    .out_tolerance = 5e-3,
    // One rounding that goes the other way can move a key by 1e-2, since a head is only 4 wide.
    .pool_tolerance = 2e-2};

using Contents = std::variant<std::vector<BFloat16>, std::vector<float>, std::vector<std::int32_t>>;
// By the names of arguments_of().
using Inputs = std::map<std::string, Contents>;

// Each layer has values of its own, so that a call bound to another's tensors is noticed.
[[nodiscard]] Inputs make_inputs(const Setting& setting);

}  // namespace lockstep::conformance::qwen
