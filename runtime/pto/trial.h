// One run of an executable under some poisoning, and how two such runs differ.
#pragma once

#include <optional>
#include <vector>

#include "runtime/pto/executable.h"

namespace lockstep::pto {

// Stands for Worker::run(), perhaps with instruments.
using Execute = std::function<Result<RunReport>(Worker&, const RunArgs&, const Orchestrate&)>;

struct Trial {
  Poisoning poisoning;
  Result<RunReport> report;
  // By argument; empty for an IN tensor, and all empty after a failure.
  std::vector<std::vector<std::byte>> tensors;

  [[nodiscard]] static Trial run(Executable& executable, const Poisoning& poisoning,
                                 const RunOptions& options, const Execute& execute = {});

  [[nodiscard]] const std::byte* element(std::size_t argument, DType dtype,
                                         std::size_t position) const {
    return &tensors[argument][position * element_bytes(dtype)];
  }
  // Whether an element of an OUT tensor still has the bits that it started with.
  [[nodiscard]] bool kept_poison(const RunTensor& tensor, std::size_t argument,
                                 std::size_t position) const;
};

// Some elements of one of the run's tensors.
struct Elements {
  std::size_t argument;
  std::uint64_t count;
  std::uint32_t first;
  std::uint32_t last;

  // In rising order.
  void add(std::uint32_t position) {
    if (count++ == 0) first = position;
    last = position;
  }
};

// `element [1, 2] of "c"`, or `6 elements of "c", the first at [0, 0]`.
[[nodiscard]] std::string describe(const Elements& elements, const RunArgs& args);

// Floats are compared as numbers, and any NaN is like any other.
[[nodiscard]] bool are_alike(const std::byte* left, const std::byte* right, DType dtype);

// In the first tensor that has any, the elements in which two successful trials differ, apart from
// those that both left unwritten. With `again`, a repetition of `base`, it also leaves out the
// tensors that vary by themselves.
[[nodiscard]] std::optional<Elements> find_difference(const RunArgs& args, const Trial& base,
                                                      const Trial& other,
                                                      const Trial* again = nullptr);

}  // namespace lockstep::pto
