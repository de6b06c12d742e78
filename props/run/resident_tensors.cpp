#include "props/run/resident_tensors.h"

namespace lockstep::props {

ResidentTensors::~ResidentTensors() {
  for (const RunTensor& tensor : args_.tensors()) {
    if (!tensor.resident) continue;
    invariant(worker_.free(*tensor.resident).has_value(), "what was allocated can be freed");
  }
}

Status ResidentTensors::place(std::uint32_t which) {
  for (RunTensor tensor : on_host_.tensors()) {
    if (!tensor.source.empty() && (which >> args_.tensors().size() % 32 & 1) != 0) {
      Result<DeviceAddress> address = worker_.malloc(tensor.source.size());
      LOCKSTEP_TRY(address);
      tensor = {tensor.name, tensor.direction, tensor.dtype, tensor.shape, {}, {}, *address};
    }
    args_.add(std::move(tensor));
  }
  for (std::size_t index = 0; index < args_.tensors().size(); ++index) {
    const RunTensor& tensor = args_.tensors()[index];
    if (!tensor.resident || !is_staged(tensor.direction)) continue;
    LOCKSTEP_TRY(worker_.copy_to(*tensor.resident, on_host_.tensors()[index].source));
  }
  return {};
}

Status ResidentTensors::download() {
  for (std::size_t index = 0; index < args_.tensors().size(); ++index) {
    const RunTensor& tensor = args_.tensors()[index];
    if (!tensor.resident || !is_returned(tensor.direction)) continue;
    LOCKSTEP_TRY(worker_.copy_from(on_host_.tensors()[index].destination, *tensor.resident));
  }
  return {};
}

}  // namespace lockstep::props
