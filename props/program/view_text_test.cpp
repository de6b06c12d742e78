#include "props/program/view_text.h"

#include <gmock/gmock.h>

namespace lockstep::props {
namespace {

TEST(ViewText, ParsesAndPrintsAChain) {
  const std::string text = "x[-1, 2:, :-3:4, :].T.permute(1, 0).reshape(4, 6)";
  const ParsedView view = parse_view(text).value();
  EXPECT_EQ(view.name, "x");
  EXPECT_EQ(view.ops, (std::vector<ViewOp>{
                          Subscript{{Index{-1}, Range{2}, Range{.stop = -3, .step = 4}, Range{}}},
                          Transpose{}, Permute{{1, 0}}, Reshape{{4, 6}}}));
  EXPECT_EQ(view_text(view.name, view.ops), text);
}

TEST(ViewText, NamesMayHoldDots) {
  for (const char* name : {"layer.0.weight", "x.Top", "x.reshaped", "T", "two words"}) {
    EXPECT_TRUE(is_tensor_name(name)) << name;
    EXPECT_EQ(parse_view(std::string(name) + ".T").value().ops.size(), 1) << name;
  }
  for (const char* name : {"", " x", "x.T", "x[0]", "x.reshape(1)", "x["}) {
    EXPECT_FALSE(is_tensor_name(name)) << name;
  }
}

TEST(ViewText, RefusesBadSyntax) {
  for (const char* text :
       {"", "[0]", "x[]", "x[0", "x[0]y", "x[,]", "x[0.5]", "x[1:2:3:4]", "x[::0]", "x[::-1]",
        "x[99999999999999999999]", "x.reshape(-1)", "x.permute(0"}) {
    EXPECT_FALSE(parse_view(text)) << text;
  }
  EXPECT_EQ(parse_view("x[0;1]").error().message,
            R"(in view "x[0;1]", at character 4: expected ',' or ']')");
}

}  // namespace
}  // namespace lockstep::props
