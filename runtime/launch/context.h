#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/launch/sequence.h"

namespace lockstep {

enum class CallableId : std::int32_t {};

enum class ContextState : std::uint8_t {
  kNew,
  // Has its streams and events, and may have memory that is not yet frozen.
  kCollecting,
  kReady,
  // A launch failed after it had begun to be enqueued. All that is left is to close.
  kPoisoned,
  // A release failed. Closing again releases what is left.
  kClosing,
  kClosed,
};

// Kernel mode: each launch is one asynchronous operator on the caller's stream, which can be
// captured and replayed. The context borrows the device, which must outlive it, and never resets
// it.
//
// Use it from one thread at a time. Unless said otherwise, an error changes nothing.
class LaunchContext {
 public:
  static constexpr std::uint32_t kMaxCallables = 8192;

  explicit LaunchContext(Device& device)
      : device_(device), builder_(device.arch(), device.kernels()) {}
  LaunchContext(const LaunchContext&) = delete;
  LaunchContext& operator=(const LaunchContext&) = delete;
  // Tries to close. A captured graph that outlives the context is refused when it is replayed.
  ~LaunchContext();

  [[nodiscard]] ContextState state() const;
  [[nodiscard]] Device& device() const { return device_; }
  // The sum of RunReport::completed over the launches and replays that have succeeded so far.
  [[nodiscard]] std::uint64_t tasks_completed() const {
    return target_ != nullptr ? target_->tasks_completed : 0;
  }

  // What launching `callable` on tensors of these dtypes and shapes needs. Works in any state.
  [[nodiscard]] Result<Requirements> requirements(const Callable& callable, const RunArgs& args);

  // Makes the streams and events. `options` hold for every launch. If it fails and so does undoing
  // it, the context is Closing. Not under capture, like prepare(), freeze() and close().
  [[nodiscard]] Status init(const RunOptions& options = {});
  // Allocates the slot's memory. Calling it again with what already fits changes nothing, and
  // asking for more is refused.
  [[nodiscard]] Status prepare(const Requirements& plan);
  // Seals that memory, once, which makes the context Ready.
  [[nodiscard]] Status freeze();
  // All three, or, if one fails, none.
  [[nodiscard]] Status init(const RunOptions& options, const Requirements& plan);

  // Ids count from 0 and last until the context closes. Legal under capture.
  [[nodiscard]] Result<CallableId> prepare_callable(Callable callable);
  // Null for an unknown id.
  [[nodiscard]] const Callable* callable(CallableId id) const;

  // Success means enqueued; a failure on the device comes from synchronizing the stream, and
  // poisons the context. The arguments are copied, and the tensors' contents are read when the
  // launch runs. Changing streams is kStreamInUse until the last launch has finished.
  [[nodiscard]] Status launch(CallableId id, const RunArgs& args, StreamId stream);

  // Waits for the device, and releases only what the context owns.
  [[nodiscard]] Status close();

 private:
  [[nodiscard]] Status check_state(std::initializer_list<ContextState> allowed) const;
  [[nodiscard]] Status check_stream(StreamId stream);
  // Goes to `when_done`, or stays Closing.
  [[nodiscard]] Status release(ContextState when_done);

  Device& device_;
  Builder builder_;
  ContextState state_ = ContextState::kNew;
  LaunchHandles handles_;
  std::optional<SlotMemory> unfrozen_;
  std::shared_ptr<LaunchTarget> target_;
  std::vector<std::unique_ptr<const Callable>> callables_;
  std::optional<StreamId> last_stream_;
};

}  // namespace lockstep
