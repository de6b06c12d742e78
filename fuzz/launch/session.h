#pragma once

#include <deque>
#include <functional>

#include "fuzz/launch/model.h"
#include "fuzz/support/faults.h"
#include "fuzz/support/target.h"
#include "props/generate/choices.h"
#include "runtime/packet/packet.h"

namespace lockstep::fuzz {

// One input's calls on one new device, each compared with the model. session.cpp has the calls on
// memory, streams.cpp those on streams, events and captures, and contexts.cpp the rest.
class LaunchSession {
 public:
  // `images[n]` has the factor n + 1, and needs more room than the one before.
  LaunchSession(std::span<const Packet> images, Input input, Tally* tally)
      : images_(images), choices_(input), tally_(tally) {}

  [[nodiscard]] Complaint run();

 private:
  using Call = std::function<lockstep_status(lockstep_device*)>;
  // What a call waits for if it succeeds.
  enum class Waits : std::uint8_t { kNo, kForSome, kForAll };

  void require(bool holds, const std::string& otherwise);
  // Makes the call, now and then with a driver failure, and says whether it succeeded.
  bool call(const char* name, Expected expected, Waits waits, const Call& entry);
  // The same, and now and then on a null device.
  bool call_device(const char* name, Expected expected, Waits waits, const Call& entry);
  // While it tidies up, a session takes no risks.
  bool rarely(std::uint32_t percent) { return !careful_ && choices_.percent(percent); }
  // Mostly the newest that lives; else an older one, null, a dead one or one of another kind.
  template <class Live>
  std::uint64_t some_handle(const Live& live);
  void adopt(std::uint64_t handle);

  bool operate();
  void set_up();
  void close_everything();
  void drain();

  TensorModel& some_tensor(std::deque<TensorModel>& tensors);
  void allocate(std::deque<TensorModel>& tensors);
  void write(TensorModel& tensor);
  void read(const TensorModel& tensor);
  void free(TensorModel& tensor);

  [[nodiscard]] bool is_captured(lockstep_stream stream) const {
    return capture_ && capture_->includes(stream);
  }
  [[nodiscard]] Expected on_stream(lockstep_stream stream) const;
  void create_stream();
  void destroy_stream(lockstep_stream stream);
  void synchronize(lockstep_stream stream, Expected expected);
  void create_event();
  void destroy_event(lockstep_event event);
  void record(lockstep_event event, lockstep_stream stream);
  void wait(lockstep_stream stream, lockstep_event event);
  void query(lockstep_event event);
  void begin_capture(lockstep_stream stream);
  void end_capture(lockstep_stream stream);
  void replay(lockstep_graph graph, lockstep_stream stream);
  void destroy_graph(lockstep_graph graph);
  // Runs launches that have just been enqueued, in the model. When one fails depends on the order
  // of all streams' work, so then the caller has drained before, and this waits at once.
  void account_for(std::span<const LaunchModel> launches, lockstep_stream stream);

  ContextModel& some_context();
  [[nodiscard]] static Expected in_state(const ContextModel& context, int state);
  void create_context();
  void init(ContextModel& context);
  void prepare_callable(ContextModel& context);
  void launch(ContextModel& context, lockstep_stream stream);
  void spoil(lockstep_args& args, lockstep_tensor& tensor);
  void fail_upload(const LaunchModel& launch, lockstep_stream stream);
  void close(ContextModel& context, bool destroy);
  void compare_contexts();

  std::span<const Packet> images_;
  props::Choices choices_;
  Tally* tally_;
  Complaint complaint_;
  bool careful_ = false;
  FaultPlan faults_;
  lockstep_device* device_ = nullptr;
  lockstep_status last_status_ = LOCKSTEP_OK;

  Timeline timeline_;
  std::vector<std::uint64_t> handles_{0, ~std::uint64_t{0}};
  std::set<lockstep_stream> streams_;
  // With their latest record outside a capture.
  std::map<lockstep_event, Timeline::Point> events_;
  std::map<lockstep_graph, std::vector<LaunchModel>> graphs_;
  std::optional<CaptureModel> capture_;
  // These keep their dead, which captured launches may still name. The first of each is null.
  std::deque<TensorModel> totals_{1};
  std::deque<TensorModel> steps_{1};
  std::deque<ContextModel> contexts_{{.state = LOCKSTEP_CONTEXT_CLOSED}};
};

}  // namespace lockstep::fuzz
