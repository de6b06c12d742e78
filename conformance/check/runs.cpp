#include "conformance/check/runs.h"

#include <algorithm>
#include <cstring>

#include "runtime/base/memory.h"
#include "runtime/tensor/footprint.h"

namespace lockstep::conformance {
namespace {

template <class Visit>
void with_bits_of_width(std::int64_t width, const Visit& visit) {
  switch (width) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

// Nearly every stretch is all equal or all different, which a loop without branches finds fast.
template <class Differs>
void add_differing(const Runs& runs, Runs& found, const Differs& differs) {
  constexpr std::int64_t kStretch = 256;
  for (const Run& run : runs) {
    for (std::int64_t begin = run.begin; begin < run.end; begin += kStretch) {
      const std::int64_t end = std::min(run.end, begin + kStretch);
      std::uint32_t count = 0;
      for (std::int64_t at = begin; at < end; ++at) count += differs(at) ? 1 : 0;
      if (count == 0) continue;
      if (count == end - begin) {
        append(found, {begin, end});
        continue;
      }
      for (std::int64_t at = begin; at < end; ++at) {
        if (differs(at)) append(found, {at, at + 1});
      }
    }
  }
}

}  // namespace

void add_view(Runs& runs, const LayoutRecord& view, std::int64_t offset) {
  if (view.elements == 0) return;
  if (view.contiguous != 0) {
    runs.push_back({offset, offset + view.elements});
    return;
  }
  const Footprint footprint(view.layout);
  const std::int64_t length = footprint.run_length();
  footprint.for_each_run(offset, [&](std::int64_t at) { runs.push_back({at, at + length}); });
}

void normalise(Runs& runs) {
  if (runs.size() < 2) return;
  if (!std::ranges::is_sorted(runs, {}, &Run::begin)) std::ranges::sort(runs, {}, &Run::begin);
  std::size_t last = 0;
  for (const Run& run : std::span(runs).subspan(1)) {
    if (run.begin > runs[last].end)
      runs[++last] = run;
    else
      runs[last].end = std::max(runs[last].end, run.end);
  }
  runs.resize(last + 1);
}

void subtract(const Runs& from, const Runs& removed, Runs& result) {
  result.clear();
  auto hole = removed.begin();
  for (Run rest : from) {
    if (hole != removed.end() && hole->end <= rest.begin)
      hole = std::ranges::upper_bound(hole, removed.end(), rest.begin, {}, &Run::end);
    for (; hole != removed.end() && hole->begin < rest.end; ++hole) {
      append(result, {rest.begin, hole->begin});
      rest.begin = hole->end;
      if (hole->end > rest.end) break;
    }
    append(result, rest);
  }
}

Runs without(const Runs& from, const Runs& removed) {
  Runs result;
  subtract(from, removed, result);
  return result;
}

Runs common(const Runs& left, const Runs& right) { return without(left, without(left, right)); }

Runs either(Runs left, const Runs& right) {
  add_all(left, right);
  normalise(left);
  return left;
}

Runs shifted(Runs runs, std::int64_t distance) {
  for (Run& run : runs) run = {run.begin + distance, run.end + distance};
  return runs;
}

Runs coarsened(const Runs& runs, std::int64_t size) {
  Runs groups;
  for (const Run& run : runs) append(groups, {run.begin / size, (run.end + size - 1) / size});
  return groups;
}

std::uint64_t count_of(const Runs& runs) {
  std::uint64_t count = 0;
  for (const Run& run : runs) count += run.end - run.begin;
  return count;
}

void ElementArray::fill(const Runs& runs, std::uint64_t bits) const {
  if (bits == 0) {
    for (const Run& run : runs) std::memset(at(run.begin), 0, (run.end - run.begin) * width);
    return;
  }
  with_bits_of_width(width, [&]<class Bits>(Bits) {
    Bits* elements = records_at<Bits>(origin);
    for (const Run& run : runs)
      std::fill(elements + run.begin, elements + run.end, static_cast<Bits>(bits));
  });
}

void ElementArray::copy_from(const ElementArray& source, const Runs& runs) const {
  for (const Run& run : runs)
    std::memcpy(at(run.begin), source.at(run.begin), (run.end - run.begin) * width);
}

Runs ElementArray::differing(const Runs& runs, std::uint64_t bits) const {
  Runs found;
  with_bits_of_width(width, [&]<class Bits>(Bits) {
    const Bits* elements = records_at<Bits>(origin);
    add_differing(runs, found,
                  [=](std::int64_t at) { return elements[at] != static_cast<Bits>(bits); });
  });
  return found;
}

Runs ElementArray::differing(const Runs& runs, const ElementArray& other) const {
  Runs found;
  const auto is_equal = [&](const Run& run) {
    return std::memcmp(at(run.begin), other.at(run.begin), (run.end - run.begin) * width) == 0;
  };
  if (std::ranges::all_of(runs, is_equal)) return found;
  with_bits_of_width(width, [&]<class Bits>(Bits) {
    const Bits* left = records_at<Bits>(origin);
    const Bits* right = records_at<Bits>(other.origin);
    add_differing(runs, found, [=](std::int64_t at) { return left[at] != right[at]; });
  });
  return found;
}

}  // namespace lockstep::conformance
