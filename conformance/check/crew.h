// Runs all the blocks of one task at once, in place of the cores and the copy engine.
#pragma once

#include <array>
#include <exception>
#include <memory>
#include <vector>

#include "runtime/execute/options.h"
#include "runtime/kernel/table.h"
#include "runtime/schedule/fiber.h"

namespace lockstep::conformance {

// It borrows everything.
struct Launch {
  // As the kernel wrapper was given it.
  std::uint32_t task;
  KernelCall call;
  // By lane.
  std::array<const KernelSpec*, kLanes> kernels;
  std::uint32_t clusters;
  // The caller's own, or empty.
  const KernelWrapper* wrapper;

  [[nodiscard]] bool waits_for_peers() const;
  [[nodiscard]] std::uint32_t lanes() const { return std::popcount(call.lane_mask); }
  // A member is one lane of one block. They are numbered by block and then by lane.
  [[nodiscard]] std::uint32_t members() const { return call.blocks * lanes(); }
  [[nodiscard]] Lane lane_of(std::uint32_t member) const;
};

// Use it from one thread.
class Crew {
 public:
  struct CounterWait {
    std::uint32_t* counter;
    std::uint32_t expected;
  };
  struct Outcome {
    std::vector<CounterWait> waits;
    // What the first member to fail threw.
    std::exception_ptr failure;
    std::uint32_t failed_member = 0;
  };

  Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Runs every member, in rising or falling order, and then the copies that they asked for.
  [[nodiscard]] Outcome run_all(const Launch& launch, std::byte* const* buffers, bool backwards);
  // The same for every `step`th member down from `last`, of a launch that waits for no peers.
  [[nodiscard]] Outcome run_some(const Launch& launch, std::byte* const* buffers,
                                 std::uint32_t last, std::uint32_t step);

 private:
  class Member;

  void begin(const Launch& launch, std::byte* const* buffers);
  [[nodiscard]] Outcome finish();
  // Members that may meet at barriers.
  void run_together(std::uint32_t first, std::uint32_t count, bool backwards);
  [[nodiscard]] bool release_barriers(std::uint32_t count);

  const Launch* launch_ = nullptr;
  std::byte* const* buffers_ = nullptr;
  Outcome outcome_;
  std::vector<ElementCopy> copies_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace lockstep::conformance
