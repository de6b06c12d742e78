#pragma once

#include <span>
#include <vector>

#include "props/program/program.h"

namespace lockstep::fuzz {

// What some pieces of memory held when they were added. They must live until it is cleared, which
// keeps its storage.
class Snapshot {
 public:
  void clear() {
    pieces_.clear();
    saved_.clear();
  }

  void add(std::span<const std::byte> piece) {
    if (piece.empty()) return;
    pieces_.push_back(piece);
    saved_.insert(saved_.end(), piece.begin(), piece.end());
  }

  [[nodiscard]] bool is_unchanged() const {
    std::span<const std::byte> rest = saved_;
    for (const std::span<const std::byte> piece : pieces_) {
      if (!props::same_bytes(piece, rest.first(piece.size()))) return false;
      rest = rest.subspan(piece.size());
    }
    return true;
  }

 private:
  std::vector<std::span<const std::byte>> pieces_;
  props::Bytes saved_;
};

}  // namespace lockstep::fuzz
