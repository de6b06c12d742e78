#pragma once

#include <memory>
#include <mutex>

#include "runtime/build/host_build.h"
#include "runtime/build/run_args.h"
#include "runtime/packet/packet.h"

namespace lockstep {

// Where a builder's storage waits between builds.
class BuildStorage {
 public:
  // Never null.
  [[nodiscard]] std::unique_ptr<HostBuild> take();
  void give_back(std::unique_ptr<HostBuild> build) noexcept;

 private:
  std::mutex mutex_;
  std::unique_ptr<HostBuild> spare_;
};

// A finished build, which never changes. It has the builder's storage on loan and returns it when
// it ends; a build made meanwhile gets other storage. It may outlive its builder, and any thread
// may read it or end it.
class BuildLease {
 public:
  BuildLease(std::unique_ptr<HostBuild> build, std::shared_ptr<BuildStorage> lender)
      : build_(std::move(build)), lender_(std::move(lender)) {}
  BuildLease(BuildLease&&) noexcept = default;
  BuildLease& operator=(BuildLease&&) noexcept = default;
  ~BuildLease() {
    if (build_ != nullptr) lender_->give_back(std::move(build_));
  }

  // Null after a move.
  [[nodiscard]] const HostBuild* get() const { return build_.get(); }
  const HostBuild& operator*() const { return *build_; }
  const HostBuild* operator->() const { return build_.get(); }

  // Refuses a lease that was moved from, and scalars or shapes other than those it was built with.
  [[nodiscard]] Status check_made_for(const RunArgs& args) const;

  // Its unbound packet. The same program always gives the same bytes.
  [[nodiscard]] Packet serialize() const;

 private:
  std::unique_ptr<HostBuild> build_;
  std::shared_ptr<BuildStorage> lender_;
};

}  // namespace lockstep
