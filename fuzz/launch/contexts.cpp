// A session's calls on contexts.
#include <algorithm>

#include "fuzz/launch/session.h"
#include "runtime/c/handles.h"

namespace lockstep::fuzz {

ContextModel& LaunchSession::some_context() {
  return rarely(25) ? choices_.pick(contexts_) : contexts_.back();
}

Expected LaunchSession::in_state(const ContextModel& context, int state) {
  const bool null = context.handle == nullptr;
  return Expected()
      .refused_if(null, LOCKSTEP_INVALID_ARGUMENT)
      .refused_if(!null && context.state != state, LOCKSTEP_INVALID_STATE);
}

void LaunchSession::compare_contexts() {
  for (const ContextModel& context : contexts_) {
    const bool supported =
        context.state == LOCKSTEP_CONTEXT_NEW || context.state == LOCKSTEP_CONTEXT_READY;
    if (lockstep_context_state(context.handle) != context.state ||
        (lockstep_supported(context.handle) != 0) != supported) {
      require(false, "a context is not in the state that the model predicts");
    }
  }
}

void LaunchSession::create_context() {
  lockstep_context* handle = nullptr;
  if (call_device("context_create", {}, Waits::kNo,
                  [&](auto* device) { return lockstep_context_create(device, &handle); })) {
    contexts_.push_back({.handle = handle});
  }
}

void LaunchSession::init(ContextModel& context) {
  lockstep_config config{.seeded = 1, .seed = choices_.below(4)};
  const std::uint32_t planned = rarely(25) ? 1 : size32(images_);
  for (const Packet& image : images_.first(planned)) {
    call("plan", Expected().refused_if(context.handle == nullptr, LOCKSTEP_INVALID_ARGUMENT),
         Waits::kNo, [&](auto*) {
           return lockstep_plan(context.handle, image.bytes().data(), image.bytes().size(),
                                &config.capacity);
         });
  }
  const lockstep_config* given = &config;
  Expected expected = in_state(context, LOCKSTEP_CONTEXT_NEW);
  if (rarely(15)) {
    const std::uint32_t flaw = choices_.below(4);
    if (flaw == 0) given = nullptr;
    if (flaw == 1) config.capacity.state_bytes = ~std::uint64_t{0};
    if (flaw == 2) config.aicpu_threads = choices_.percent(50) ? 1 : kMaxAicpuThreads + 1;
    if (flaw == 3) config.threads = ~0U;
    expected.refused_if(true, flaw < 2 ? LOCKSTEP_OUT_OF_MEMORY : LOCKSTEP_INVALID_ARGUMENT);
  }
  const std::uint64_t bytes_before = device_->device.memory().bytes_in_use();
  const std::size_t handles_before = device_->device.streams().live_handles();
  if (call("init", expected, Waits::kForAll,
           [&](auto*) { return lockstep_init(context.handle, given); })) {
    context.state = LOCKSTEP_CONTEXT_READY;
    context.can_run = true;
    context.largest_factor = planned;
  } else if (faults_.failed_a_release()) {
    context.state = LOCKSTEP_CONTEXT_CLOSING;
  } else {
    require(device_->device.memory().bytes_in_use() == bytes_before &&
                device_->device.streams().live_handles() == handles_before,
            "a failed init keeps memory or handles");
  }
}

void LaunchSession::prepare_callable(ContextModel& context) {
  const std::uint32_t number = choices_.below(images_.size());
  const std::span<const std::byte> sound = images_[number].bytes();
  std::vector<std::byte> image(sound.begin(), sound.end());
  const bool damaged = rarely(15);
  if (damaged && choices_.percent(50)) {
    image = {sound.begin(), sound.begin() + choices_.between(1, size32(sound) - 1)};
  } else if (damaged) {
    choices_.pick(image) ^= std::byte{1};
  }
  const void* const given = rarely(3) ? nullptr : image.data();
  const Expected expected = in_state(context, LOCKSTEP_CONTEXT_READY)
                                .refused_if(given == nullptr, LOCKSTEP_INVALID_ARGUMENT)
                                .refused_if(damaged, LOCKSTEP_INVALID_PACKET);
  std::int32_t id = -2;
  const bool prepared = call("prepare_callable", expected, Waits::kNo, [&](auto*) {
    return lockstep_prepare_callable(context.handle, given, image.size(), &id);
  });
  require(id == (prepared ? std::ssize(context.callables) : -1), "a callable has the wrong id");
  if (prepared) context.callables.push_back(number + 1);
}

void LaunchSession::spoil(lockstep_args& args, lockstep_tensor& tensor) {
  static constexpr std::array<lockstep_scalar, 2> kScalars{{{}, {.kind = 3}}};
  switch (choices_.below(8)) {
    case 0: args.tensors = nullptr; break;
    case 1: args.tensor_count = choices_.below(2); break;
    case 2: args.scalar_count = 1; break;
    case 3: args = {args.tensors, args.tensor_count, &choices_.pick(kScalars), 1}; break;
    case 4: tensor.dtype += choices_.between(1, 256); break;
    case 5: tensor.rank = choices_.percent(50) ? choices_.between(2, 8) : 0; break;
    case 6: tensor.shape[0] += choices_.percent(50) ? 1 : ~0U; break;
    default: tensor = {tensor.address, tensor.dtype, 2, {4, (1U << 30) + 1}}; break;
  }
}

void LaunchSession::launch(ContextModel& context, lockstep_stream stream) {
  const auto known = static_cast<std::int32_t>(context.callables.size());
  std::int32_t id = known == 0 ? 0 : static_cast<std::int32_t>(choices_.below(known));
  if (rarely(4)) id = choices_.percent(50) ? known : -1;
  const bool is_known = id >= 0 && id < known;
  LaunchModel launch{&context, is_known ? context.callables[id] : 0, &some_tensor(totals_),
                     &some_tensor(steps_)};
  if (rarely(2)) launch.step = launch.total;
  std::array tensors{lockstep_tensor{launch.total->address, LOCKSTEP_U32, 1, {4}},
                     lockstep_tensor{launch.step->address, LOCKSTEP_U32, 1, {4}}};
  lockstep_args args{tensors.data(), size32(tensors)};
  const bool spoiled = rarely(8);
  if (spoiled) spoil(args, choices_.pick(tensors));

  const bool captured = is_captured(stream);
  const bool upload_fails = !capture_ && !launch.is_doomed() && rarely(3);
  if (!captured && context.state == LOCKSTEP_CONTEXT_READY &&
      (upload_fails || launch.is_doomed())) {
    if (capture_) return;
    drain();
  }
  const bool moves = context.last_stream.value_or(stream) != stream;
  const Expected expected =
      in_state(context, LOCKSTEP_CONTEXT_READY)
          .refused_if(spoiled || !is_known || !streams_.contains(stream), LOCKSTEP_INVALID_ARGUMENT)
          .refused_if(launch.factor > context.largest_factor, LOCKSTEP_OUT_OF_MEMORY)
          .refused_if(moves && capture_, LOCKSTEP_ILLEGAL_IN_CAPTURE)
          .refused_if(moves && timeline_.surely_pending(context.last_launch),
                      LOCKSTEP_STREAM_IN_USE)
          .perhaps_refused_if(moves && !timeline_.surely_reached(context.last_launch),
                              LOCKSTEP_STREAM_IN_USE);
  const std::uint64_t bytes_before = device_->device.memory().bytes_in_use();
  const bool enqueued = call("launch", expected, Waits::kNo, [&](auto*) {
    return lockstep_launch(context.handle, id, &args, stream);
  });
  require(device_->device.memory().bytes_in_use() == bytes_before, "a launch allocates");
  if (faults_.first_error()) {
    context.state = LOCKSTEP_CONTEXT_POISONED;
    if (captured) capture_->spoil(last_status_);
  }
  if (!enqueued) return;
  context.last_stream = stream;
  if (captured) {
    capture_->launch(launch, stream);
    return;
  }
  context.last_launch = timeline_.end_of(stream);
  if (upload_fails) {
    fail_upload(launch, stream);
  } else {
    account_for({&launch, 1}, stream);
  }
}

void LaunchSession::fail_upload(const LaunchModel& launch, lockstep_stream stream) {
  launch.fail();
  const bool was_careful = std::exchange(careful_, true);
  call("synchronize", Expected().refused_if(true, LOCKSTEP_DEVICE_FAULT), Waits::kForSome,
       [&](auto* device) {
         faults_.arm(0, false);
         return lockstep_stream_synchronize(device, stream);
       });
  careful_ = was_careful;
}

void LaunchSession::close(ContextModel& context, bool destroy) {
  const bool owns_nothing =
      context.state == LOCKSTEP_CONTEXT_NEW || context.state == LOCKSTEP_CONTEXT_CLOSED;
  const auto entry = destroy ? lockstep_context_destroy : lockstep_close;
  if (call("close", Expected().refused_if(context.handle == nullptr, LOCKSTEP_INVALID_ARGUMENT),
           owns_nothing ? Waits::kNo : Waits::kForAll,
           [&](auto*) { return entry(context.handle); })) {
    context = {.handle = destroy ? nullptr : context.handle, .state = LOCKSTEP_CONTEXT_CLOSED};
  } else if (faults_.failed_a_release()) {
    context.state = LOCKSTEP_CONTEXT_CLOSING;
  }
}

}  // namespace lockstep::fuzz
