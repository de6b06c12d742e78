// Each output is summed in rising k, whatever the tiling, so its bits are the same on every host.
// A BLAS picks its order from the host's caches and vector width.
#include <algorithm>
#include <array>

#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"

namespace lockstep::builtin {
namespace {

constexpr std::size_t kTileRows = 64;
constexpr std::size_t kTileColumns = 32;
constexpr std::size_t kPanelDepth = 128;

template <class T>
struct Product {
  using TileRow = std::array<Wide<T>, kTileColumns>;

  View<const T> left;
  View<const T> right;
  View<T> result;

  // `width` is a compile-time constant for full tiles, which keeps the sums in registers.
  template <class Width>
  void compute_tile(std::size_t first_row, std::size_t rows, std::size_t first_column,
                    Width width) const {
    std::array<TileRow, kTileRows> sums;
    std::array<TileRow, kPanelDepth> panel;
    std::fill_n(sums.begin(), rows, TileRow{});
    for (std::size_t first_k = 0; first_k < left.size(1); first_k += kPanelDepth) {
      const std::size_t depth = std::min(kPanelDepth, left.size(1) - first_k);
      for (std::size_t k = 0; k < depth; ++k) {
        for (std::size_t j = 0; j < width; ++j) {
          panel[k][j] = widen(right(first_k + k, first_column + j));
        }
      }
      for (std::size_t i = 0; i < rows; ++i) {
        TileRow row = sums[i];
        for (std::size_t k = 0; k < depth; ++k) {
          const Wide<T> factor = widen(left(first_row + i, first_k + k));
          for (std::size_t j = 0; j < width; ++j) row[j] += factor * panel[k][j];
        }
        sums[i] = row;
      }
    }
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < width; ++j) {
        result(first_row + i, first_column + j) = narrow<T>(sums[i][j]);
      }
    }
  }

  void compute(Share rows) const {
    const std::size_t columns = result.size(1);
    for (std::size_t row = rows.begin; row < rows.end; row += kTileRows) {
      const std::size_t height = std::min(kTileRows, rows.end - row);
      std::size_t column = 0;
      for (; column + kTileColumns <= columns; column += kTileColumns) {
        compute_tile(row, height, column, std::integral_constant<std::size_t, kTileColumns>{});
      }
      if (column < columns) compute_tile(row, height, column, columns - column);
    }
  }
};

}  // namespace

void matmul(const KernelContext& context) {
  const KernelCall& call = context.call();
  if (call.view(2).elements == 0) return;
  with_number_type(call.view(2).layout.dtype, [&]<class T>(T) {
    const Product<T> product{view_as<const T>(context, 0, Access::kRead),
                             view_as<const T>(context, 1, Access::kRead),
                             view_as<T>(context, 2, Access::kWrite)};
    product.compute(share_of(context, product.result.size(0)));
  });
}

}  // namespace lockstep::builtin
