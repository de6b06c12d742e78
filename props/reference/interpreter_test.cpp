#include "props/reference/interpreter.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "props/program/file.h"
#include "props/program/limits.h"
#include "props/reference/test_support.h"

namespace lockstep::props {
namespace {

// In the form of the examples' expected files.
std::string verdict_json(const Program& program) {
  const Verdict verdict = interpret(program);
  if (!verdict) {
    return R"({"ok": false, "error": {"code": ")" +
           std::string(name_of(verdict.error().error.code)) + "\"}}\n";
  }
  std::string tensors;
  for (const Output& output : verdict->outputs) {
    const Tensor& tensor = program.tensor(output.tensor);
    tensors += (tensors.empty() ? "\"" : ", \"") + tensor.name + "\": ";
    tensors += elements_text(tensor.dtype, output.bytes);
  }
  return R"({"ok": true, "completed": )" + std::to_string(verdict->completed) +
         R"(, "tensors": {)" + tensors + "}}\n";
}

TEST(Interpreter, GivesEachExampleItsExpectedResult) {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(LOCKSTEP_CORPUS_DIR "/examples")) {
    const std::filesystem::path stem = entry.path().stem();
    if (stem.extension() != ".expected") continue;
    const auto program = read_program(entry.path().parent_path() / (stem.stem() += ".json"));
    ASSERT_TRUE(program) << program.error().message;
    EXPECT_EQ(verdict_json(*program), read_file(entry.path(), kMaxFileBytes).value()) << stem;
    ++examples;
  }
  EXPECT_GE(examples, 5);
}

// What `task` leaves in x.
std::string computed(const std::string& dtype, int size, const std::string& contents,
                     const std::string& task) {
  const Program program = parsed(program_json(
      tensor_json("x", dtype, "[" + std::to_string(size) + "]", "inout", contents), task));
  const Verdict verdict = interpret(program);
  if (!verdict) return verdict.error().error.message;
  return elements_text(program.tensors[0].dtype, verdict->outputs[0].bytes);
}

TEST(Interpreter, IntegersWrap) {
  const std::string square = task_json("mul", R"("x", "x", "x")");
  EXPECT_EQ(computed("i8", 2, R"("data": [12, -3])", square), "[-112, 9]");
  EXPECT_EQ(computed("u16", 1, R"("fill": 65535)", square), "[1]");
  EXPECT_EQ(computed("i64", 1, R"("fill": 9223372036854775807)",
                     task_json("add_scalar", R"("x", "x")", R"("scalars": [1])")),
            "[-9223372036854775808]");
}

TEST(Interpreter, AddScalarConvertsItsScalarFirst) {
  // 257 becomes 256 in bf16, and 256 + 1 rounds back to 256; unconverted, the sum would be 258.
  EXPECT_EQ(computed("bf16", 1, R"("fill": 1)",
                     task_json("add_scalar", R"("x", "x")", R"("scalars": [257])")),
            "[256.0]");
}

TEST(Interpreter, MatmulSumsInFloatInAscendingOrder) {
  const auto dot = [](const std::string& left, const std::string& right) {
    return task_json("matmul", "\"x" + left + "\", \"x" + right + R"j(", "x[6].reshape(1, 1)")j");
  };
  const std::string task = dot("[:3].reshape(1, 3)", "[3:6].reshape(3, 1)");
  EXPECT_THAT(computed("f16", 7, R"("data": [2048, 1, 1, 1, 1, 1, 9])", task),
              testing::EndsWith(" 2050.0]"));
  EXPECT_THAT(computed("f32", 7, R"("data": [16777216, 1, 1, 1, 1, 1, 9])", task),
              testing::EndsWith(" 16777216.0]"));
  EXPECT_EQ(computed("i32", 7, R"("fill": 9)", dot("[:0].reshape(1, 0)", "[:0].reshape(0, 1)")),
            "[9, 9, 9, 9, 9, 9, 0]");
}

TEST(Interpreter, AStampStoresOnlyOnItsOwnLanes) {
  const std::string tasks = task_json("stamp", R"("x")", R"("scalars": [1], "blocks": 2)") + "," +
                            task_json("copy", R"("x[::16]", "y")");
  EXPECT_THAT(
      verdict_json(parsed(program_json(tensor_json("x", "f16", "[81]", "temp", R"("fill": 7)") +
                                           "," + tensor_json("y", "f16", "[6]", "out"),
                                       tasks))),
      testing::HasSubstr("[7.0, 7.0, 0.0, 7.0, 7.0, 1.0]"));
}

// The code, task and tensor of the refusal when `task` follows a closed scope.
std::string judged(const std::string& task) {
  const std::string one = R"("fill": 1)";
  const Program program =
      parsed(program_json(tensor_json("in", "i32", "[4]", "in", one) + "," +
                              tensor_json("out", "i32", "[4]", "out", one) + "," +
                              tensor_json("x", "i32", "[64]", "inout", one) + "," +
                              tensor_json("m", "i32", "[2, 2]", "inout", one) + "," +
                              tensor_json("flags", "bool", "[4]", "inout", one),
                          scope_json(tensor_json("gone", "i32", "[4]", "temp"),
                                     task_json("copy", R"("in[:2]", "out[:2]")")) +
                              "," + task));
  return ruling_on(program);
}

TEST(Interpreter, JudgesFormThenReadsThenWritesThenFitThenOutputs) {
  EXPECT_EQ(judged(task_json("copy", R"("out", "in[:9]")", R"("blocks": 0)")), "invalid-program 1");
  EXPECT_EQ(judged(task_json("copy", R"("out", "in[:9]")")), "uninitialized-read 1 out");
  EXPECT_EQ(judged(task_json("add", R"("out", "in[:9]", "x")")), "uninitialized-read 1 out");
  EXPECT_EQ(judged(task_json("accumulate", R"("in", "out")")), "uninitialized-read 1 out");
  EXPECT_EQ(judged(task_json("copy", R"("gone[:9]", "in")")), "view-out-of-bounds 1 gone");
  EXPECT_EQ(judged(task_json("copy", R"("gone", "in")")), "invalid-program 1 gone");
  EXPECT_EQ(judged(task_json("copy", R"("in", "gone")")), "invalid-program 1 gone");
  EXPECT_EQ(judged(task_json("copy", R"("out[:2]", "in[:9]")")), "view-out-of-bounds 1 in");
  EXPECT_EQ(judged(task_json("copy", R"("out[:2]", "in[:0]")")), "write-to-input 1 in");
  EXPECT_EQ(judged(task_json("copy", R"("out[:2]", "out[3:]")")), "invalid-program 1");
  EXPECT_EQ(judged(task_json("copy", R"("out[:1]", "out[3:]")")), "unwritten-output out");
  EXPECT_EQ(judged(task_json("copy", R"("out[:2]", "out[2:]")")), "ok");
}

TEST(Interpreter, RefusesTasksThatDoNotSuitTheirKernel) {
  const std::string zero = R"("scalars": [0])";
  for (const std::string& task : {
           task_json("softmax", R"("x")"),
           task_json("{}", ""),
           task_json(R"({"aic": "fill"})", R"("x")", zero),
           task_json(R"({"aiv0": "fill", "aiv1": "fill"})", R"("x")", zero),
           task_json("fill", R"("x")"),
           task_json("fill", R"("x", "x")", zero),
           task_json("fill", R"("x")", zero + R"(, "blocks": 16777217)"),
           task_json("fill", R"("x")", R"("scalars": [0.5])"),
           task_json("copy", R"("in", "flags")"),
           task_json("copy", R"("in", "m")"),
           task_json("copy", R"("m", "m.T")"),
           task_json("accumulate", R"("x[:2]", "x[1:3]")"),
           task_json("accumulate", R"("flags", "flags")"),
           task_json("matmul", R"("m", "m", "m")"),
           task_json("matmul", R"("in", "in", "x[0]")"),
           task_json("stamp", R"("m")", zero),
           task_json("stamp", R"("x[:16]")", zero),
           task_json("stamp", R"("x")", zero + R"(, "blocks": 2)"),
           task_json("stamp", R"("x")", R"("scalars": [1152921504606846976])"),
       }) {
    EXPECT_EQ(judged(task), "invalid-program 1") << task;
  }
  for (const std::string& task : {
           task_json(R"({"aiv1": "fill"})", R"("flags")", zero + R"(, "blocks": 16777216)"),
           task_json("add", R"("x[::2]", "x[1::2]", "x[:63:2]")"),
           task_json("stamp", R"("x[:17]")", R"("scalars": [0.0])"),
       }) {
    EXPECT_EQ(judged(task), "unwritten-output out") << task;
  }
}

TEST(Interpreter, DeclinesTensorsPastItsLimit) {
  const Program program = parsed(program_json(tensor_json("x", "u8", "[268435457]", "temp")));
  EXPECT_EQ(interpret(program).error().error.code, ErrorCode::kOutOfMemory);
}

}  // namespace
}  // namespace lockstep::props
