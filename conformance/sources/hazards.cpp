#include "conformance/sources/hazards.h"

namespace lockstep::conformance {

std::set<std::uint32_t> Hazards::add(std::uint32_t task, std::span<const Touch> touches) {
  std::set<std::uint32_t> needed;
  std::set<std::uint32_t> inferred;
  for (const Touch& touch : touches) {
    std::vector<History>& histories = buffers_[touch.buffer];
    for (const props::Element element : touch.elements) {
      if (element >= histories.size()) histories.resize(element + 1);
      const History& history = histories[element];
      if (history.writer) {
        const bool is_found = history.writer_is_tracked && touch.is_tracked && reads(touch.access);
        (is_found ? inferred : needed).insert(*history.writer);
      }
      if (writes(touch.access)) needed.insert(history.readers.begin(), history.readers.end());
    }
  }
  for (const Touch& touch : touches) {
    for (const props::Element element : touch.elements) {
      History& history = buffers_[touch.buffer][element];
      if (writes(touch.access)) {
        history = {task, touch.is_tracked};
      } else if (history.writer != task) {
        history.readers.push_back(task);
      }
    }
  }
  std::erase_if(needed, [&inferred](std::uint32_t earlier) { return inferred.contains(earlier); });
  return needed;
}

}  // namespace lockstep::conformance
