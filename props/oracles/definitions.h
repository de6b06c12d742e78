#pragma once

#include <map>

#include "runtime/packet/image_bytes.h"

namespace lockstep::props {

// The Definitions in an image that a builder made, read from the bytes that go to the device. It
// borrows them.
class Definitions {
 public:
  explicit Definitions(const Image& image) {
    for (std::span<const std::byte> rest = image.definitions; !rest.empty();) {
      const DefinitionView definition = reopen_definition(rest.data());
      images_.emplace(definition.header->id, definition.image);
      rest = rest.subspan(definition.header->bytes);
    }
  }

  // Null unless the task is a graph call.
  [[nodiscard]] const Image* callee_of(const Image& caller, const TaskRecord& task) const {
    if (task.kind != TaskKind::kGraph) return nullptr;
    return &images_.at(caller.calls[task.call()].definition);
  }

 private:
  std::map<DefinitionId, Image> images_;
};

}  // namespace lockstep::props
