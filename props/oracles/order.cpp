#include "props/oracles/order.h"

#include <fmt/core.h>

#include "props/oracles/definitions.h"

namespace lockstep::props {
namespace {

Complaint check_frame(const Conflicts& conflicts, const Image& image,
                      const Definitions& definitions, std::string_view noun) {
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
                 ? fmt::format("{0} {1} must wait for {0} {2}, and does not", noun, number, earlier)
                 : fmt::format("{0} {1} waits for {0} {2}, and need not", noun, number, earlier);
    }
    const Image* callee = definitions.callee_of(image, image.tasks[index]);
    if (callee != nullptr || !conflicts.inner[number].closure.empty()) {
      const Complaint inside = check_frame(
          conflicts.inner[number], callee != nullptr ? *callee : Image(), definitions, "node");
      if (inside) return fmt::format("{} {}: {}", noun, number, *inside);
    }
    done.insert(number++);
  }
  if (number != conflicts.closure.size()) return "the image has fewer tasks than the program";
  return std::nullopt;
}

}  // namespace

Complaint check_order(const Conflicts& conflicts, const Image& image) {
  return check_frame(conflicts, image, Definitions(image), "task");
}

}  // namespace lockstep::props
