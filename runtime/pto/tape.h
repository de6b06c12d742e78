// One graph call. Its body runs every time, onto a tape, and the whole tape is the key of the
// Definition. So no function's address, and nothing that a body reads, can select a stale one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/pto/step.h"

namespace lockstep::pto {

// What the reference would take from the first call with a key and replay for the others.
struct NodeDigest {
  // All of the node but its constant scalars.
  std::uint64_t structure;
  std::uint64_t constants;
  std::source_location site;
};

class Tape {
 public:
  // `call` has the boundary, with the call's number as its last scalar. The body's own temporaries
  // will start at slot `first_local`. `scalars` is where the body reads the boundary's.
  Tape(Step call, std::uint32_t first_local, std::span<const std::uint64_t> scalars);

  // The boundary scalar that this is an untouched copy of, or kNoIndex.
  [[nodiscard]] std::uint32_t forwarded(const std::uint64_t* origin, std::uint64_t bits) const;
  [[nodiscard]] StepScalar call_number() const { return {0, call_.scalars.size() - 1}; }

  // Takes a step as the top level would, with node numbers in `after`. `constants` is a hash of
  // the scalars as the body gave them.
  void add(Step step, std::uint64_t constants = 0);
  // The whole call waits for this task of the top level.
  void wait_for(std::uint64_t id) { call_.after.push_back(id); }
  // Adds a dummy that follows all earlier nodes and precedes all later ones.
  void add_barrier(std::source_location site);
  // Whether a node so far conflicts with this access to a buffer of the top level.
  [[nodiscard]] bool conflicts_with(std::uint32_t slot, Access access) const;

  TaskId submit(Submitter& to, const Player& top) const;

  [[nodiscard]] std::uint32_t nodes() const { return size32(digests_); }
  [[nodiscard]] std::uint32_t first_local() const { return first_local_; }
  [[nodiscard]] std::source_location site() const { return call_.site; }
  [[nodiscard]] const std::vector<Operand>& boundary() const { return call_.operands; }
  [[nodiscard]] std::span<const NodeDigest> digests() const { return digests_; }
  // Calls with other boundaries than the first fall back to ordinary tasks on the reference.
  [[nodiscard]] std::uint64_t boundary_digest() const { return boundary_digest_; }
  // The first slot that the body uses beyond what the boundary's tensors and tags allow.
  [[nodiscard]] std::optional<std::uint32_t> undeclared() const { return undeclared_; }

 private:
  void bind_to_boundary(Operand& operand);

  Step call_;
  std::uint32_t first_local_;
  std::span<const std::uint64_t> scalars_;
  std::uint64_t boundary_digest_;
  std::optional<std::uint32_t> undeclared_;
  std::optional<std::uint32_t> barrier_;
  std::vector<Step> steps_;
  std::vector<NodeDigest> digests_;
  std::vector<std::byte> identity_;
};

}  // namespace lockstep::pto
