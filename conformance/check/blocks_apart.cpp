#include "conformance/check/blocks_apart.h"

#include <algorithm>
#include <bit>

namespace lockstep::conformance {
namespace {

struct Written {
  Run run;
  std::uint32_t group;
  // Where its values are kept.
  std::size_t kept_at;
};

// What the groups wrote in one window, in the order in which they did.
struct Log {
  Runs watched;
  std::vector<Written> pieces;
};

// The pieces of one group are apart already.
std::optional<Overlap> find_overlap(std::vector<Written> pieces) {
  std::ranges::sort(pieces, {},
                    [](const Written& own) { return std::pair(own.run.begin, own.group); });
  std::optional<Overlap> overlap;
  const Written* furthest = nullptr;
  for (const Written& piece : pieces) {
    if (furthest != nullptr && piece.run.begin < furthest->run.end &&
        piece.group != furthest->group) {
      if (!overlap) overlap = {.first_group = furthest->group, .second_group = piece.group};
      append(overlap->elements, {piece.run.begin, std::min(piece.run.end, furthest->run.end)});
    }
    if (furthest == nullptr || piece.run.end > furthest->run.end) furthest = &piece;
  }
  return overlap;
}

std::optional<Overlap> find_shared_lines(std::vector<Written> pieces, const Window& window) {
  const std::int64_t length = std::int64_t{kCacheLine} / window.real.width;
  const auto lead =
      static_cast<std::int64_t>(std::bit_cast<std::uintptr_t>(window.real.origin) % kCacheLine) /
      window.real.width;
  for (Written& piece : pieces) {
    piece.run = {(piece.run.begin + lead) / length * length - lead,
                 (piece.run.end + lead + length - 1) / length * length - lead};
  }
  std::optional<Overlap> overlap = find_overlap(std::move(pieces));
  if (overlap) overlap->elements = common(overlap->elements, window.writable);
  return overlap;
}

}  // namespace

std::optional<std::vector<Overlap>> run_apart(Crew& crew, const Launch& launch,
                                              std::uint32_t groups, Shadow& work,
                                              const Shadow& start, bool by_lines,
                                              std::vector<std::byte>& scratch) {
  scratch.clear();
  const std::span<const Window> windows = work.windows();
  std::vector<Log> logs;
  for (const Window& window : windows) logs.push_back({without(window.writable, window.reduced)});

  for (std::uint32_t group = 0; group < groups; ++group) {
    const std::uint32_t last = group + (launch.members() - 1 - group) / groups * groups;
    if (crew.run_some(launch, work.buffers(), last, groups).failure) return std::nullopt;
    for (std::size_t window = 0; window < windows.size(); ++window) {
      Log& log = logs[window];
      if (log.watched.empty()) continue;
      const Runs changed = work[window].differing(log.watched, start[window]);
      for (const Run& run : changed) {
        log.pieces.push_back({run, group, scratch.size()});
        scratch.insert(scratch.end(), work[window].at(run.begin), work[window].at(run.end));
      }
      work[window].copy_from(start[window], changed);
    }
  }

  std::vector<Overlap> overlaps;
  for (std::uint32_t window = 0; window < windows.size(); ++window) {
    const Log& log = logs[window];
    for (const auto& [run, group, kept_at] : log.pieces) {
      const std::size_t bytes = (run.end - run.begin) * work[window].width;
      copy_bytes(work[window].at(run.begin), std::span(scratch).subspan(kept_at, bytes));
    }
    std::optional<Overlap> overlap = find_overlap(log.pieces);
    const Incident::Kind kind =
        overlap ? Incident::Kind::kBlockOverlap : Incident::Kind::kSharedLine;
    if (!overlap && by_lines) overlap = find_shared_lines(log.pieces, windows[window]);
    if (!overlap) continue;
    overlap->kind = kind;
    overlap->window = window;
    overlaps.push_back(std::move(*overlap));
  }
  return overlaps;
}

}  // namespace lockstep::conformance
