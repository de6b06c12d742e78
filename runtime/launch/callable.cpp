#include "runtime/launch/callable.h"

#include <fmt/core.h>

namespace lockstep {

Result<Callable> Callable::from_packet(std::span<const std::byte> bytes,
                                       const KernelTable& kernels) {
  Packet packet(bytes);
  Result<CheckedPacket> checked = CheckedPacket::check(packet, kernels);
  LOCKSTEP_TRY(checked);
  LOCKSTEP_TRY(checked->check_kernels_are_registered());
  Callable callable;
  const Image& image = checked->view().image;
  for (const BufferRecord& buffer : image.buffers.first(image.argument_count)) {
    callable.directions_.push_back(buffer.direction);
  }
  callable.source_ = std::move(packet);
  return callable;
}

Status Callable::check(const RunArgs& args) const {
  if (args.tensors().size() != directions_.size() || args.scalars().size() != scalars_) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("the callable takes {} tensors and {} scalars, not {} and {}",
                    directions_.size(), scalars_, args.tensors().size(), args.scalars().size()));
  }
  for (std::size_t index = 0; index < directions_.size(); ++index) {
    const RunTensor& tensor = args.tensors()[index];
    if (!tensor.resident || tensor.direction != directions_[index]) {
      return fail(ErrorCode::kInvalidArgument,
                  fmt::format("tensor {} must be in device memory, with direction {}", index,
                              name_of(directions_[index])));
    }
  }
  return {};
}

Result<LaunchGraph> Callable::graph_for(const RunArgs& args, Builder& builder) const {
  LOCKSTEP_TRY(check(args));
  LaunchGraph graph;
  if (const Orchestrate* orchestrate = std::get_if<Orchestrate>(&source_)) {
    Result<BuildLease> build = builder.build(args, *orchestrate);
    LOCKSTEP_TRY(build);
    graph.packet = graph.build.emplace(std::move(*build)).serialize();
  } else {
    graph.packet = std::get<Packet>(source_);
  }
  Result<CheckedPacket> checked = CheckedPacket::check(graph.packet, builder.kernels());
  LOCKSTEP_TRY(checked);
  LOCKSTEP_TRY(checked->check_fits(builder.arch()));
  graph.requirements = Requirements::of(*checked, builder.arch());
  const Image& image = checked->view().image;
  for (std::uint32_t index = 0; index < image.argument_count; ++index) {
    const RunTensor& tensor = args.tensors()[index];
    if (const Status fits = tensor.check_against(image.buffers[index]); !fits) {
      return fail(fits.error().code,
                  fmt::format("tensor {}: {}", image.buffer_name(index), fits.error().message));
    }
    graph.regions.push_back(
        {tensor.resident.value_or(DeviceAddress{}), image.buffers[index].bytes()});
  }
  return graph;
}

}  // namespace lockstep
