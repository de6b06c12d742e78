#include "runtime/pto/executable.h"

#include <fmt/core.h>

#include <bit>

#include "runtime/pto/object.h"

namespace lockstep::pto {
namespace {

Status check(const RunTensor& tensor) {
  const std::optional<Layout> layout = Layout::dense(tensor.dtype, tensor.shape);
  const std::size_t bytes =
      layout ? std::size_t{layout->elements()} * element_bytes(tensor.dtype) : 0;
  if (layout && !tensor.resident &&
      (!is_staged(tensor.direction) || tensor.source.size() == bytes) &&
      (!is_returned(tensor.direction) || tensor.destination.size() == bytes)) {
    return {};
  }
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("tensor {} must be host memory of the size that its dtype and shape give",
                          in_quotes(tensor.name)));
}

}  // namespace

Executable::Executable(Worker& worker, RunArgs callers, Monitor* monitor)
    : worker_(worker), callers_(std::move(callers)) {
  std::vector<std::string> names;
  for (const RunTensor& tensor : callers_.tensors()) {
    const std::size_t bytes =
        is_staged(tensor.direction) ? tensor.source.size() : tensor.destination.size();
    // One more, so that each has addresses of its own even if it is empty.
    const std::span<std::byte> copy = std::span(copies_.emplace_back(bytes + 1)).first(bytes);
    staged_.add({tensor.name, Direction::kInOut, tensor.dtype, tensor.shape, copy, copy});
    directions_.push_back(tensor.direction);
    names.push_back(tensor.name);
  }
  for (const Scalar scalar : callers_.scalars()) staged_.scalar(scalar.bits());
  kernels_ = std::make_shared<Kernels>(worker.arch(), monitor, std::move(names));
}

Result<std::unique_ptr<Executable>> Executable::load(Worker& worker, const Objects& objects,
                                                     RunArgs callers, Monitor* monitor) {
  for (const RunTensor& tensor : callers.tensors()) LOCKSTEP_TRY(check(tensor));
  std::unique_ptr<Executable> loaded(new Executable(worker, std::move(callers), monitor));
  LOCKSTEP_TRY(loaded->load_orchestration(objects));
  LOCKSTEP_TRY(loaded->kernels_->add(objects.kernels, worker.kernels()));
  loaded->stage();
  return loaded;
}

Status Executable::load_orchestration(const Objects& objects) {
  const Monitor::Visit visit(kernels_->monitor(), Monitor::Activity::kLoading, objects.name);
  Result<Object> object = Object::load(objects.orchestration, objects.name);
  LOCKSTEP_TRY(object);
  code_ = {objects.name,
           std::bit_cast<abi::RunOrchestration>(object->symbol("lockstep_pto_orchestrate_v1")),
           object->symbol(objects.entry.c_str()), object->symbol("aicpu_orchestration_config")};
  if (code_.guard != nullptr && code_.entry != nullptr) return {};
  return fail(ErrorCode::kInvalidProgram,
              code_.guard == nullptr
                  ? fmt::format("{} does not include this version's pto_orchestration_api.h",
                                in_quotes(objects.name))
                  : fmt::format("{} has no extern \"C\" function {}; give its name as \"entry\"",
                                in_quotes(objects.name), in_quotes(objects.entry)));
}

void Executable::stage(const Poisoning& poisoning) {
  poisoning_ = poisoning;
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    const RunTensor& tensor = callers_.tensors()[index];
    std::byte* copy = copies_[index].data();
    if (is_staged(tensor.direction)) {
      copy_bytes(copy, tensor.source);
      continue;
    }
    const std::size_t width = element_bytes(tensor.dtype);
    for (std::size_t position = 0; position < tensor.destination.size() / width; ++position) {
      const std::uint64_t bits = output_poison(tensor.dtype, poisoning, index, position);
      std::memcpy(copy + position * width, &bits, width);
    }
  }
}

Orchestrate Executable::orchestration() {
  return [this](Orchestration& top) {
    observed_ = {};
    kernels_->begin_run();
    const RunInputs inputs{staged_, directions_, poisoning_, least_logged, keeps_boundaries};
    Session(top, code_, *kernels_, inputs, observed_).orchestrate();
  };
}

}  // namespace lockstep::pto
