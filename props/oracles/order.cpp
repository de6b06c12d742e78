#include "props/oracles/order.h"

#include <fmt/core.h>

namespace lockstep::props {

Complaint check_order(const Conflicts& conflicts, const Image& image) {
  // Per record of the image, the submitted tasks that are complete once it is.
  std::vector<BitSet> done_by(image.tasks.size());
  std::size_t number = 0;
  for (std::size_t index = 0; index < image.tasks.size(); ++index) {
    BitSet& done = done_by[index];
    for (const std::uint32_t producer : image.producers_of(image.tasks[index])) {
      done.insert_all(done_by[producer]);
    }
    if (image.tasks[index].kind == TaskKind::kJoin) continue;
    if (number == conflicts.closure.size()) return "the image has more tasks than the program";
    const BitSet& wanted = conflicts.closure[number];
    if (done != wanted) {
      std::size_t earlier = number - 1;
      while (done.contains(earlier) == wanted.contains(earlier)) --earlier;
      return wanted.contains(earlier)
                 ? fmt::format("task {} must wait for task {}, and does not", number, earlier)
                 : fmt::format("task {} waits for task {}, and need not", number, earlier);
    }
    done.insert(number++);
  }
  if (number != conflicts.closure.size()) return "the image has fewer tasks than the program";
  return std::nullopt;
}

}  // namespace lockstep::props
