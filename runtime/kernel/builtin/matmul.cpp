// Each output is summed in rising k, with no fused multiply-add, whatever the tiling. So its bits
// are the same on every host. A BLAS picks its order from the host's caches and vector width.
#include <algorithm>
#include <array>
#include <memory>

#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"
#include "runtime/kernel/builtin/vectors.h"

namespace lockstep::builtin {
namespace {

// A tile of the product is summed a panel of k at a time. A strip of the right panel stays in the
// first-level cache while the left panel, from the second, passes by it.
constexpr std::size_t kTileRows = 516;
constexpr std::size_t kTileColumns = 512;
constexpr std::size_t kPanelDepth = 128;

// Cache-aligned and uninitialised. A small product allocates nothing.
template <class W>
class Scratch {
 public:
  explicit Scratch(std::size_t count) {
    if (count <= small_.size()) return;
    std::size_t room = count * sizeof(W) + kCacheLine;
    large_ = std::make_unique_for_overwrite<W[]>(room / sizeof(W));
    void* first = large_.get();
    data_ = static_cast<W*>(std::align(kCacheLine, count * sizeof(W), first, room));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] W* data() const { return data_; }

 private:
  alignas(kCacheLine) std::array<W, (std::size_t{64} << 10) / sizeof(W)> small_;
  std::unique_ptr<W[]> large_;
  W* data_ = small_.data();
};

struct Interval {
  std::size_t first;
  std::size_t count;
};

template <class T, std::size_t kBytes>
class Multiplier {
 public:
  [[gnu::always_inline]] static void multiply(const View<const T>& left, const View<const T>& right,
                                              const View<T>& result, Share share) {
    const std::size_t depth = left.size(1);
    const std::size_t most_rows = whole(std::min(kTileRows, share.end - share.begin), kRows);
    const std::size_t most_columns =
        whole(std::min<std::size_t>(kTileColumns, result.size(1)), kColumns);
    const std::size_t most_depth = std::min(kPanelDepth, depth);
    const Scratch<W> scratch(most_rows * most_columns + (most_rows + most_columns) * most_depth);
    W* sums = scratch.data();
    W* right_panel = sums + most_rows * most_columns;
    W* left_panel = right_panel + most_columns * most_depth;

    for (std::size_t row = share.begin; row < share.end; row += kTileRows) {
      const Interval rows{row, std::min(kTileRows, share.end - row)};
      for (std::size_t column = 0; column < result.size(1); column += kTileColumns) {
        const Interval columns{column, std::min(kTileColumns, result.size(1) - column)};
        // Even with no k at all, one pass has to zero the sums.
        for (std::size_t k = 0; k == 0 || k < depth; k += kPanelDepth) {
          const Interval ks{k, std::min(kPanelDepth, depth - k)};
          pack_left(left, rows, ks, left_panel);
          pack_right(right, ks, columns, right_panel);
          W* block = sums;
          for (std::size_t j = 0; j < columns.count; j += kColumns) {
            for (std::size_t i = 0; i < rows.count; i += kRows, block += kRows * kColumns) {
              add_block(left_panel + i * ks.count, right_panel + j * ks.count, ks, block);
            }
          }
        }
        unpack(sums, rows, columns, result);
      }
    }
  }

 private:
  using W = Wide<T>;
  using Lanes = Vector<W, kBytes>;

  // The block of sums that is kept in registers, of which hosts with 64-byte vectors have 32.
  static constexpr std::size_t kRows = kBytes == 16 ? 4 : 6;
  static constexpr std::size_t kVectors = kBytes == 64 ? 4 : 2;
  static constexpr std::size_t kLanesPerVector = kBytes / sizeof(W);
  static constexpr std::size_t kColumns = kVectors * kLanesPerVector;

  static constexpr std::size_t whole(std::size_t count, std::size_t unit) {
    return (count + unit - 1) / unit * unit;
  }

  [[gnu::always_inline]] static void widen_row(const View<const T>& from, std::size_t row,
                                               Interval columns, W* __restrict to) {
    const T* first = from.data() + row * from.stride(0) + columns.first * from.stride(1);
    if (const std::size_t stride = from.stride(1); stride != 1) {
      for (std::size_t j = 0; j < columns.count; ++j) to[j] = widen(first[j * stride]);
    } else {
      for (std::size_t j = 0; j < columns.count; ++j) to[j] = widen(first[j]);
    }
  }

  // Dense rows. Like the strips, they are padded with zeros to whole blocks.
  [[gnu::always_inline]] static void pack_left(const View<const T>& left, Interval rows,
                                               Interval ks, W* panel) {
    for (std::size_t i = 0; i < rows.count; ++i) {
      widen_row(left, rows.first + i, ks, panel + i * ks.count);
    }
    std::fill(panel + rows.count * ks.count, panel + whole(rows.count, kRows) * ks.count, W{});
  }

  // Dense strips, each a block wide.
  [[gnu::always_inline]] static void pack_right(const View<const T>& right, Interval ks,
                                                Interval columns, W* panel) {
    const std::size_t rest = columns.count % kColumns;
    const std::size_t full = columns.count - rest;
    for (std::size_t k = 0; k < ks.count; ++k) {
      W* row = panel + k * kColumns;
      for (std::size_t j = 0; j < full; j += kColumns) {
        widen_row(right, ks.first + k, {columns.first + j, kColumns}, row + j * ks.count);
      }
      if (rest == 0) continue;
      std::fill_n(row + full * ks.count, kColumns, W{});
      widen_row(right, ks.first + k, {columns.first + full, rest}, row + full * ks.count);
    }
  }

  [[gnu::always_inline]] static void add_block(const W* left, const W* right, Interval ks,
                                               W* block) {
    Lanes sums[kRows * kVectors];
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kRows * kVectors; ++at) {
      sums[at] = Lanes{};
      if (ks.first != 0) std::memcpy(&sums[at], block + at * kLanesPerVector, kBytes);
    }
    for (std::size_t k = 0; k < ks.count; ++k) {
#pragma GCC unroll 24
      for (std::size_t at = 0; at < kRows * kVectors; ++at) {
        Lanes factors;
        std::memcpy(&factors, right + k * kColumns + at % kVectors * kLanesPerVector, kBytes);
        sums[at] += left[at / kVectors * ks.count + k] * factors;
      }
    }
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kRows * kVectors; ++at) {
      std::memcpy(block + at * kLanesPerVector, &sums[at], kBytes);
    }
  }

  // The sums lie in strips too.
  [[gnu::always_inline]] static void unpack(const W* sums, Interval rows, Interval columns,
                                            const View<T>& result) {
    const std::size_t stride = result.stride(1);
    for (std::size_t i = 0; i < rows.count; ++i) {
      for (std::size_t j = 0; j < columns.count; j += kColumns) {
        const W* from = sums + j * whole(rows.count, kRows) + i * kColumns;
        T* to = &result(rows.first + i, columns.first + j);
        const std::size_t count = std::min(kColumns, columns.count - j);
        if (stride == 1 && count == kColumns) {
          for (std::size_t at = 0; at < kColumns; ++at) to[at] = narrow<T>(from[at]);
        } else {
          for (std::size_t at = 0; at < count; ++at) to[at * stride] = narrow<T>(from[at]);
        }
      }
    }
  }
};

template <class T>
struct MatmulLoop {
  template <std::size_t kBytes>
  [[gnu::always_inline]] static void run(const KernelContext& context) {
    const View<T> result = view_as<T>(context, 2, Access::kWrite);
    Multiplier<T, kBytes>::multiply(view_as<const T>(context, 0, Access::kRead),
                                    view_as<const T>(context, 1, Access::kRead), result,
                                    share_of(context, result.size(0)));
  }
};

}  // namespace

void matmul_on(VectorWidth width, const KernelContext& context) {
  const LayoutRecord& product = context.call().view(2);
  if (product.elements == 0) return;
  with_number_type(product.layout.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      MatmulLoop<T>::template run<16>(context);
    } else {
      run_on_vectors<MatmulLoop<T>>(width, context);
    }
  });
}

void matmul(const KernelContext& context) {
  // Wide blocks of a narrow product would be mostly padding.
  const bool is_narrow = context.call().view(2).layout.sizes[1] <= 16;
  matmul_on(is_narrow ? VectorWidth::k16 : widest_vectors(), context);
}

}  // namespace lockstep::builtin
