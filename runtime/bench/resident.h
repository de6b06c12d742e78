#pragma once

#include "runtime/bench/or_throw.h"
#include "runtime/worker/worker.h"

namespace lockstep::bench {

// Copies of a run's host tensors on a device, which frees them when it ends. Borrows both.
class ResidentCopies {
 public:
  ResidentCopies(Device& device, const RunArgs& host) : device_(device), host_(host) {
    for (const RunTensor& tensor : host.tensors()) {
      const DeviceAddress address =
          or_throw(device.malloc(std::max(tensor.source.size(), tensor.destination.size())));
      or_throw(device.copy_to(address, tensor.source));
      args_.add({tensor.name, tensor.direction, tensor.dtype, tensor.shape, {}, {}, address});
    }
  }

  [[nodiscard]] const RunArgs& args() const { return args_; }

  // Runs the first time, and replays after that.
  void run_or_replay(Worker& worker, const Orchestrate& orchestrate, const RunOptions& options) {
    or_throw(has_run_ ? worker.replay(options) : worker.run(args_, orchestrate, options));
    has_run_ = true;
  }

  void copy_back() const {
    for (std::size_t i = 0; i < args_.tensors().size(); ++i) {
      if (host_.tensors()[i].destination.empty()) continue;
      or_throw(device_.copy_from(host_.tensors()[i].destination, *args_.tensors()[i].resident));
    }
  }

 private:
  Device& device_;
  const RunArgs& host_;
  RunArgs args_;
  bool has_run_ = false;
};

}  // namespace lockstep::bench
