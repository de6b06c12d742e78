#include "runtime/tensor/dtype.h"

#include <Eigen/Core>

namespace lockstep {

using Eigen::numext::bit_cast;

Half Half::from(float value) { return {bit_cast<std::uint16_t>(Eigen::half(value))}; }
float Half::to_float() const { return static_cast<float>(bit_cast<Eigen::half>(bits)); }

BFloat16 BFloat16::from(float value) { return {bit_cast<std::uint16_t>(Eigen::bfloat16(value))}; }

}  // namespace lockstep
