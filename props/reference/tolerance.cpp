#include "props/reference/tolerance.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lockstep::props {
namespace {

constexpr double kAnything = std::numeric_limits<double>::infinity();

struct FloatFormat {
  int digits;
  double least;
  double greatest;
};

FloatFormat format_of(DType dtype) {
  if (dtype == DType::kF16) return {11, 0x1p-24, 65504};
  if (dtype == DType::kBf16) return {8, 0x1p-133, 0x1.FEp127};
  return {24, 0x1p-149, std::numeric_limits<float>::max()};
}

// How far apart two results can be when their inputs are `inherited` apart, their terms add up to
// at most `magnitude`, and each is rounded `roundings` times.
double bound(DType dtype, double inherited, double magnitude, double roundings) {
  if (kind_of(dtype) != NumberKind::kFloat) return kAnything;
  const FloatFormat format = format_of(dtype);
  // The 16-bit floats are rounded to f32 first.
  const double unit = std::exp2(-format.digits) + (dtype == DType::kF32 ? 0 : 0x1p-23);
  const double drift = (std::pow(1 + unit, roundings) - 1) * (magnitude + inherited);
  if (!(magnitude + inherited + drift <= format.greatest)) return kAnything;
  return inherited + 2 * drift + roundings * format.least;
}

// The greatest power of two that divides it.
double grain_of(double size) {
  if (size == 0 || !std::isfinite(size)) return kAnything;
  int exponent = 0;
  const auto digits = static_cast<std::uint64_t>(std::ldexp(std::frexp(size, &exponent), 53));
  return std::ldexp(1.0, exponent - 53 + std::countr_zero(digits));
}

bool is_exact_in_any_order(const OpenSum& sum, DType dtype) {
  const FloatFormat format = format_of(dtype);
  return sum.magnitude <= std::min(std::ldexp(sum.grain, format.digits), format.greatest);
}

const Place& target_of(const Launch& launch) {
  return writes(signature_of(launch.kernel()).accesses[0]) ? launch.args.front()
                                                           : launch.args.back();
}

}  // namespace

double Tolerances::of(const Place& place, std::size_t position) {
  const std::vector<double>& tolerances = memory_[place.buffer].tolerances;
  return tolerances.empty() ? 0 : tolerances[place.view.elements[position]];
}

double Tolerances::size_of(const Place& place, std::size_t position) {
  return std::abs(memory_[place.buffer].value(place.view.elements[position]).to_double());
}

void Tolerances::assign(const Place& place, std::size_t position, double tolerance) {
  Buffer& buffer = memory_[place.buffer];
  if (tolerance == 0 && buffer.tolerances.empty()) return;
  buffer.tolerances.resize(buffer.history.size());
  buffer.tolerances[place.view.elements[position]] = tolerance;
}

double Tolerances::of_sum(const Launch& launch, std::size_t position) {
  const bool adds_scalar = launch.kernel() == Kernel::kAddScalar;
  const double inherited =
      of(launch.args[0], position) + (adds_scalar ? 0 : of(launch.args[1], position));
  if (inherited == 0) return 0;
  const double addend =
      adds_scalar ? std::abs(launch.scalars[0].to_double()) : size_of(launch.args[1], position);
  return bound(launch.args[0].dtype, inherited, size_of(launch.args[0], position) + addend, 2);
}

double Tolerances::of_products(const Launch& launch, std::size_t position) {
  const Place& left = launch.args[0];
  const Place& right = launch.args[1];
  const bool is_matmul = launch.kernel() == Kernel::kMatmul;
  const std::size_t depth = is_matmul ? left.view.shape[1] : 1;
  const std::size_t columns = is_matmul ? right.view.shape[1] : 1;
  bool exact = true;
  double inherited = 0;
  double magnitude = 0;
  for (std::size_t k = 0; k < depth; ++k) {
    const std::size_t at_left = position / columns * depth + k;
    const std::size_t at_right = is_matmul ? k * columns + position % columns : position;
    const double left_off = of(left, at_left);
    const double right_off = of(right, at_right);
    exact = exact && left_off == 0 && right_off == 0;
    inherited +=
        size_of(left, at_left) * right_off + left_off * (size_of(right, at_right) + right_off);
    magnitude += size_of(left, at_left) * size_of(right, at_right);
  }
  return exact ? 0 : bound(left.dtype, inherited, magnitude, static_cast<double>(depth) + 1);
}

void Tolerances::follow_reduction(const Launch& launch, const TaskPath& path) {
  const Place& target = launch.args[0];
  Buffer& buffer = memory_[target.buffer];
  buffer.sums.resize(buffer.history.size());
  for (std::size_t position = 0; position < target.view.elements.size(); ++position) {
    OpenSum& sum = buffer.sums[target.view.elements[position]];
    if (sum.terms == 0) {
      const double first = size_of(target, position);
      sum = {.magnitude = first, .grain = grain_of(first), .inherited = of(target, position)};
    } else if (order_ == nullptr || !order_->orders(reductions_[sum.last_task], path)) {
      sum.unordered = true;
    }
    const double term = size_of(launch.args[1], position);
    ++sum.terms;
    sum.last_task = static_cast<std::uint32_t>(reductions_.size());
    sum.magnitude += term;
    sum.grain = std::min(sum.grain, grain_of(term));
    sum.inherited += of(launch.args[1], position);
    if (sum.inherited > 0 || (sum.unordered && !is_exact_in_any_order(sum, target.dtype))) {
      assign(target, position, bound(target.dtype, sum.inherited, sum.magnitude, sum.terms));
    }
  }
  reductions_.push_back(path);
}

void Tolerances::follow(const Launch& launch, const TaskPath& path) {
  const Kernel kernel = launch.kernel();
  const Place& target = target_of(launch);
  const bool sums_floats =
      kernel == Kernel::kReduceAdd && kind_of(target.dtype) == NumberKind::kFloat;
  if (reductions_.empty() && !sums_floats) return;
  for (const Place& arg : launch.args.subspan(sums_floats ? 1 : 0)) {
    std::vector<OpenSum>& sums = memory_[arg.buffer].sums;
    if (sums.empty()) continue;
    for (const Element element : arg.view.elements) sums[element].terms = 0;
  }
  if (sums_floats) return follow_reduction(launch, path);
  const auto is_exact = [&](const Place& arg) { return memory_[arg.buffer].tolerances.empty(); };
  if (kernel == Kernel::kAwait || std::ranges::all_of(launch.args, is_exact)) return;
  if (kernel == Kernel::kStamp) {
    return for_each_stamp(launch, [&](std::uint64_t at, std::int64_t) { assign(target, at, 0); });
  }

  std::vector<double> results(target.view.elements.size());
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (kernel == Kernel::kMul || kernel == Kernel::kMatmul) {
      results[at] = of_products(launch, at);
    } else if (!takes_any_dtype(kernel)) {
      results[at] = of_sum(launch, at);
    } else if (kernel != Kernel::kFill) {
      results[at] = of(launch.args[0], kernel == Kernel::kRoll ? (at + 1) % results.size() : at);
    }
  }
  for (std::size_t at = 0; at < results.size(); ++at) assign(target, at, results[at]);
}

void Tolerances::give_up_on(const Launch& launch) {
  if (launch.kernel() == Kernel::kAwait) return;
  const Place& target = target_of(launch);
  std::vector<OpenSum>& sums = memory_[target.buffer].sums;
  for (std::size_t at = 0; at < target.view.elements.size(); ++at) {
    assign(target, at, kAnything);
    if (!sums.empty()) sums[target.view.elements[at]].terms = 0;
  }
}

}  // namespace lockstep::props
