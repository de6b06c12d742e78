// Collects findings, one for each cause, in the user's own names.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>

#include "conformance/check/check.h"
#include "conformance/check/flat_graph.h"

namespace lockstep::conformance {

// A task, and perhaps one of its tensor arguments.
struct Party {
  std::uint32_t task;
  std::uint32_t arg = kNoIndex;
};

class Findings {
 public:
  // Both must outlive it.
  Findings(const FlatGraph& graph, const CheckOptions& options)
      : graph_(graph), options_(options) {}

  // Occurrences have one cause if they are of one kind and their parties look alike: the same
  // kernels, submitted from the same line, on tensors whose names differ at most in digits.
  [[nodiscard]] std::string cause_of(std::string_view kind,
                                     std::initializer_list<Party> parties) const;
  // Calls `make` only for an occurrence that is its cause's first so far, by the last party.
  void add(std::string_view kind, std::initializer_list<Party> parties,
           const std::function<Finding()>& make, std::uint64_t count = 1);

  [[nodiscard]] FindingAccess access(std::string role, Party party) const;
  // For runs that are not empty.
  [[nodiscard]] FindingElements elements(std::uint32_t tensor, const Runs& runs) const;
  // `task 3 "softmax"`, or `node 1 "exp" of task 3`, by its name or else its kernel's.
  [[nodiscard]] std::string title(std::uint32_t task) const;
  [[nodiscard]] std::string tensor_name(std::uint32_t tensor) const;
  // Numbers the task of a finding that came from the runtime.
  void place(FindingAccess& access) const;

  // In submission order.
  [[nodiscard]] std::vector<Finding> take();

 private:
  struct Entry {
    std::uint32_t position = kNoIndex;
    std::uint64_t count = 0;
    Finding finding;
  };

  [[nodiscard]] TaskLabel label_of(std::uint32_t task) const;
  [[nodiscard]] std::string describe(std::uint32_t task) const;

  const FlatGraph& graph_;
  const CheckOptions& options_;
  std::map<std::string, Entry> entries_;
};

// "read", "write", "update", "reduction" or "predicate".
[[nodiscard]] std::string role_of(const FlatGraph& graph, Party party);
[[nodiscard]] std::string_view key_of(const Definition& definition);

}  // namespace lockstep::conformance
