#include "runtime/infer/dependencies.h"

#include <map>

#include "runtime/base/random.h"
#include "runtime/infer/radix_forest.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

TEST(RadixTrees, AgreeWithAnOrderedMap) {
  // One forest for all, so that the trees share an arena.
  RadixForest forest;
  Random random(1);
  for (const std::uint32_t highest : {0U, 63U, 64U, 4095U, 4096U, 1U << 30, 0xFFFF'FFFFU}) {
    SCOPED_TRACE(highest);
    const RadixForest::Tree tree = forest.add_tree(highest);
    std::map<std::uint32_t, std::uint32_t> model;
    const auto random_key = [&] {
      const std::uint32_t distance =
          std::min(highest, static_cast<std::uint32_t>(random.next()) >> random.below(32));
      return random.below(2) == 0 ? distance : highest - distance;
    };
    for (std::uint32_t value = 1; value <= 2000; ++value) {
      if (random.below(2) == 0) {
        const std::uint32_t key = random_key();
        ASSERT_EQ(std::exchange(forest.slot(tree, key), value), std::exchange(model[key], value));
      }
      const std::uint32_t floor = random_key();
      const RadixForest::Entry found = forest.lower_bound(tree, floor);
      const auto wanted = model.lower_bound(floor);
      ASSERT_EQ(found.value == nullptr, wanted == model.end());
      if (found.value == nullptr) continue;
      ASSERT_EQ(found.key, wanted->first);
      ASSERT_EQ(*found.value, wanted->second);
      if (random.below(3) != 0) continue;
      *found.value = 0;
      model.erase(wanted);
    }
  }
}

// Programs over one INOUT tensor, with one view per task.
class Inference : public BuildTest {
 protected:
  using Edges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

  void build(const Shape& shape, const std::function<void(const Tensor&)>& body) {
    const auto built = builder_.build(RunArgs().add(declared("x", Direction::kInOut, shape)),
                                      [&](Orchestration& graph) {
                                        graph_ = &graph;
                                        body(graph.tensor("x"));
                                      });
    ASSERT_THAT(built, Succeeds());
    image_ = (*built)->image.view();
  }
  TaskId submit(const TaskArgs& args) { return graph_->submit(kernels_.noop, args).id(); }
  void read(const Tensor& view) { submit(TaskArgs().add_input(view)); }
  void write(const Tensor& view) { submit(TaskArgs().add_output(view)); }

  // Producer and consumer, as indices in the image.
  [[nodiscard]] Edges edges() const {
    Edges all;
    for (std::uint32_t task = 0; task < image_.tasks.size(); ++task) {
      for (const std::uint32_t producer : image_.producers_of(image_.tasks[task])) {
        all.emplace_back(producer, task);
      }
    }
    return all;
  }

  // How many submitted tasks the last one follows, by any path.
  [[nodiscard]] std::uint32_t ancestors_of_last() const {
    std::vector<bool> reached(image_.tasks.size());
    reached.back() = true;
    std::uint32_t count = 0;
    for (std::size_t task = reached.size(); task-- > 0;) {
      if (!reached[task]) continue;
      if (image_.tasks[task].kind == TaskKind::kKernel) ++count;
      for (const auto producer : image_.producers_of(image_.tasks[task])) reached[producer] = true;
    }
    return count - 1;
  }

  [[nodiscard]] std::size_t edges_and_joins() const {
    return image_.edges.size() +
           std::ranges::count(image_.tasks, TaskKind::kJoin, &TaskRecord::kind);
  }

  Orchestration* graph_ = nullptr;
  Image image_;
};

TEST_F(Inference, OrdersReadsAfterAWriteButNotAfterEachOther) {
  build({8}, [&](const Tensor& x) {
    write(x);
    read(x);
    read(x.slice(0, 2, 4));
  });
  EXPECT_THAT(edges(), UnorderedElementsAre(Pair(0, 1), Pair(0, 2)));
}

TEST_F(Inference, OrdersWritesThatShareOneElement) {
  build({8}, [&](const Tensor& x) {
    write(x.slice(0, 0, 4));
    write(x.slice(0, 3, 8));
    write(x.slice(0, 3, 8));
  });
  EXPECT_THAT(edges(), UnorderedElementsAre(Pair(0, 1), Pair(1, 2)));
}

TEST_F(Inference, OrdersAWriteAfterTheReadsItWouldSpoil) {
  build({8}, [&](const Tensor& x) {
    read(x);
    read(x.slice(0, 0, 2));
    read(x.slice(0, 4, 6));
    write(x.slice(0, 5, 8));
  });
  EXPECT_THAT(edges(), UnorderedElementsAre(Pair(0, 3), Pair(2, 3)));
}

TEST_F(Inference, LeavesDisjointTilesUnorderedAndFindsThoseARowCrosses) {
  build({4, 4}, [&](const Tensor& x) {
    for (const int row : {0, 2}) {
      for (const int column : {0, 2}) write(x.view({2, 2}, {row, column}));
    }
    read(x.select(0, 3));
    read(x.transpose().select(0, 3));
  });
  EXPECT_THAT(edges(), UnorderedElementsAre(Pair(2, 4), Pair(3, 4), Pair(1, 5), Pair(3, 5)));
}

TEST_F(Inference, JudgesInterleavedViewsByTheirElements) {
  build({24}, [&](const Tensor& x) {
    write(x.slice(0, 0, 24, 2));
    write(x.slice(0, 1, 24, 4));
    write(x.slice(0, 3, 24, 4));
    read(x.slice(0, 2, 24, 6));
    read(x.slice(0, 5, 24, 6));
  });
  EXPECT_THAT(edges(), UnorderedElementsAre(Pair(0, 3), Pair(1, 4), Pair(2, 4)));
}

TEST_F(Inference, GivesEmptyViewsNoEdge) {
  build({8}, [&](const Tensor& x) {
    write(x);
    write(x.slice(0, 4, 4));
  });
  EXPECT_THAT(edges(), IsEmpty());
}

TEST_F(Inference, MergesNamedAndInferredEdgesAndNeverLoops) {
  build({8}, [&](const Tensor& x) {
    const TaskId unrelated = submit(TaskArgs());
    const TaskId writer = submit(TaskArgs().add_input(x).add_output(x));
    submit(TaskArgs().add_input(x, x).after(unrelated).after(unrelated).after(writer));
  });
  EXPECT_THAT(edges(), UnorderedElementsAre(Pair(0, 2), Pair(1, 2)));
}

constexpr std::uint32_t kMany = 100'000;

TEST_F(Inference, ManyTilesNeedNoEdge) {
  build({kMany / 100 * 4, 400}, [&](const Tensor& x) {
    for (std::uint32_t i = 0; i < kMany; ++i) write(x.view({4, 4}, {i / 100 * 4, i % 100 * 4}));
  });
  EXPECT_EQ(image_.tasks.size(), kMany);
  EXPECT_EQ(edges_and_joins(), 0U);
}

TEST_F(Inference, ManyColumnsNeedNoEdge) {
  build({16, kMany}, [&](const Tensor& x) {
    for (std::uint32_t i = 0; i < kMany; ++i) write(x.select(1, i));
  });
  EXPECT_EQ(image_.tasks.size(), kMany);
  EXPECT_EQ(edges_and_joins(), 0U);
}

TEST_F(Inference, ManyRaggedTilesNeedNoEdge) {
  constexpr std::uint32_t kLongest = 1000;
  build({kMany * kLongest}, [&](const Tensor& x) {
    Random random(1);
    for (std::uint32_t i = 0, start = 0; i < kMany; ++i) {
      const std::uint32_t end = start + 1 + random.below(kLongest);
      write(x.slice(0, std::exchange(start, end), end));
    }
  });
  EXPECT_EQ(image_.tasks.size(), kMany);
  EXPECT_EQ(edges_and_joins(), 0U);
}

TEST_F(Inference, AWriterAfterManyReadersIsLinear) {
  build({8}, [&](const Tensor& x) {
    for (std::uint32_t i = 0; i < kMany; ++i) read(x);
    write(x);
  });
  EXPECT_EQ(ancestors_of_last(), kMany);
  EXPECT_LE(edges_and_joins(), kMany + 2);
}

// Each of these has kHalf * kHalf conflicts.
constexpr std::uint32_t kHalf = kMany / 2;

TEST_F(Inference, WholeReadersAfterTileWritersAreLinear) {
  build({kHalf, 4}, [&](const Tensor& x) {
    for (std::uint32_t i = 0; i < kHalf; ++i) write(x.select(0, i));
    for (std::uint32_t i = 0; i < kHalf; ++i) read(x);
  });
  EXPECT_EQ(ancestors_of_last(), kHalf);
  EXPECT_LE(edges_and_joins(), kMany + 1);
}

TEST_F(Inference, TileWritersAfterWholeReadersAreLinear) {
  build({kHalf, 4}, [&](const Tensor& x) {
    for (std::uint32_t i = 0; i < kHalf; ++i) read(x);
    for (std::uint32_t i = 0; i < kHalf; ++i) write(x.select(0, i));
  });
  EXPECT_EQ(ancestors_of_last(), kHalf);
  EXPECT_LE(edges_and_joins(), kMany + 1);
}

TEST_F(Inference, TileWritersAmongWholeReadersAreLinear) {
  build({kHalf, 4}, [&](const Tensor& x) {
    for (std::uint32_t i = 0; i < kHalf; ++i) {
      write(x.select(0, i));
      read(x);
    }
  });
  EXPECT_EQ(ancestors_of_last(), kMany - 1);
  EXPECT_LE(edges_and_joins(), 4 * kMany);
}

}  // namespace
}  // namespace lockstep
