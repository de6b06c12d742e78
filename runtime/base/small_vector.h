#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace lockstep {

// Holds up to kInline trivially copyable values with no allocation and no start-up cost.
template <class T, std::size_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  [[gnu::always_inline]] void push_back(const T& value) {
    if (size_ < kInline) [[likely]] {
      std::construct_at(&storage_.values[size_], value);
    } else {
      spill(value);
    }
    ++size_;
  }

  void clear() {
    size_ = 0;
    spilled_.clear();
  }
  void assign(std::span<const T> values) {
    clear();
    for (const T& value : values) push_back(value);
  }

  [[nodiscard]] T& back() {
    return size_ <= kInline ? storage_.values[size_ - 1] : spilled_.back();
  }
  [[nodiscard]] const T& operator[](std::size_t index) const { return values()[index]; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<const T> values() const {
    return {size_ <= kInline ? &storage_.values[0] : spilled_.data(), size_};
  }

 private:
  [[gnu::noinline]] void spill(T value) {
    if (spilled_.empty()) spilled_.assign(std::begin(storage_.values), std::end(storage_.values));
    spilled_.push_back(value);
  }

  // A union, so that values are not constructed before they are pushed.
  union Storage {
    Storage() {}        // NOLINT(modernize-use-equals-default): that would be deleted.
    T values[kInline];  // NOLINT(modernize-avoid-c-arrays): elements begin their lives one by one.
  } storage_;
  std::size_t size_ = 0;
  std::vector<T> spilled_;
};

}  // namespace lockstep
