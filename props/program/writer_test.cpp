#include "props/program/writer.h"

#include <gmock/gmock.h>

#include "props/program/test_support.h"

namespace lockstep::props {
namespace {

TEST(Writer, PutsOneTensorOrTaskOnEachLine) {
  const std::string text = R"({
  "version": 1,
  "tensors": [
    {"name": "a \"b\"", "dtype": "f32", "shape": [5], "direction": "in", "data": [1.0, -0.0, "inf", "-inf", "nan"]},
    {"name": "i", "dtype": "i64", "shape": [2], "direction": "out", "data": [-9223372036854775808, 9223372036854775807]},
    {"name": "u", "dtype": "u64", "shape": [1, 0], "direction": "inout", "fill": 18446744073709551615}
  ],
  "tasks": [
    {"kernel": "matmul", "args": ["a \"b\""], "scalars": [1, 1.0, 1e+100, "nan"], "name": "n"},
    {"scope": {
      "tensors": [
        {"name": "t", "dtype": "bool", "shape": [1], "direction": "temp"}
      ],
      "tasks": [
        {"kernel": {"aiv1": "add"}, "args": ["t[0]"], "blocks": 0, "after": ["n"]}
      ]
    }},
    {"kernel": {}, "args": []}
  ]
}
)";
  EXPECT_EQ(program_text(parsed(text)), text);
}

TEST(Writer, SpellsEveryKindOfStep) {
  const std::string text = R"({
  "version": 1,
  "graphs": {
    "g": {
      "params": ["p"], "scalars": ["k"],
      "tasks": [
        {"allocate": [{"name": "t", "dtype": "u8", "shape": [1], "direction": "temp"}], "name": "n"},
        {"kernel": "roll", "args": ["p"], "blocks": "clusters", "sync_start": true, "if": ["t", "<=", "k"], "after": ["n"], "no_dep": [0]}
      ]
    }
  },
  "tensors": [
    {"name": "x", "dtype": "u8", "shape": [2], "direction": "out"}
  ],
  "tasks": [
    {"set": "x[0]", "value": {"query": "vector_cores"}},
    {"scope": {
      "manual": true,
      "tasks": [
        {"graph": "g", "args": ["x"], "scalars": [{"element": "x[0]"}], "name": "call"},
        {"dummy": {"in": ["x[0]"], "inout": ["x[1]"]}, "after": ["call"]},
        {"dummy": {}}
      ]
    }}
  ]
}
)";
  EXPECT_EQ(program_text(parsed(text)), text);
}

TEST(Writer, KeepsEveryBitPatternOfEveryDType) {
  for (std::uint8_t code = 0; code < kDTypeCount; ++code) {
    const DType dtype{code};
    Bytes bytes;
    for (std::uint32_t pattern = 0; pattern < 1 << 16; pattern += 7) {
      bytes.insert(bytes.end(),
                   {static_cast<std::byte>(pattern), static_cast<std::byte>(pattern >> 8)});
    }
    const auto count = static_cast<std::uint32_t>(bytes.size() / element_bytes(dtype));
    bytes.resize(std::size_t{count} * element_bytes(dtype));
    const Program program{{{{"x", dtype, {count}, Direction::kIn, bytes}}, {{TensorIndex{0}}}}};
    EXPECT_TRUE(parsed(program_text(program)) == program) << name_of(dtype);
  }
}

TEST(Writer, ShowsResultsExactlyAndEveryNanAlike) {
  const std::array<std::uint32_t, 3> bits{0x3dcccccd, 0xffc00001, 0x40000000};
  EXPECT_EQ(elements_text(DType::kF32, std::as_bytes(std::span(bits))),
            R"([0.10000000149011612, "nan", 2.0])");
  EXPECT_EQ(elements_text(DType::kI8, {}), "[]");
}

}  // namespace
}  // namespace lockstep::props
