#pragma once

#include <span>

#include "props/reference/selection.h"

namespace lockstep::props {

// No view runs backwards, so its first element is its least and its last the greatest. This says
// whether it has all of those between, in whatever order, and at least one.
[[nodiscard]] inline bool fills_its_stretch(std::span<const Element> elements) {
  return !elements.empty() && elements.back() - elements.front() == elements.size() - 1;
}

// Visits the view's entries in a list that has one for each element of its buffer, in any order.
template <class Entry, class Visit>
void for_each_entry(std::span<Entry> entries, const Selection& view, const Visit& visit) {
  if (fills_its_stretch(view.elements)) {
    for (Entry& entry : entries.subspan(view.elements.front(), view.elements.size())) visit(entry);
  } else {
    for (const Element element : view.elements) visit(entries[element]);
  }
}

}  // namespace lockstep::props
