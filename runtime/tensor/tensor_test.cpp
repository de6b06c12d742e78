#include "runtime/tensor/tensor.h"

#include <cmath>
#include <limits>

#include "runtime/base/checksum.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum DType;
using enum ErrorCode;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();

TEST(DTypes, KeepTheirWireCodesNamesAndSizes) {
  std::string table;
  for (std::uint8_t code = 0; code < kDTypeCount; ++code) {
    const DType dtype{code};
    table += std::string(name_of(dtype)) + ":" + std::to_string(element_bytes(dtype)) + " ";
    EXPECT_EQ(dtype_named(name_of(dtype)), dtype);
  }
  EXPECT_EQ(table,
            "f32:4 f16:2 i32:4 i16:2 i8:1 u8:1 bf16:2 i64:8 u64:8 u16:2 u32:4 bool:1 f8e4m3:1 "
            "f8e8m0:1 f4e2m1:1 ");
  EXPECT_EQ(dtype_named("f64"), std::nullopt);
  EXPECT_FALSE(is_known(DType{kDTypeCount}));
  static_assert(dtype_of<const float>() == kF32 && dtype_of<BFloat16>() == kBf16 &&
                dtype_of<std::int8_t>() == kI8 && dtype_of<std::uint64_t>() == kU64 &&
                dtype_of<bool>() == kBool);
}

TEST(DTypes, ShortFloatsRoundTiesToEven) {
  EXPECT_EQ(Half::from(1 + 0x1p-11F).bits, 0x3C00);
  EXPECT_EQ(Half::from(1 + 0x3p-11F).bits, 0x3C02);
  EXPECT_EQ(Half{1}.to_float(), 0x1p-24F);
  EXPECT_EQ(BFloat16::from(1 + 0x1p-8F).bits, 0x3F80);
  EXPECT_EQ(BFloat16::from(1 + 0x3p-8F).bits, 0x3F82);
  EXPECT_EQ(BFloat16{0xC020}.to_float(), -2.5F);
}

TEST(Scalars, BecomeIntegersOnlyWhenExact) {
  EXPECT_EQ(Scalar(-3.0).to_integer<int>(), -3);
  EXPECT_EQ(Scalar(-0x1p63).to_integer<std::int64_t>(), kLowest);
  EXPECT_EQ(Scalar(0x1p63).to_integer<std::uint64_t>(), std::uint64_t{1} << 63);
  EXPECT_EQ(Scalar(0x1p63).to_integer<std::int64_t>(), std::nullopt);
  for (const Scalar unfit : {Scalar(-1), Scalar(0.5), Scalar(0x1p64), Scalar(std::nan(""))}) {
    EXPECT_EQ(unfit.to_integer<std::uint64_t>(), std::nullopt) << to_string(unfit);
  }
  EXPECT_NE(Scalar(1), Scalar(1.0));
  EXPECT_EQ(to_string(Scalar(~std::uint64_t{0})), "18446744073709551615");
}

TEST(Scalars, EncodeUpToEachDTypesLimit) {
  struct Limit {
    DType dtype;
    Scalar last;
    std::uint64_t bits;
    Scalar beyond;
  };
  for (const auto& [dtype, last, bits, beyond] : std::vector<Limit>{
           {kI8, 127, 0x7F, 128},
           {kI8, -128, 0x80, -129},
           {kU8, 255, 0xFF, 256},
           {kU8, 0, 0, -1},
           {kI16, -32768, 0x8000, -32769},
           {kU16, 65535, 0xFFFF, 65536},
           {kI32, -1, 0xFFFF'FFFF, -1.5},
           {kU32, 0xFFFF'FFFF, 0xFFFF'FFFF, 0x1p32},
           {kI64, kHighest, kHighest, std::uint64_t{1} << 63},
           {kU64, ~std::uint64_t{0}, ~std::uint64_t{0}, 0x1p64},
           {kBool, 1, 1, 2},
           {kF8E4M3, 255, 0xFF, 256},
           {kF16, 65504, 0x7BFF, 65520},
           {kBf16, 0x1.FEp127, 0x7F7F, 0x1.FFp127},
           {kF32, 0x1.FFFFFEp127, 0x7F7F'FFFF, 0x1p128},
           {kF16, -HUGE_VAL, 0xFC00, -1e5},
       }) {
    SCOPED_TRACE(std::string(name_of(dtype)) + " " + to_string(last));
    EXPECT_EQ(encode_element(last, dtype), bits);
    EXPECT_EQ(decode_element(bytes_of(bits).data(), dtype).to_double(), last.to_double());
    EXPECT_EQ(encode_element(beyond, dtype), std::nullopt);
  }
}

TEST(Shapes, CountElementsWithoutOverflow) {
  EXPECT_EQ(element_count({65535, 65537}), 0xFFFF'FFFFU);
  EXPECT_EQ(element_count({3, 0, 2}), 0U);
  const std::vector<int> six_ones(6, 1);
  for (const Shape& shape :
       {Shape(), Shape(-1), Shape(std::int64_t{1} << 32), Shape(65536, 65536),
        Shape(0, 65536, 65536), Shape(65536, 65536, 65536, 65536), Shape::from<int>(six_ones)}) {
    EXPECT_EQ(element_count(shape), std::nullopt) << to_string(shape);
  }
}

Tensor dense(const Shape& shape) {
  return {BuildId{1}, BufferId{0}, Layout::dense(kF32, shape).value()};
}

// In row-major order.
std::vector<std::uint64_t> offsets(const Tensor& view) {
  EXPECT_THAT(view.status(), Succeeds());
  std::vector<std::uint64_t> result(view.layout().elements());
  for (std::size_t position = 0; position < result.size(); ++position) {
    result[position] = view.offset() + view.layout().offset_of(position);
  }
  return result;
}

TEST(Views, ReachTheRightElements) {
  const Tensor grid = dense({3, 4});
  EXPECT_THAT(offsets(grid.slice(0, 1, 2)), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(offsets(grid.slice(1, 1, 4, 2)), ElementsAre(1, 3, 5, 7, 9, 11));
  EXPECT_THAT(offsets(grid.view({2, 2}, {1, 2})), ElementsAre(6, 7, 10, 11));
  EXPECT_THAT(offsets(grid.select(1, 2)), ElementsAre(2, 6, 10));
  EXPECT_THAT(offsets(grid.transpose().slice(0, 2, 4)), ElementsAre(2, 6, 10, 3, 7, 11));
  EXPECT_THAT(offsets(grid.slice(0, 1, 3).reshape({4, 2}).select(1, 1)), ElementsAre(5, 7, 9, 11));
  EXPECT_THAT(offsets(dense({2, 2, 2}).permute({2, 0, 1})), ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
  EXPECT_THAT(offsets(dense({20}).slice(0, 1, 20, 3).slice(0, 1, 7, 2)), ElementsAre(4, 10, 16));
  EXPECT_THAT(offsets(grid.slice(1, 4, 4)), IsEmpty());
}

TEST(Views, SelectDropsADimensionButNeverTheLast) {
  EXPECT_EQ(dense({2, 3, 4, 5, 6}).select(2, 0).shape(), Shape(2, 3, 5, 6));
  EXPECT_EQ(dense({4}).select(0, 3).shape(), Shape(1));
}

TEST(Views, DoNotWrapAtTheLargestSizesAndSteps) {
  const Tensor largest = dense({65535, 65537});
  EXPECT_THAT(offsets(largest.view({1, 1}, {65534, 65536})), ElementsAre(0xFFFF'FFFE));
  EXPECT_THAT(offsets(largest.slice(0, 0, 65535, 65534).select(1, 65536)),
              ElementsAre(65536, 0xFFFF'FFFE));
  EXPECT_EQ(largest.layout().extent(), 0xFFFF'FFFFU);
  for (const std::int64_t step : {std::int64_t{1} << 32, kHighest}) {
    EXPECT_THAT(offsets(dense({8}).slice(0, 3, 8, step)), ElementsAre(3));
  }
}

TEST(Views, OutOfBoundsNameTheRangeAndTheRemedy) {
  const Tensor grid = dense({3, 4});
  EXPECT_THAT(grid.slice(1, 2, 5).status(),
              Fails(kViewOutOfBounds,
                    "slice 2:5 does not fit dimension 1 of shape [3, 4]; keep it within 0:4, or "
                    "enlarge the tensor"));
  for (const auto& [view, phrase] : std::vector<std::pair<Tensor, const char*>>{
           {grid.slice(0, -1, 2), "slice -1:2"},
           {grid.slice(0, 2, 1), "slice 2:1"},
           {grid.slice(0, 0, (std::int64_t{1} << 32) + 1), "slice 0:4294967297"},
           {grid.slice(0, kLowest, kHighest), "dimension 0"},
           {grid.view({2, 1}, {0xFFFF'FFFF, 0}), "slice 4294967295:4294967297"},
           {grid.select(0, 3), "index 3"},
           {grid.select(0, -1), "index -1"},
           {grid.select(1, kHighest), "dimension 1"},
       }) {
    EXPECT_THAT(view.status(), Fails(kViewOutOfBounds, phrase));
  }
}

TEST(Views, MalformedOnesSayWhy) {
  const Tensor grid = dense({3, 4});
  for (const auto& [view, phrase] : std::vector<std::pair<Tensor, const char*>>{
           {grid.slice(2, 0, 1), "shape [3, 4] has no dimension 2"},
           {grid.select(0xFFFF'FFFF, 0), "no dimension 4294967295"},
           {grid.transpose(7, 0), "no dimension 7"},
           {grid.slice(0, 0, 1, 0), "a step must be positive, not 0"},
           {grid.view({1}, {0, 0}), "needs 2 sizes and offsets"},
           {grid.permute({0, 0}), "each dimension of [3, 4] once"},
           {grid.permute({0, 2}), "each dimension of [3, 4] once"},
           {grid.permute({0}), "each dimension of [3, 4] once"},
           {grid.transpose().reshape({12}), "copy it to a temporary first"},
           {grid.reshape({13}), "12 elements"},
           // The product is 12 modulo 2^32.
           {grid.reshape({4, (1 << 30) + 3}), "12 elements"},
       }) {
    EXPECT_THAT(view.status(), Fails(kInvalidProgram, phrase));
  }
}

TEST(Views, KeepTheirFirstFault) {
  const Tensor bad = dense({3, 4}).select(0, 9);
  const Tensor later =
      bad.slice(5, 0, 1).view({1}, {0}).select(5, 0).transpose(5, 6).permute({0}).reshape({1});
  EXPECT_THAT(later.status(), Fails(kViewOutOfBounds, "index 9"));
}

}  // namespace
}  // namespace lockstep
