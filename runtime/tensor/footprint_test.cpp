#include "runtime/tensor/footprint.h"

#include <algorithm>
#include <set>

#include "runtime/base/random.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using Offsets = std::set<std::int64_t>;

constexpr std::uint64_t kSeeds = 300;

// A sliced, stepped and transposed view of a small dense tensor.
Layout random_layout(Random& random) {
  std::vector<std::uint32_t> sizes(1 + random.below(kMaxRank));
  for (std::uint32_t& size : sizes) size = 1 + random.below(sizes.size() > 3 ? 3 : 7);
  Tensor view({}, {}, Layout::dense(DType::kF32, Shape::from<std::uint32_t>(sizes)).value());
  for (std::uint32_t dim = 0; dim < view.rank(); ++dim) {
    if (random.below(3) == 0) continue;
    const std::uint32_t end = 1 + random.below(view.size(dim));
    view = view.slice(dim, 0, end, 1 + random.below(3));
  }
  return view.transpose(0, random.below(view.rank())).layout();
}

// The same strides, with sizes no larger.
Layout random_box_in(Layout layout, Random& random) {
  for (std::uint32_t dim = 0; dim < layout.rank; ++dim) {
    layout.sizes[dim] = 1 + random.below(layout.sizes[dim]);
  }
  return layout;
}

Offsets list_offsets(const Layout& layout) {
  Offsets offsets{0};
  for (std::uint32_t dim = 0; dim < layout.rank; ++dim) {
    for (const std::int64_t base : Offsets(offsets)) {
      for (std::int64_t i = 0; i < layout.sizes[dim]; ++i) {
        offsets.insert(base + i * layout.strides[dim]);
      }
    }
  }
  return offsets;
}

void expect_members(const Footprint& footprint, const Offsets& offsets) {
  ASSERT_EQ(footprint.last(), *offsets.rbegin());
  for (std::int64_t floor = -1; floor <= footprint.last() + 1; ++floor) {
    const auto next = offsets.lower_bound(floor);
    ASSERT_EQ(footprint.next_member(floor), next == offsets.end() ? Footprint::kNone : *next);
  }
}

TEST(Footprints, HoldExactlyTheirViewsOffsets) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Layout layout = random_layout(random);
    const Footprint footprint(layout);
    const Offsets offsets = list_offsets(layout);
    expect_members(footprint, offsets);

    std::vector<std::int64_t> visited;
    footprint.for_each_run(0, [&](std::int64_t start) {
      for (std::int64_t i = 0; i < footprint.run_length(); ++i) visited.push_back(start + i);
    });
    ASSERT_THAT(visited, testing::ElementsAreArray(offsets));
    ASSERT_EQ(footprint.is_one_run(), std::cmp_equal(offsets.size(), footprint.last() + 1));
    for (const std::int64_t offset : offsets) {
      ASSERT_EQ(footprint.envelope().next_member(offset), offset);
    }
  }
}

TEST(Footprints, SumToEveryPairwiseSum) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Layout left = random_layout(random);
    const Layout right = random_layout(random);
    Offsets sums;
    for (const std::int64_t a : list_offsets(left)) {
      for (const std::int64_t b : list_offsets(right)) sums.insert(a + b);
    }
    expect_members(Footprint::sums(Footprint(left), Footprint(right)), sums);
  }
}

TEST(Footprints, OverlapAndCoverAsTheirElementsDo) {
  int interleaved = 0;
  int strided_covers = 0;
  for (std::uint64_t seed = 0; seed < 2 * kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Layout first = random_layout(random);
    const Layout second = seed % 2 == 0 ? random_layout(random) : random_box_in(first, random);
    const Footprint ours(first);
    const Footprint theirs(second);
    const Offsets our_offsets = list_offsets(first);
    const Offsets their_offsets = list_offsets(second);
    for (std::int64_t distance = -theirs.last() - 1; distance <= ours.last() + 1; ++distance) {
      const std::size_t shared = std::ranges::count_if(their_offsets, [&](std::int64_t offset) {
        return our_offsets.contains(offset + distance);
      });
      ASSERT_EQ(ours.overlaps(theirs, distance), shared > 0) << distance;
      if (shared == 0 && distance > 0 && distance < ours.last()) ++interleaved;
      if (!ours.surely_covers(theirs, distance)) continue;
      ASSERT_EQ(shared, their_offsets.size()) << distance;
      if (!ours.is_one_run() && shared > 1) ++strided_covers;
    }
  }
  EXPECT_GT(interleaved, 100);
  EXPECT_GT(strided_covers, 100);
}

TEST(Footprints, TellColumnsOfTheLargestTensorApart) {
  const Tensor largest({}, {}, Layout::dense(DType::kU8, {65535, 65537}).value());
  const Footprint column(largest.select(1, 0).layout());
  EXPECT_FALSE(column.overlaps(column, 1));
  EXPECT_TRUE(column.overlaps(column, std::int64_t{65534} * 65537));
  EXPECT_FALSE(column.overlaps(column, std::int64_t{65535} * 65537));
}

TEST(FootprintGrids, HoldOnlyDisjointCopies) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const Layout layout = random_layout(random);
    const Footprint footprint(layout);
    const Offsets offsets = list_offsets(layout);
    ASSERT_TRUE(footprint.is_on_grid(0)) << seed;
    Offsets taken;
    for (std::uint32_t start = 0; start < 3 * layout.extent(); ++start) {
      if (!footprint.is_on_grid(start)) continue;
      for (const std::int64_t offset : offsets)
        ASSERT_TRUE(taken.insert(start + offset).second) << seed;
    }
  }
}

TEST(FootprintGrids, HoldEveryTileOfAMatrix) {
  const Tensor matrix({}, {}, Layout::dense(DType::kF32, {6, 9}).value());
  for (std::uint32_t tile = 0; tile < 9; ++tile) {
    const Tensor view = matrix.view({2, 3}, {tile / 3 * 2, tile % 3 * 3});
    EXPECT_TRUE(Footprint(view.layout()).is_on_grid(view.offset())) << tile;
  }
}

}  // namespace
}  // namespace lockstep
