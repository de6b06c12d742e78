#include "props/program/npy.h"

#include <gmock/gmock.h>

#include "props/program/writer.h"

namespace lockstep::props {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string npy(char version, const std::string& descr, const std::string& fortran_order,
                const std::string& shape, const std::string& data) {
  const std::string header = "{'descr': '" + descr + "', 'fortran_order': " + fortran_order +
                             ", 'shape': " + shape + ", }    \n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string read(const std::string& file, DType dtype, const Shape& shape) {
  const auto bytes = parse_npy(file, dtype, shape);
  return bytes ? elements_text(dtype, *bytes) : bytes.error().message;
}

TEST(Npy, ReadsEachVersionAndByteOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(read(npy(version, "<i2", "False", "(2,)", "\1\2\3\4"), DType::kI16, {2}),
              "[513, 1027]");
    EXPECT_EQ(read(npy(version, ">f4", "False", "()", "\x3f\xc0\0\0"s), DType::kF32, {1}), "[1.5]");
  }
}

TEST(Npy, ReadsFortranOrder) {
  const std::string data = "\0\1\2\3\4\5\6\7\10\11\12\13"s;
  EXPECT_EQ(read(npy(1, "|u1", "True", "(2, 3, 2)", data), DType::kU8, {2, 3, 2}),
            "[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]");
}

TEST(Npy, ConvertsNothing) {
  const std::string file = npy(1, "<f2", "False", "(1, 2)", "abcd");
  EXPECT_THAT(read(file, DType::kBf16, {1, 2}), HasSubstr(R"("<f2" but the tensor is bf16)"));
  EXPECT_THAT(read(file, DType::kF16, {2, 1}), HasSubstr("it has shape [1, 2]"));
}

TEST(Npy, RefusesDamage) {
  const std::string file = npy(2, "<i2", "False", "(2,)", "abcd");
  for (std::size_t length = 0; length < file.size(); ++length) {
    EXPECT_FALSE(parse_npy(file.substr(0, length), DType::kI16, {2})) << length;
  }
  EXPECT_THAT(read(file + "e", DType::kI16, {2}), HasSubstr("more than the 4 bytes"));
  EXPECT_THAT(read(npy(4, "<i2", "False", "(0,)", ""), DType::kI16, {0}), HasSubstr("version 4"));
  EXPECT_THAT(read(npy(1, "<i2", "0", "(0,)", ""), DType::kI16, {0}), HasSubstr("plain array"));
}

}  // namespace
}  // namespace lockstep::props
