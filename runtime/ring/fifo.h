#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace lockstep {

// A queue whose items keep their positions, counted from clear(). It keeps its storage.
template <class T>
class Fifo {
 public:
  void clear() { begin_ = end_ = 0; }

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  // The position that the next item gets.
  [[nodiscard]] std::uint64_t end() const { return end_; }
  [[nodiscard]] T& at(std::uint64_t position) { return items_[position & (items_.size() - 1)]; }
  [[nodiscard]] T& front() { return at(begin_); }

  void push(const T& item) {
    if (end_ - begin_ == items_.size()) [[unlikely]]
      grow();
    at(end_++) = item;
  }
  void pop() { ++begin_; }

 private:
  void grow() {
    std::vector<T> larger(std::max<std::size_t>(4, 2 * items_.size()));
    for (std::uint64_t position = begin_; position != end_; ++position)
      larger[position & (larger.size() - 1)] = at(position);
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace lockstep
