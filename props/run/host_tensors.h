#pragma once

#include <vector>

#include "props/program/program.h"
#include "props/reference/interpreter.h"
#include "runtime/build/run_args.h"

namespace lockstep::props {

// A program's in, out and inout tensors, with no contents: enough to build it, unless it reads an
// element.
[[nodiscard]] RunArgs declarations_of(const Program& program);
[[nodiscard]] bool reads_an_element(const Program& program);

// The caller's memory for those tensors. The program must outlive it.
class HostTensors {
 public:
  explicit HostTensors(const Program& program);
  HostTensors(const HostTensors&) = delete;
  HostTensors& operator=(const HostTensors&) = delete;
  ~HostTensors() = default;

  [[nodiscard]] const RunArgs& args() const { return args_; }
  // Each out and inout tensor as it is now, in order of declaration.
  [[nodiscard]] std::vector<Output> outputs() const;
  // Whether every tensor holds what the program gave it.
  [[nodiscard]] bool is_untouched() const;
  void reset();

 private:
  const Program& program_;
  std::vector<Output> tensors_;
  RunArgs args_;
};

// The runtime's form of a shape or a permutation.
[[nodiscard]] inline Dims to_dims(const std::vector<std::uint32_t>& values) {
  return Dims::from(std::span(values));
}

}  // namespace lockstep::props
