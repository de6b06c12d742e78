// How far a right result may be from the interpreter's, element by element. Only float reductions
// that may run in either order, and whose sum depends on the order, make it more than zero. From
// there it spreads, as a worst-case bound on rounding, to whatever is computed from their sum.
#pragma once

#include <vector>

#include "props/reference/conflicts.h"
#include "props/reference/kernels.h"

namespace lockstep::props {

class Tolerances {
 public:
  // Without `order`, any two reductions with no other access between them count as unordered. Both
  // must outlive this object.
  Tolerances(Memory& memory, const Conflicts* order) : memory_(memory), order_(order) {}

  // Call it just before the launch is executed.
  void follow(const Launch& launch, const TaskPath& path);

  // For a launch that may or may not run: what it writes may be anything.
  void give_up_on(const Launch& launch);

  [[nodiscard]] double of(const Place& place, std::size_t position);

 private:
  [[nodiscard]] double size_of(const Place& place, std::size_t position);
  void assign(const Place& place, std::size_t position, double tolerance);
  [[nodiscard]] double of_sum(const Launch& launch, std::size_t position);
  [[nodiscard]] double of_products(const Launch& launch, std::size_t position);
  void follow_reduction(const Launch& launch, const TaskPath& path);

  Memory& memory_;
  const Conflicts* order_;
  std::vector<TaskPath> reductions_;
};

}  // namespace lockstep::props
