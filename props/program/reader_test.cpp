#include "props/program/reader.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "props/program/limits.h"
#include "props/program/test_support.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

using testing::HasSubstr;

std::string complaint(const std::string& text) {
  const auto program = parse_program(text);
  if (program) return "accepted";
  EXPECT_EQ(program.error().code, ErrorCode::kInvalidProgram);
  return program.error().message;
}

std::string x_json() { return tensor_json("x", "f32", "[2]", "inout", R"("fill": 1)"); }

std::string tensor_complaint(const std::string& dtype, const std::string& shape,
                             const std::string& direction, const std::string& more = "") {
  return complaint(program_json(tensor_json("x", dtype, shape, direction, more)));
}

std::string task_complaint(const std::string& task) {
  return complaint(program_json(x_json(), task));
}

TEST(Reader, ReadsEveryPartOfATask) {
  const Program program = parsed(program_json(
      x_json(), task_json("matmul", "", R"("name": "first")") + "," +
                    task_json(R"({"aic": "stamp", "aiv1": "other"})", R"("x[1:].T")",
                              R"("scalars": [1, 1.0, 18446744073709551615], "blocks": 7,
                                 "after": ["first"], "sync_start": false)")));
  EXPECT_EQ(program.tensors,
            (std::vector<Tensor>{{"x", DType::kF32, {2}, Direction::kInOut, Fill{1}}}));
  const auto tasks = steps_of<KernelTask>(program);
  EXPECT_EQ(*tasks[0], (KernelTask{{.name = "first"}, {"matmul"}}));
  EXPECT_EQ(*tasks[1],
            (KernelTask{{.args = {{TensorIndex{0}, {Subscript{{Range{.start = 1}}}, Transpose{}}}},
                         .scalars = {Scalar(1), Scalar(1.0), Scalar(~std::uint64_t{0})},
                         .after = {"first"}},
                        {"stamp", "", "other"},
                        7}));
}

TEST(Reader, AFileAsUsersSaveItEqualsACleanOne) {
  const Program clean =
      parsed(program_json(tensor_json("größe.0", "bf16", "[2, 2]", "inout", R"("fill": 1)"),
                          task_json("copy", R"("größe.0[0:1, ::2].T")")));
  EXPECT_EQ(parsed("\xEF\xBB\xBF// note\r\n/* more */" +
                   program_json(tensor_json("größe.0", "BFloat16", "[2.0, 2]", "INOUT",
                                            "\r\n\"fill\": 1 // one\r\n"),
                                task_json("copy", R"(" größe.0 [ 0 : 1 , : : 2, ] .T ")")) +
                   "\r\n"),
            clean);
  EXPECT_EQ(parsed(R"({"version": 1, "graphs": {}})"), Program{});
}

TEST(Reader, NamesThePlaceAndTheCauseOfBadJson) {
  EXPECT_THAT(complaint("{\n  \"version\": 1,\n}"),
              HasSubstr("line 2, column 15: a trailing comma"));
  EXPECT_THAT(complaint(""), HasSubstr("unexpected end of input"));
  EXPECT_THAT(complaint("[1e999]"), HasSubstr("number overflow"));
  EXPECT_THAT(complaint("[]"), HasSubstr("expected an object, found a list"));
  EXPECT_THAT(complaint(std::string("{\0}\0", 4)), HasSubstr("UTF-16"));
  EXPECT_THAT(complaint("\"\xE9t\xE9\""), testing::Not(HasSubstr("\xE9")));
  EXPECT_LT(complaint('"' + std::string(100'000, 'a')).size(), 400);
  EXPECT_THAT(complaint("{}"), HasSubstr(R"("version" is missing)"));
  EXPECT_THAT(complaint(R"({"version": 2, "new": 1})"), HasSubstr("version 2 is not supported"));
  EXPECT_THAT(task_complaint(task_json("fill", "", R"("scalar": [1])")),
              HasSubstr(R"(tasks[0]: unknown key "scalar")"));
  EXPECT_THAT(task_complaint("{}, " + task_json("fill", "", R"("args": [])")),
              HasSubstr(R"(tasks[1]: duplicate key "args")"));
}

TEST(Reader, RefusesBadTensors) {
  EXPECT_THAT(tensor_complaint("f64", "[1]", "out"), HasSubstr(R"(dtype: unknown dtype "f64")"));
  EXPECT_THAT(tensor_complaint("f32", "[1]", "up"), HasSubstr("unknown direction"));
  EXPECT_THAT(tensor_complaint("f32", "[]", "out"), HasSubstr("the rank is 0"));
  EXPECT_THAT(tensor_complaint("f32", "[1, 1, 1, 1, 1, 1]", "out"), HasSubstr("the rank is 6"));
  EXPECT_THAT(tensor_complaint("f32", "[1, -1]", "out"), HasSubstr("tensors[0].shape[1]: "));
  EXPECT_THAT(tensor_complaint("f32", "[1]", "in"), HasSubstr("needs data, a fill or a file"));
  EXPECT_THAT(tensor_complaint("f32", "[1]", "temp", R"("data": [1])"), HasSubstr("a temp"));
  EXPECT_THAT(tensor_complaint("f32", "[1]", "in", R"("data": [1], "fill": 1)"),
              HasSubstr("only one of"));
  EXPECT_THAT(tensor_complaint("f32", "[3]", "in", R"("data": [1])"), HasSubstr("list of 3"));
  EXPECT_THAT(tensor_complaint("u8", "[2]", "in", R"("data": [255, 256])"),
              HasSubstr("data[1]: u8 cannot hold 256"));
  EXPECT_THAT(tensor_complaint("u8", "[1]", "in", R"("data": ["bits:100"])"),
              HasSubstr("1 to 2 hexadecimal digits"));
  EXPECT_THAT(tensor_complaint("i32", "[1]", "in", R"("fill": 0.5)"), HasSubstr("cannot hold"));
  EXPECT_THAT(tensor_complaint("i64", "[1]", "in", R"("fill": -9223372036854775809)"),
              HasSubstr("does not fit"));
  EXPECT_THAT(tensor_complaint("f32", "[1]", "in", R"("file": "x.npy")"),
              HasSubstr("not read from a file"));
  EXPECT_THAT(complaint(program_json(tensor_json("x.T", "f32", "[1]", "out"))),
              HasSubstr("cannot name a tensor"));
}

TEST(Reader, ResolvesNames) {
  const std::string temp = tensor_json("t", "f32", "[2]", "temp");
  const std::string use = task_json("fill", R"("t")");
  const Program program =
      parsed(program_json(x_json(), scope_json(temp, use) + "," + scope_json(temp) + "," + use));
  EXPECT_EQ(tasks_of(program)[0]->args[0].tensor, TensorIndex{1});
  EXPECT_EQ(tasks_of(program)[1]->args[0].tensor, TensorIndex{2});

  EXPECT_THAT(task_complaint(use + "," + scope_json(temp)),
              HasSubstr(R"(tasks[0].args[0]: no tensor named "t")"));
  EXPECT_THAT(task_complaint(scope_json(temp, scope_json(temp))), HasSubstr("already declared"));
  EXPECT_THAT(task_complaint(scope_json(tensor_json("y", "f32", "[2]", "out"))),
              HasSubstr("must be temps"));
}

TEST(Reader, AfterMeansTheLatestEarlierTaskOfThatName) {
  const std::string first = task_json("fill", "", R"("name": "n")");
  const std::string next = task_json("fill", "", R"("name": "n", "after": ["n"])");
  EXPECT_EQ(after_edges(parsed(program_json("", first + "," + scope_json("", next) + "," + next))),
            (std::vector<std::vector<TaskIndex>>{{}, {TaskIndex{0}}, {TaskIndex{1}}}));
  EXPECT_THAT(task_complaint(next), HasSubstr(R"(after[0]: no earlier task is named "n")"));
}

TEST(Reader, SaysWhatThisVersionLacks) {
  EXPECT_THAT(complaint(R"({"version": 1, "orchestration": {"source": "main.cpp"}})"),
              HasSubstr("names C++ sources"));
}

TEST(Reader, RefusesBadPartsOfTasks) {
  const auto fill = [](const std::string& more) {
    return task_complaint(task_json("fill", R"("x")", more));
  };
  EXPECT_THAT(fill(R"("no_dep": [1])"), HasSubstr("no_dep[0]: there is no argument 1"));
  EXPECT_THAT(fill(R"("no_dep": [-1])"), HasSubstr("there is no argument -1"));
  EXPECT_THAT(fill(R"("blocks": "cores")"), HasSubstr("one of clusters, vector_cores"));
  EXPECT_THAT(fill(R"("sync_start": 1)"), HasSubstr("true or false"));
  EXPECT_THAT(fill(R"("if": ["x[0]", ">"])"), HasSubstr("if: expected three items"));
  EXPECT_THAT(fill(R"("if": ["x[0]", "=", 0])"), HasSubstr("if[1]: expected one of ==, !="));
  EXPECT_THAT(fill(R"("scalars": [{}])"), HasSubstr("one of query and element"));
  EXPECT_THAT(fill(R"("scalars": ["k"])"), HasSubstr("expected a number"));
  EXPECT_THAT(task_complaint(R"({"dummy": {"out": []}})"), HasSubstr(R"(unknown key "out")"));
  EXPECT_THAT(task_complaint(R"({"set": "x[0]"})"), HasSubstr(R"("value" is missing)"));
  EXPECT_THAT(task_complaint(R"({"allocate": [)" + x_json() + "]}"), HasSubstr("must be temps"));
  EXPECT_THAT(task_complaint(call_json("g")), HasSubstr(R"(no graph named "g")"));
}

TEST(Reader, KeepsAGraphToItsOwnNames) {
  const auto graph = [](const std::string& tasks, const std::string& more = "") {
    return complaint(program_json(x_json(), task_json("fill", "", R"("name": "n")"),
                                  graph_json("g", R"("p")", tasks, more)));
  };
  EXPECT_EQ(graph(call_json("g", R"("p.T")")), "accepted");
  EXPECT_THAT(graph(task_json("fill", R"("x")")),
              HasSubstr("graphs.g.tasks[0].args[0]: no tensor"));
  EXPECT_THAT(graph(task_json("fill", "", R"("after": ["n"])")), HasSubstr("no earlier task"));
  EXPECT_THAT(graph(task_json("fill", "", R"("scalars": ["k"])")), HasSubstr("no scalar named"));
  EXPECT_THAT(graph(R"({"set": "p", "value": 1})"), HasSubstr("cannot set an element"));
  EXPECT_THAT(graph(task_json("fill", "", R"("scalars": [{"element": "p"}])")),
              HasSubstr("cannot read an element"));
  EXPECT_THAT(graph("", R"("scalars": ["k", "k"])"), HasSubstr("already declared"));
  EXPECT_THAT(graph("", R"("scalars": ["NaN"])"), HasSubstr("reads as a number"));
  EXPECT_THAT(graph(scope_json(tensor_json("p", "u8", "[1]", "temp"))),
              HasSubstr("already declared"));
  EXPECT_THAT(graph("", R"("tensors": [)" + x_json() + "]"), HasSubstr("must be temps"));
  const auto named = [](std::size_t bytes) {
    return complaint(program_json("", "", graph_json(std::string(bytes, 'g'), "", "")));
  };
  EXPECT_EQ(named(kMaxGraphNameBytes), "accepted");
  EXPECT_THAT(named(kMaxGraphNameBytes + 1), HasSubstr("1 to 1024 bytes"));
  EXPECT_THAT(named(0), HasSubstr("1 to 1024 bytes"));
}

TEST(Reader, HoldsBothSidesOfItsLimits) {
  EXPECT_THAT(complaint(std::string(1'000'000, '[')), HasSubstr("limit of 256 levels"));
  std::string nest = task_json("fill", R"("x")");
  for (std::size_t depth = 0; depth < kMaxScopeDepth; ++depth) nest = scope_json("", nest);
  EXPECT_EQ(task_complaint(nest), "accepted");
  EXPECT_THAT(task_complaint(scope_json("", nest)), HasSubstr("limit of 64"));

  const auto largest = [](const std::string& name) {
    return tensor_json(name, "f32", "[1073741824]", "in", R"("fill": 1)");
  };
  const std::string four =
      largest("a") + "," + largest("b") + "," + largest("c") + "," + largest("d");
  EXPECT_EQ(parsed(program_json(four)).tensors[3].contents, Contents(Fill{1}));
  EXPECT_THAT(complaint(program_json(four + "," + x_json())), HasSubstr("limit of 16 GiB"));
  for (const char* shape : {"[1073741825]", "[65536, 65536, 65536, 65536]", "[0, 65536, 65536]"}) {
    EXPECT_THAT(tensor_complaint("f32", shape, "out"), HasSubstr("limit of 4 GiB"));
  }
}

TEST(Reader, ReadsFilesAndTheArraysBesideThem) {
  const std::filesystem::path directory =
      testing::TempDir() + "lockstep-reader-" + std::to_string(getpid());
  std::filesystem::create_directories(directory);
  const std::filesystem::path path = directory / "program.json";
  EXPECT_EQ(read_program(path).error().code, ErrorCode::kIoError);
  EXPECT_EQ(read_program(directory).error().code, ErrorCode::kIoError);

  std::ofstream(path) << program_json(tensor_json("x", "u8", "[2]", "in", R"("file": "x.npy")"));
  EXPECT_EQ(read_program(path).error().code, ErrorCode::kIoError);
  EXPECT_THAT(read_program(path).error().message,
              HasSubstr("program.json:1:98: tensors[0].file: cannot read"));

  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }\n";
  std::ofstream(directory / "x.npy")
      << "\x93NUMPY\1" << '\0' << static_cast<char>(header.size()) << '\0' << header << "\7\5";
  EXPECT_EQ(read_program(path).value().tensors[0].contents,
            Contents(Bytes{std::byte{7}, std::byte{5}}));

  std::filesystem::resize_file(path, kMaxFileBytes + 1);
  EXPECT_THAT(read_program(path).error().message, HasSubstr("limit of 256 MiB"));
  std::filesystem::remove_all(directory);
}

}  // namespace
}  // namespace lockstep::props
