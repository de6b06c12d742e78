#include "runtime/build/lease.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {

std::unique_ptr<HostBuild> BuildStorage::take() {
  const std::scoped_lock lock(mutex_);
  return spare_ != nullptr ? std::move(spare_) : std::make_unique<HostBuild>();
}

void BuildStorage::give_back(std::unique_ptr<HostBuild> build) noexcept {
  const std::scoped_lock lock(mutex_);
  spare_ = std::move(build);
}

Status BuildLease::check_made_for(const RunArgs& args) const {
  if (build_ == nullptr)
    return fail(ErrorCode::kInvalidState, "the build has been moved elsewhere");
  if (!std::ranges::equal(args.scalars(), build_->scalars)) {
    return fail(ErrorCode::kInvalidArgument,
                "the graph was built with other scalars; build it again");
  }
  const Image image = build_->image.view();
  for (std::uint32_t index = 0; index < std::min(image.argument_count, size32(args.tensors()));
       ++index) {
    const std::string& name = args.tensors()[index].name;
    if (name == image.text_of(image.buffers[index].name)) continue;
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format(
            "tensor {} of the graph is {}, not {}; pass them in the order it was built with", index,
            image.buffer_name(index), in_quotes(name)));
  }
  // A wrong number of tensors is refused with the packet.
  const auto [given, built] =
      std::ranges::mismatch(args.tensors(), build_->shapes, {}, &RunTensor::shape);
  if (given == args.tensors().end() || built == build_->shapes.end()) return {};
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("tensor {}: the graph was built for shape {}, not {}; build it again",
                          in_quotes(given->name), to_string(*built), to_string(given->shape)));
}

Packet BuildLease::serialize() const {
  Packet packet;
  packet.serialize(build_->image.view());
  return packet;
}

}  // namespace lockstep
