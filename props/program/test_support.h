// For tests: programs written briefly.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "props/program/reader.h"
#include "props/program/writer.h"

namespace lockstep::props {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(const Program& program, std::ostream* out) { *out << program_text(program); }

// `more` is further members, such as `"fill": 1`.
inline std::string tensor_json(const std::string& name, const std::string& dtype,
                               const std::string& shape, const std::string& direction,
                               const std::string& more = "") {
  return R"({"name": ")" + name + R"(", "dtype": ")" + dtype + R"(", "shape": )" + shape +
         R"(, "direction": ")" + direction + '"' + (more.empty() ? "" : ", " + more) + '}';
}

inline std::string task_json(const std::string& kernel, const std::string& args,
                             const std::string& more = "") {
  return R"({"kernel": )" + (kernel.starts_with('{') ? kernel : '"' + kernel + '"') +
         R"(, "args": [)" + args + ']' + (more.empty() ? "" : ", " + more) + '}';
}

inline std::string scope_json(const std::string& tensors, const std::string& tasks = "") {
  return R"({"scope": {"tensors": [)" + tensors + R"(], "tasks": [)" + tasks + "]}}";
}

inline std::string manual_json(const std::string& tasks) {
  return R"({"scope": {"manual": true, "tasks": [)" + tasks + "]}}";
}

inline std::string program_json(const std::string& tensors, const std::string& tasks = "",
                                const std::string& graphs = "") {
  return R"({"version": 1, "tensors": [)" + tensors + R"(], "tasks": [)" + tasks +
         R"(], "graphs": {)" + graphs + "}}";
}

inline std::string call_json(const std::string& graph, const std::string& args = "",
                             const std::string& more = "") {
  return R"({"graph": ")" + graph + R"(", "args": [)" + args + ']' +
         (more.empty() ? "" : ", " + more) + '}';
}

// A member of "graphs". `more` is further members, such as `"scalars": ["k"]`.
inline std::string graph_json(const std::string& name, const std::string& params,
                              const std::string& tasks, const std::string& more = "") {
  return '"' + name + R"(": {"params": [)" + params + R"(], "tasks": [)" + tasks + ']' +
         (more.empty() ? "" : ", " + more) + '}';
}

inline std::string joined(std::initializer_list<std::string> items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

inline Program parsed(const std::string& text) {
  auto program = parse_program(text);
  EXPECT_TRUE(program) << program.error().message << '\n' << text;
  return std::move(program).value();
}

}  // namespace lockstep::props
