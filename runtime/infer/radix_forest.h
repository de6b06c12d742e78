#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "runtime/base/memory.h"

namespace lockstep {

// Ordered maps from 32-bit keys to non-zero 32-bit values, as 64-way radix trees in one arena.
// Nearby keys share nodes, and the next key is found with a few bit scans.
class RadixForest {
 public:
  struct Tree {
    std::uint32_t root;
    // Of the key's digit that indexes the root.
    std::uint32_t shift;
  };
  struct Entry {
    std::uint32_t key;
    // Null when there is no entry. Valid until the next add_tree() or slot().
    std::uint32_t* value;
  };

  // Forgets every tree and keeps the storage.
  void clear() { nodes_.resize(1); }

  Tree add_tree(std::uint32_t highest_key) {
    const auto bits = static_cast<std::uint32_t>(std::bit_width(highest_key | 1));
    return {add_node(), (bits - 1) / kDigitBits * kDigitBits};
  }

  // Adds the key if it is absent, with the value 0, which the caller must replace.
  std::uint32_t& slot(Tree tree, std::uint32_t key) {
    std::uint32_t node = tree.root;
    for (std::uint32_t shift = tree.shift;; shift -= kDigitBits) {
      const std::uint32_t digit = key >> shift & kDigitMask;
      nodes_[node].occupied |= std::uint64_t{1} << digit;
      if (shift == 0) return nodes_[node].slots[digit];
      if (nodes_[node].slots[digit] == 0) [[unlikely]] {
        const std::uint32_t child = add_node();
        nodes_[node].slots[digit] = child;
      }
      node = nodes_[node].slots[digit];
    }
  }

  // The entry with the lowest key that is at least `key`, which is at most the tree's highest.
  // Setting a value to 0 removes its entry; this is where the tree notices.
  Entry lower_bound(Tree tree, std::uint32_t key) {
    return lower_bound(tree.root, tree.shift, key);
  }

 private:
  static constexpr std::uint32_t kDigitBits = 6;
  static constexpr std::uint32_t kDigitMask = (1U << kDigitBits) - 1;

  struct Node {
    // A clear bit means that there is no entry below that slot.
    std::uint64_t occupied = 0;
    // Values in a leaf; otherwise children.
    std::array<std::uint32_t, kDigitMask + 1> slots{};
  };

  std::uint32_t add_node() {
    nodes_.emplace_back();
    return size32(nodes_) - 1;
  }

  Entry lower_bound(std::uint32_t index, std::uint32_t shift, std::uint32_t key) {
    Node& node = nodes_[index];
    const std::uint32_t first = key >> shift;
    for (std::uint64_t left = node.occupied >> first << first; left != 0; left &= left - 1) {
      const auto digit = static_cast<std::uint32_t>(std::countr_zero(left));
      std::uint32_t& slot = node.slots[digit];
      if (shift == 0) {
        if (slot != 0) return {digit, &slot};
      } else {
        const std::uint32_t rest = digit == first ? key - (first << shift) : 0;
        const Entry found = lower_bound(slot, shift - kDigitBits, rest);
        if (found.value != nullptr) return {digit << shift | found.key, found.value};
        if (nodes_[slot].occupied != 0) continue;
      }
      node.occupied &= ~(std::uint64_t{1} << digit);
    }
    return {0, nullptr};
  }

  // Node 0 is never used, so that 0 means none.
  std::vector<Node> nodes_{1};
};

}  // namespace lockstep
