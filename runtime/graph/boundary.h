#pragma once

#include <string>
#include <vector>

#include "runtime/build/recorder.h"

namespace lockstep {

// The tensors and scalars of one graph call, as its caller sees them.
//
// Tensors on one buffer form a stretch of it, from the first element of any to the last. A
// Definition is recorded against stretches, so it fits every call whose tensors have the same
// layouts and lie in their stretches in the same way, wherever those are.
class Boundary {
 public:
  struct Stretch {
    // The tensor that starts it.
    std::uint8_t first_tensor;
    // Its serial.
    std::uint32_t buffer;
    std::uint32_t start;
    std::uint32_t end;
  };

  // Allocates the call's new tensors. Returns false after it has refused the call.
  bool gather(Recorder& caller, const TaskArgs& args);

  // Appends all that a Definition depends on.
  void append_to_key(std::string& key) const;

  // Declares the stretches in a body's recorder, and gives the body's view of the boundary.
  void mirror_in(Recorder& body, std::vector<Tensor>& tensors,
                 std::vector<TaskScalar>& scalars) const;

  [[nodiscard]] std::span<const Tensor> tensors() const { return tensors_; }
  [[nodiscard]] std::span<const Stretch> stretches() const { return stretches_; }
  // Per tensor.
  [[nodiscard]] std::span<const std::uint8_t> stretch_indices() const { return stretch_of_; }
  // With the values that they have in this call.
  [[nodiscard]] std::span<const ScalarRecord> scalars() const { return scalars_; }

 private:
  void add(const Tensor& tensor);
  [[nodiscard]] std::uint32_t offset_in_stretch(std::size_t tensor) const;

  std::vector<Tensor> tensors_;
  std::vector<std::uint8_t> stretch_of_;
  std::vector<Stretch> stretches_;
  std::vector<ScalarRecord> scalars_;
};

}  // namespace lockstep
