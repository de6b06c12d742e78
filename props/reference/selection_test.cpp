#include "props/reference/selection.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "props/generate/generator.h"
#include "props/program/view_text.h"
#include "props/reference/expansion.h"
#include "props/reference/stretch.h"

namespace lockstep::props {
namespace {

// The shape and then the elements of a view of a [2, 3, 4] tensor, or the code of its refusal.
std::string selected(const std::string& ops) {
  const auto view = select({2, 3, 4}, parse_view("x" + ops).value().ops);
  if (!view) return std::string(name_of(view.error().code));
  return shape_text(view->shape) + " " + shape_text(view->elements);
}

TEST(Selection, ListsElementsInTheViewsOrder) {
  EXPECT_EQ(selected("[1, 1:, ::3]"), "[2, 2] [16, 19, 20, 23]");
  EXPECT_EQ(selected("[-1, -3, -2]"), "[1] [14]");
  EXPECT_EQ(selected("[0, 0, 0][0]"), "[1] [0]");
  EXPECT_EQ(selected("[:, 0, :2].T"), "[2, 2] [0, 12, 1, 13]");
  EXPECT_EQ(selected(".T[3]"), "[3, 2] [3, 15, 7, 19, 11, 23]");
  EXPECT_EQ(selected(".permute(2, 0, 1)[1]"), "[2, 3] [1, 5, 9, 13, 17, 21]");
  EXPECT_EQ(selected("[1, 1:].reshape(4, 2)[:, 1]"), "[4] [17, 19, 21, 23]");
  EXPECT_EQ(selected("[1::9223372036854775807, 0, 0]"), "[1] [12]");
  EXPECT_EQ(selected("[2:2]"), "[0, 3, 4] []");
}

TEST(Selection, ReshapesOnlyConsecutiveElements) {
  EXPECT_EQ(selected("[:1, :1].T.reshape(4)"), "[4] [0, 1, 2, 3]");
  EXPECT_EQ(selected("[:, ::2, :0].reshape(0, 7)"), "[0, 7] []");
  EXPECT_EQ(selected("[0, 0, ::2].reshape(2)"), "invalid-program");
  EXPECT_EQ(selected(".T.reshape(24)"), "invalid-program");
}

TEST(Selection, StartsAtItsLeastElementAndEndsAtItsGreatest) {
  std::array<int, 2> by_fullness{};
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Choices choices(seed);
    const Program program = generate_program(choices);
    for_each_leaf(expand(program).root, [&](const Node& leaf) {
      for (const Touch& touch : leaf.touches) {
        Selection sorted = touch.place.view;
        if (sorted.elements.empty()) continue;
        std::ranges::sort(sorted.elements);
        ASSERT_EQ(touch.place.view.elements.front(), sorted.elements.front());
        ASSERT_EQ(touch.place.view.elements.back(), sorted.elements.back());
        ASSERT_EQ(fills_its_stretch(touch.place.view.elements), is_contiguous(sorted));
        ++by_fullness[is_contiguous(sorted) ? 1 : 0];
      }
    });
  }
  EXPECT_THAT(by_fullness, testing::Each(testing::Gt(100)));
}

TEST(Selection, TheFirstFaultDecides) {
  for (const char* ops : {"[:3]", "[3:]", "[-3:]", "[:-3]", "[1:0]", "[2]", "[-3]", "[:3:9]",
                          "[:0, 3]", "[2].reshape(1)", "[-9223372036854775808]"}) {
    EXPECT_EQ(selected(ops), "view-out-of-bounds") << ops;
  }
  for (const char* ops : {"[9, 0, 0, 0]", ".permute(0, 1)", ".permute(0, 1, 1)",
                          ".permute(1, 2, 3)", ".reshape(25)[99]", ".reshape(24, 1, 1, 1, 1, 1)",
                          "[0, 0, 0].reshape()", "[:0].reshape(65536, 65536, 65536, 65536)"}) {
    EXPECT_EQ(selected(ops), "invalid-program") << ops;
  }
}

}  // namespace
}  // namespace lockstep::props
