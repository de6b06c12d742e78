// Which of the user's code is running, kept where another process can read it after a crash.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/base/memory.h"

namespace lockstep::pto {

// One block of a task, or of a node of a graph call. Tasks count in submission order.
struct Position {
  std::uint32_t task = kNoIndex;
  std::uint32_t node = kNoIndex;
  // kNoIndex if there is only one.
  std::uint32_t block = kNoIndex;

  friend auto operator<=>(const Position&, const Position&) = default;
};

// `task 3 (kernel "add.cpp", main.cpp:31), block 2`, where the parentheses hold `details`.
[[nodiscard]] std::string describe(const Position& position, std::string_view details);
[[nodiscard]] std::string kernel_details(std::string_view kernel, std::string_view site);

// It holds no pointers, so it may lie in shared memory. Any thread may use it.
class Monitor {
 public:
  enum class Activity : std::uint8_t { kNone, kLoading, kOrchestration, kKernel };

  struct alignas(kCacheLine) Slot {
    std::atomic<Activity> activity;
    // Rises when a visit begins or makes progress.
    std::atomic<std::uint64_t> beats;
    Position position;
    std::array<char, 256> source;
    std::array<char, 96> site;

    [[nodiscard]] std::string describe() const;
  };

  // A stretch of the user's code on the calling thread. Visits may nest.
  class Visit {
   public:
    // Does nothing for a null monitor.
    Visit(Monitor* monitor, Activity activity, std::string_view source, std::string_view site = {},
          const Position& position = {});
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    void beat() const {
      if (slot_ == nullptr) return;
      slot_->beats.store(slot_->beats.load(std::memory_order_relaxed) + 1,
                         std::memory_order_relaxed);
    }

   private:
    friend class Monitor;

    Slot* slot_ = nullptr;
    Slot* outer_ = nullptr;
  };

  // For a signal handler or an exit handler.
  void blame_this_thread();
  // Null if no visit was blamed.
  [[nodiscard]] const Slot* culprit() const;
  [[nodiscard]] std::span<const Slot> slots() const { return slots_; }

  // The first kernel that threw, whose peers may wait for it for ever.
  void note_exception(const Visit& visit, std::string_view text);
  // Empty if none did.
  [[nodiscard]] std::string first_exception() const;

  // Set while unwritten memory holds other values than it did in a run that succeeded.
  std::atomic<bool> probing = false;

 private:
  std::atomic<std::uint32_t> culprit_ = kNoIndex;
  std::atomic<bool> has_exception_ = false;
  std::array<char, 1024> exception_{};
  // More than the host threads and the cores of a chip together.
  std::array<Slot, 1024> slots_{};
};

}  // namespace lockstep::pto
