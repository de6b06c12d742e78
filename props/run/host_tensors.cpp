#include "props/run/host_tensors.h"

#include <algorithm>

#include "props/program/contents.h"
#include "props/program/walk.h"

namespace lockstep::props {

RunArgs declarations_of(const Program& program) {
  RunArgs args;
  for (const Tensor& tensor : program.tensors) {
    if (tensor.direction == Direction::kTemp) continue;
    args.add({tensor.name, tensor.direction, tensor.dtype, to_dims(tensor.shape)});
  }
  return args;
}

bool reads_an_element(const Program& program) {
  return any_value(program,
                   [](const Value& value) { return std::holds_alternative<ElementRead>(value); });
}

HostTensors::HostTensors(const Program& program) : program_(program) {
  tensors_.reserve(program.root.tensors.size());
  for (std::uint32_t index = 0; index < program.tensors.size(); ++index) {
    const Tensor& tensor = program.tensors[index];
    if (tensor.direction == Direction::kTemp) continue;
    tensors_.push_back({TensorIndex{index}, initial_bytes(tensor)});
  }
  const RunArgs declarations = declarations_of(program);
  for (std::size_t index = 0; index < tensors_.size(); ++index) {
    RunTensor tensor = declarations.tensors()[index];
    tensor.source = tensors_[index].bytes;
    tensor.destination = tensors_[index].bytes;
    args_.add(std::move(tensor));
  }
}

std::vector<Output> HostTensors::outputs() const {
  std::vector<Output> outputs;
  outputs.reserve(tensors_.size());
  std::ranges::copy_if(tensors_, std::back_inserter(outputs), [&](const Output& tensor) {
    return is_returned(program_.tensor(tensor.tensor).direction);
  });
  return outputs;
}

bool HostTensors::is_untouched() const {
  return std::ranges::all_of(tensors_, [&](const Output& tensor) {
    return holds_contents(program_.tensor(tensor.tensor), tensor.bytes);
  });
}

void HostTensors::reset() {
  for (Output& tensor : tensors_) write_contents(program_.tensor(tensor.tensor), tensor.bytes);
}

}  // namespace lockstep::props
