#pragma once

#include "runtime/worker/worker.h"

namespace lockstep::props {

// A run's arguments with some of them moved to device memory, which it frees when it ends. The
// worker and the host's tensors must outlive it.
class ResidentTensors {
 public:
  ResidentTensors(Worker& worker, const RunArgs& on_host) : worker_(worker), on_host_(on_host) {}
  ResidentTensors(const ResidentTensors&) = delete;
  ResidentTensors& operator=(const ResidentTensors&) = delete;
  ~ResidentTensors();

  // Once. Tensor n moves if it has any bytes and bit n mod 32 of `which` is set.
  [[nodiscard]] Status place(std::uint32_t which);
  // Copies those that are returned to the host.
  [[nodiscard]] Status download();

  [[nodiscard]] const RunArgs& args() const { return args_; }

 private:
  Worker& worker_;
  const RunArgs& on_host_;
  RunArgs args_;
};

}  // namespace lockstep::props
