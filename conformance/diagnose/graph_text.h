// The dependency graph as files. docs/diagnostics.md describes both. Neither depends on timing.
#pragma once

#include <string>

#include "conformance/diagnose/task_graph.h"

namespace lockstep::conformance {

[[nodiscard]] std::string graph_json(const TaskGraph& graph);

// For Graphviz. Each call is a cluster around its nodes.
[[nodiscard]] std::string graph_dot(const TaskGraph& graph);

// `"tensor": 2, "dtype": "f32", "offset": 0, "shape": [4], "strides": [1], "access": "input"`.
[[nodiscard]] std::string use_json_members(const TensorUse& use);

// A list of exact numbers, with the strings "inf", "-inf" and "nan" for what JSON lacks.
[[nodiscard]] std::string scalars_json(std::span<const Scalar> scalars);

// For example ">=".
[[nodiscard]] std::string_view symbol_of(Comparison comparison);

// "attention.cpp:31" with the whole path, or nothing for a task that has no site.
[[nodiscard]] std::string site_text(const std::source_location& site);

}  // namespace lockstep::conformance
