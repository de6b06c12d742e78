// Where two runs of one program part ways.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/diagnose/record.h"

namespace lockstep::props {
struct Program;
}  // namespace lockstep::props

namespace lockstep::conformance {

struct Values {
  // For example "argument 2" or `tensor "c"`.
  std::string name;
  DType dtype;
  ElementBytes elements;
  // How far from these each element of a right result may be. Empty if all must be exact.
  std::vector<double> tolerances;
};

// What one kernel task read and wrote, by argument. Reductions are left out, since what they hold
// part-way depends on the schedule.
struct TaskValues {
  std::map<std::uint32_t, Values> inputs;
  std::map<std::uint32_t, Values> outputs;
};

// One side of a comparison.
struct Side {
  // For a record with a dump of all kernels. `args` are the run's, as it left them.
  [[nodiscard]] static Side of_run(std::string name, const RunRecord& record, const RunArgs& args);
  // Fails with kOutOfMemory if the program is too large for the interpreter.
  [[nodiscard]] static Result<Side> of_interpreter(const props::Program& program, const Arch& arch,
                                                   Runtime runtime = Runtime::kHostBuilt);

  std::string name;
  Result<std::uint32_t> verdict;
  // The kernel tasks that ran to their end. The map's order is that of submission.
  std::map<SubmissionPath, TaskValues> tasks;
  // The task that the verdict blames, if it blames one.
  std::optional<SubmissionPath> at_fault;
  // The OUT and INOUT tensors of a run that succeeded.
  std::vector<Values> results;
  // Empty for the interpreter.
  TaskGraph graph;
};

struct DifferingElement {
  // In the row-major order of the view or tensor.
  std::uint64_t position;
  std::string left;
  std::string right;
};

struct Difference {
  std::string left_name;
  std::string right_name;
  // Empty if no one task shows it.
  std::optional<SubmissionPath> task;
  // One or two sentences.
  std::string summary;
  // The first few.
  std::vector<DifferingElement> elements;
};

// The first task, in submission order, whose outputs or verdict differ; failing that, the first
// difference in the verdicts or results. Empty if the sides agree.
//
// Unordered tasks may declare one view and write different parts of it. In such a view, an element
// that the task left as it found it on either side is not counted as its output.
[[nodiscard]] std::optional<Difference> first_difference(const Side& left, const Side& right);

}  // namespace lockstep::conformance
