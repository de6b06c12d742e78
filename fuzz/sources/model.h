// The meaning of a script: its steps one by one, on lists of bytes. It shares no code with
// runtime/pto, and knows nothing of the values that stand for unwritten memory there.
#pragma once

#include <set>

#include "fuzz/sources/memory.h"

namespace lockstep::fuzz::sources {

// What the layer should notice about graph calls that the reference would get wrong.
struct GraphRemarks {
  Claim frozen_scalar = Claim::kNo;
  Claim changing_body = Claim::kNo;
  Claim undeclared_boundary = Claim::kNo;
};

// It follows a script as that is generated, and takes no step once it has ended.
class ScriptModel {
 public:
  ScriptModel(std::span<const ScriptTensor> tensors, bool is_streamed);

  void take(const ScriptStep& step);
  // The same for a scope or a call, whose body `fill` makes and gives to take() step by step.
  void take_while_filling(const ScriptStep& step, const std::function<void()>& fill);

  // Whether this get or set would be refused for the tasks before it.
  [[nodiscard]] Claim conflict_of(const ScriptStep& step) const;
  // Whether the model could say what comes of this get or set.
  [[nodiscard]] bool can_predict(const ScriptStep& step) const;
  [[nodiscard]] bool is_gotten_tainted() const { return taint_of(gotten_) != Taint::kClean; }
  [[nodiscard]] bool has_ended() const { return error || makes_a_mistake; }

  // The live ones, as a view counts them.
  std::vector<ModelBuffer> buffers;
  std::optional<ExpectedError> error;
  bool makes_a_mistake = false;
  std::uint32_t completed = 0;
  // The buffers that an uninitialized-read may name.
  std::set<std::string> undefined;
  GraphRemarks remarks;

 private:
  struct Call {
    const ScriptStep* step;
    std::uint32_t repetition;
    std::size_t first_local;
  };

  void add_buffer(std::string name, Direction direction, DType dtype, const Sizes& shape);
  void add_temporary(const Fresh& fresh, std::size_t output);
  void claim(std::uint32_t index, const Footprint& footprint, bool writes, bool is_recast);
  void claim(const ScriptArgument& argument);
  void refuse(ErrorCode code, std::string phrase) { error = {code, {std::move(phrase)}}; }

  void submit(const ScriptStep& step);
  void note_node(const ScriptStep& step);
  void run(const ScriptStep& step, std::span<const ScriptView> views);
  void compute(const ScriptStep& step, std::span<const ScriptView> views, Taint whether);
  void access_element(const ScriptStep& step);
  void poll(const ScriptStep& step);
  [[nodiscard]] std::uint8_t& counter(std::uint32_t index) {
    return buffers[0].cells[4 * index].value;
  }

  bool is_streamed_;
  std::vector<Call> calls_;
  std::uint32_t tasks_ = 0;
  std::uint32_t origins_ = 1;
  std::array<Cell, 8> gotten_{};
};

}  // namespace lockstep::fuzz::sources
