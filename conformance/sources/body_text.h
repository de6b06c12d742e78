// The C++ of one function of an exported orchestration: the entry, or a graph's body.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conformance/sources/hazards.h"
#include "conformance/sources/view_expression.h"

namespace lockstep::conformance {

using TaskNumbers = std::set<std::uint32_t>;

// One submission. Its strings are C++.
struct TaskText {
  struct Tensor {
    ViewExpression view;
    Access access;
    bool no_dep = false;
  };
  struct Predicate {
    ViewExpression element;
    std::string_view op;
    std::string target;
  };

  std::string comment;
  // The call, which takes `args`, and what gives its id.
  std::string submission;
  bool is_graph_call = false;
  std::vector<Tensor> tensors;
  std::vector<std::string> scalars;
  // Empty for one.
  std::string blocks;
  bool sync_start = false;
  std::optional<Predicate> predicate;
  TaskNumbers after;
};

class BodyText {
 public:
  void add_line(std::string_view line);
  // A scope inside a manual one is manual too.
  void open_scope(bool manual);
  void close_scope();
  [[nodiscard]] bool in_manual_scope() const { return manual_depth_ != 0; }

  // Adds the explicit edges that it needs, unless it is a graph call, which takes none. Returns its
  // number.
  std::uint32_t add_task(const TaskText& task);
  [[nodiscard]] std::uint32_t tasks() const { return tasks_; }

  [[nodiscard]] std::string as_function(std::string_view signature) const;

 private:
  [[nodiscard]] TaskNumbers edges_of(const TaskText& task);

  std::string text_;
  std::uint32_t depth_ = 1;
  std::uint32_t manual_depth_ = 0;
  std::uint32_t tasks_ = 0;
  Hazards hazards_;
};

}  // namespace lockstep::conformance
