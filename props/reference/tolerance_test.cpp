#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "props/reference/test_support.h"

namespace lockstep::props {
namespace {

std::string add(int term, const std::string& more = "") {
  return task_json("reduce_add", R"("x[0]", "terms[)" + std::to_string(term) + R"(]")", more);
}

Output result_of(const std::string& dtype, const std::string& terms, const std::string& tasks) {
  return interpret(parsed(program_json(
                       joined({tensor_json("x", dtype, "[4]", "inout", R"("fill": 3)"),
                               tensor_json("terms", dtype, "[3]", "in", R"("data": )" + terms)}),
                       tasks)))
      .value()
      .outputs[0];
}

// For each element of x: exact, bounded or anything.
std::string marks(std::initializer_list<std::string> tasks,
                  const std::string& terms = "[0.1, 0.7, 1000]") {
  std::string text;
  for (const double tolerance : result_of("f32", terms, joined(tasks)).tolerances) {
    text += std::isinf(tolerance) ? '?' : "-~"[tolerance > 0 ? 1 : 0];
  }
  return text;
}

TEST(Tolerance, NeedsTwoUnorderedReductionsWhoseSumRounds) {
  EXPECT_EQ(marks({add(0), add(1)}), "~---");
  EXPECT_EQ(marks({add(0)}), "");
  EXPECT_EQ(marks({add(0), add(1)}, "[0.5, 0.25, 0]"), "");
  EXPECT_EQ(marks({add(0), add(1)}, "[16777216, 1, 0]"), "~---");
  EXPECT_EQ(marks({add(0, R"("name": "n")"), add(1, R"("after": ["n"])")}), "");
  EXPECT_EQ(marks({add(0), task_json("copy", R"("x[0]", "x[1]")"), add(1)}), "");
}

TEST(Tolerance, FollowsTheSumAndEndsWithIt) {
  const auto then = [](const std::string& task) { return marks({add(0), add(1), task}); };
  EXPECT_EQ(then(task_json("mul", R"("x[:2]", "terms[:2]", "x[2:]")")), "~-~-");
  EXPECT_EQ(then(task_json("roll", R"("x")")), "---~");
  EXPECT_EQ(then(task_json("fill", R"("x[0]")", R"("scalars": [1])")), "");
  EXPECT_EQ(then(task_json("fill", R"("x[1]")", R"("scalars": [1], "if": ["x[0]", ">", 1])")),
            "~---");
  EXPECT_EQ(then(task_json("fill", R"("x[1]")", R"("scalars": [1], "if": ["x[0]", ">", 3.8])")),
            "~?--");
}

TEST(Tolerance, CoversEveryOrderAndIsNotFarWider) {
  const std::string square = task_json("mul", R"("x[0]", "x[0]", "x[1]")");
  for (const auto& [name, dtype] :
       {std::pair("f32", DType::kF32), {"f16", DType::kF16}, {"bf16", DType::kBf16}}) {
    const auto run = [&](const std::array<int, 3>& order) {
      return result_of(name, "[0.1, 100.7, -90.3]",
                       joined({add(order[0]), add(order[1]), add(order[2]), square}));
    };
    std::array order{0, 1, 2};
    const Output first = run(order);
    std::array<double, 2> widest{};
    while (std::ranges::next_permutation(order).found) {
      const Output other = run(order);
      for (std::size_t at = 0; at < widest.size(); ++at) {
        const auto value = [&](const Output& output) {
          return decode_element(&output.bytes[at * element_bytes(dtype)], dtype).to_double();
        };
        widest[at] = std::max(widest[at], std::abs(value(other) - value(first)));
      }
    }
    for (std::size_t at = 0; at < widest.size(); ++at) {
      EXPECT_LE(widest[at], first.tolerances[at]) << name;
      EXPECT_GT(widest[at] * 200, first.tolerances[at]) << name;
    }
  }
}

}  // namespace
}  // namespace lockstep::props
