#include "runtime/pto/trial.h"

#include <cmath>

#include "runtime/tensor/part_label.h"

namespace lockstep::pto {

Trial Trial::run(Executable& executable, const Poisoning& poisoning, const RunOptions& options,
                 const Execute& execute) {
  executable.stage(poisoning);
  Worker& worker = executable.worker();
  const Orchestrate orchestrate = executable.orchestration();
  Trial trial{poisoning, execute ? execute(worker, executable.args(), orchestrate)
                                 : worker.run(executable.args(), orchestrate, options)};
  const std::span<const RunTensor> declared = executable.callers().tensors();
  trial.tensors.resize(declared.size());
  for (std::size_t index = 0; trial.report && index < declared.size(); ++index) {
    if (!is_returned(declared[index].direction)) continue;
    const std::span<const std::byte> result = executable.args().tensors()[index].destination;
    trial.tensors[index].assign(result.begin(), result.end());
  }
  return trial;
}

bool Trial::kept_poison(const RunTensor& tensor, std::size_t argument, std::size_t position) const {
  if (tensor.direction != Direction::kOut) return false;
  const std::uint64_t bits = output_poison(tensor.dtype, poisoning, argument, position);
  return std::memcmp(element(argument, tensor.dtype, position), &bits,
                     element_bytes(tensor.dtype)) == 0;
}

std::string describe(const Elements& elements, const RunArgs& args) {
  const RunTensor& tensor = args.tensors()[elements.argument];
  return describe_part(in_quotes(tensor.name), *Layout::dense(tensor.dtype, tensor.shape),
                       elements.count, elements.first);
}

bool are_alike(const std::byte* left, const std::byte* right, DType dtype) {
  if (std::memcmp(left, right, element_bytes(dtype)) == 0) return true;
  if (kind_of(dtype) != NumberKind::kFloat) return false;
  const double first = decode_element(left, dtype).to_double();
  const double second = decode_element(right, dtype).to_double();
  return first == second || (std::isnan(first) && std::isnan(second));
}

std::optional<Elements> find_difference(const RunArgs& args, const Trial& base, const Trial& other,
                                        const Trial* again) {
  for (std::size_t argument = 0; argument < base.tensors.size(); ++argument) {
    if (base.tensors[argument] == other.tensors[argument]) continue;
    if (again != nullptr && base.tensors[argument] != again->tensors[argument]) continue;
    const RunTensor& tensor = args.tensors()[argument];
    const DType dtype = tensor.dtype;
    Elements found{argument};
    for (std::uint32_t at = 0; at < base.tensors[argument].size() / element_bytes(dtype); ++at) {
      const std::byte* value = base.element(argument, dtype, at);
      if (are_alike(value, other.element(argument, dtype, at), dtype) ||
          (base.kept_poison(tensor, argument, at) && other.kept_poison(tensor, argument, at))) {
        continue;
      }
      found.add(at);
    }
    if (found.count != 0) return found;
  }
  return std::nullopt;
}

}  // namespace lockstep::pto
