#include "runtime/build/lease.h"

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
  if (std::ranges::equal(args.scalars(), build_->scalars)) return {};
  return fail(ErrorCode::kInvalidArgument,
              "the graph was built with other scalars; build it again");
}

Packet BuildLease::serialize() const {
  Packet packet;
  packet.serialize(build_->image.view());
  return packet;
}

}  // namespace lockstep
