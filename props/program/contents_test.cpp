#include "props/program/contents.h"

#include <gtest/gtest.h>

namespace lockstep::props {
namespace {

TEST(Contents, AreWrittenInFullAndEveryByteIsCompared) {
  Bytes filled(14, std::byte{1});
  for (std::size_t at = 0; at < filled.size(); at += 2) filled[at] = std::byte{2};
  const std::vector<std::pair<Contents, Bytes>> cases{
      {Fill{0x102}, filled}, {filled, filled}, {std::monostate(), Bytes(14)}};
  for (const auto& [contents, wanted] : cases) {
    const Tensor tensor{"x", DType::kI16, {7}, Direction::kOut, contents};
    Bytes bytes(14, std::byte{9});
    write_contents(tensor, bytes);
    EXPECT_EQ(bytes, wanted);
    EXPECT_TRUE(holds_contents(tensor, bytes));
    EXPECT_FALSE(holds_contents(tensor, Bytes(14, std::byte{9})));
    for (std::byte& byte : bytes) {
      byte = ~byte;
      EXPECT_FALSE(holds_contents(tensor, bytes));
      byte = ~byte;
    }
  }
}

}  // namespace
}  // namespace lockstep::props
