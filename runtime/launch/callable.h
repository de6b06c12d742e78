#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "runtime/build/builder.h"
#include "runtime/device/capacity.h"

namespace lockstep {

// A launch's graph, with its labels if it was built here.
struct LaunchGraph {
  Packet packet;
  std::optional<BuildLease> build;
  Requirements requirements;
  // Where the launch's tensors are.
  std::vector<Region> regions;
};

// What kernel mode launches: an orchestration with its signature, or a stored packet.
class Callable {
 public:
  // The orchestration runs on the host at each launch.
  Callable(std::vector<Direction> directions, std::uint32_t scalars, Orchestrate orchestrate)
      : directions_(std::move(directions)), scalars_(scalars), source_(std::move(orchestrate)) {}
  // Copies and validates untrusted bytes. Every kernel that they name must be registered.
  [[nodiscard]] static Result<Callable> from_packet(std::span<const std::byte> bytes,
                                                    const KernelTable& kernels);

  [[nodiscard]] std::span<const Direction> directions() const { return directions_; }

  // The unbound graph for these arguments, which must fit the signature and all be resident. It
  // touches no device, so the orchestration can read elements only of tensors that have a source
  // too.
  [[nodiscard]] Result<LaunchGraph> graph_for(const RunArgs& args, Builder& builder) const;

 private:
  Callable() = default;
  [[nodiscard]] Status check(const RunArgs& args) const;

  std::vector<Direction> directions_;
  std::uint32_t scalars_ = 0;
  std::variant<Orchestrate, Packet> source_;
};

}  // namespace lockstep
