// Each output is summed in rising k, whatever the tiling, so its bits are the same on every host.
// A BLAS picks its order from the host's caches and vector width.
#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/base/sanitizers.h"
#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"

// The loader picks a clone before TSan has started, which crashes.
#if defined(__x86_64__) && !LOCKSTEP_TSAN
#define LOCKSTEP_FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define LOCKSTEP_FOR_EACH_VECTOR_WIDTH
#endif

namespace lockstep::builtin {
namespace {

constexpr std::size_t kTileRows = 64;
constexpr std::size_t kTileColumns = 64;
constexpr std::size_t kPanelDepth = 64;
// The sums that are kept in registers at a time.
constexpr std::size_t kBlockRows = 4;
constexpr std::size_t kBlockColumns = 32;

// One tile of the product, and dense, widened copies of the next stretch of its operands.
template <class W>
struct Tile {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  alignas(kCacheLine) std::array<std::array<W, kTileColumns>, kTileRows> sums;
  alignas(kCacheLine) std::array<std::array<W, kPanelDepth>, kTileRows> left;
  alignas(kCacheLine) std::array<std::array<W, kTileColumns>, kPanelDepth> right;

  [[gnu::always_inline]] void add_panel() {
    const std::size_t block_rows = rows - rows % kBlockRows;
    const std::size_t block_columns = columns - columns % kBlockColumns;
    for (std::size_t row = 0; row < block_rows; row += kBlockRows) {
      for (std::size_t column = 0; column < block_columns; column += kBlockColumns)
        add_block(row, column);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t first = row < block_rows ? block_columns : 0;
      for (std::size_t k = 0; k < depth && first < columns; ++k) {
        for (std::size_t j = first; j < columns; ++j) sums[row][j] += left[row][k] * right[k][j];
      }
    }
  }

  [[gnu::always_inline]] void add_block(std::size_t row, std::size_t column) {
    using Lanes [[gnu::vector_size(kBlockColumns * sizeof(W))]] = W;
    Lanes block[kBlockRows];
    for (std::size_t i = 0; i < kBlockRows; ++i)
      std::memcpy(&block[i], &sums[row + i][column], sizeof(Lanes));
    for (std::size_t k = 0; k < depth; ++k) {
      Lanes factors;
      std::memcpy(&factors, &right[k][column], sizeof(Lanes));
      for (std::size_t i = 0; i < kBlockRows; ++i) block[i] += left[row + i][k] * factors;
    }
    for (std::size_t i = 0; i < kBlockRows; ++i)
      std::memcpy(&sums[row + i][column], &block[i], sizeof(Lanes));
  }
};

template <class W>
void add_panel(Tile<W>& tile) {
  tile.add_panel();
}

LOCKSTEP_FOR_EACH_VECTOR_WIDTH void add_float_panel(Tile<float>& tile) { tile.add_panel(); }
void add_panel(Tile<float>& tile) { add_float_panel(tile); }

template <class T, class Rows>
void gather(const View<const T>& from, std::size_t first_row, std::size_t rows,
            std::size_t first_column, std::size_t columns, Rows& to) {
  const std::size_t stride = from.stride(1);
  for (std::size_t i = 0; i < rows; ++i) {
    const T* row = &from(first_row + i, first_column);
    for (std::size_t j = 0; j < columns; ++j) to[i][j] = widen(row[j * stride]);
  }
}

template <class T>
void multiply(const View<const T>& left, const View<const T>& right, const View<T>& result,
              Share rows) {
  Tile<Wide<T>> tile;
  for (std::size_t row = rows.begin; row < rows.end; row += kTileRows) {
    tile.rows = std::min(kTileRows, rows.end - row);
    for (std::size_t column = 0; column < result.size(1); column += kTileColumns) {
      tile.columns = std::min(kTileColumns, result.size(1) - column);
      for (std::size_t i = 0; i < tile.rows; ++i)
        std::fill_n(tile.sums[i].begin(), tile.columns, 0);
      for (std::size_t k = 0; k < left.size(1); k += kPanelDepth) {
        tile.depth = std::min(kPanelDepth, left.size(1) - k);
        gather(left, row, tile.rows, k, tile.depth, tile.left);
        gather(right, k, tile.depth, column, tile.columns, tile.right);
        add_panel(tile);
      }
      for (std::size_t i = 0; i < tile.rows; ++i) {
        for (std::size_t j = 0; j < tile.columns; ++j)
          result(row + i, column + j) = narrow<T>(tile.sums[i][j]);
      }
    }
  }
}

}  // namespace

void matmul(const KernelContext& context) {
  const LayoutRecord& product = context.call().view(2);
  if (product.elements == 0) return;
  with_number_type(product.layout.dtype, [&]<class T>(T) {
    multiply(view_as<const T>(context, 0, Access::kRead),
             view_as<const T>(context, 1, Access::kRead), view_as<T>(context, 2, Access::kWrite),
             share_of(context, product.layout.sizes[0]));
  });
}

}  // namespace lockstep::builtin
