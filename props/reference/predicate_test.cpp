#include "props/reference/predicate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace lockstep::props {
namespace {

double value_of(DType dtype, int byte) {
  const auto element = static_cast<std::byte>(byte);
  return operand_value(&element, dtype).to_double();
}

TEST(Predicate, DecodesTheSmallDTypes) {
  EXPECT_EQ(value_of(DType::kBool, 2), 1);
  EXPECT_EQ(value_of(DType::kF8E4M3, 0x7E), 448);
  EXPECT_EQ(value_of(DType::kF8E4M3, 0xB8), -1);
  EXPECT_EQ(value_of(DType::kF8E4M3, 0x01), 0x1p-9);
  EXPECT_TRUE(std::isnan(value_of(DType::kF8E4M3, 0xFF)));
  EXPECT_EQ(value_of(DType::kF8E8M0, 0), 0x1p-127);
  EXPECT_TRUE(std::isnan(value_of(DType::kF8E8M0, 255)));
  EXPECT_EQ(value_of(DType::kF4E2M1, 0x1F), -6);
}

TEST(Predicate, ComparesIntegersAndDoublesExactly) {
  using enum Relation;
  EXPECT_TRUE(is_related((std::int64_t{1} << 53) + 1, kGreater, 0x1p53));
  EXPECT_TRUE(is_related(std::numeric_limits<std::int64_t>::max(), kLess, 0x1p63));
  EXPECT_TRUE(is_related(std::numeric_limits<std::int64_t>::min(), kEqual, -0x1p63));
  EXPECT_TRUE(is_related(~std::uint64_t{0}, kLess, 0x1p64));
  EXPECT_TRUE(is_related(~std::uint64_t{0}, kGreater, ~std::uint64_t{1}));
  EXPECT_TRUE(is_related(~std::uint64_t{0}, kGreater, -1));
  EXPECT_TRUE(is_related(0, kEqual, -0.0));
  for (const Relation relation :
       {kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual}) {
    EXPECT_EQ(is_related(std::nan(""), relation, 1), relation == kNotEqual);
  }
}

TEST(Predicate, RoundsTheConstantOnlyToAFloatThatHoldsIt) {
  EXPECT_EQ(constant_value(0.1, DType::kF32), Scalar(double{0.1F}));
  EXPECT_EQ(constant_value(2049, DType::kF16), Scalar(2048.0));
  EXPECT_EQ(constant_value(70000, DType::kF16), Scalar(70000));
  EXPECT_EQ(constant_value(0.5, DType::kI32), Scalar(0.5));
}

}  // namespace
}  // namespace lockstep::props
