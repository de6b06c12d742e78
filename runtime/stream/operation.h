// What a stream holds.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/base/error.h"

namespace lockstep {

// Handles count up from 1 and are never reused.
enum class StreamId : std::uint64_t {};
enum class EventId : std::uint64_t {};
enum class CapturedGraphId : std::uint64_t {};

// Device work. It returns nothing while it waits for work on another stream, and is then asked
// again. Captured work is run once per replay.
using StreamWork = std::function<std::optional<Status>()>;

// One record of an event.
struct Fence {
  bool reached = false;
  // The first error on the way to it.
  std::optional<Error> error;
};

// Whether a record leaves its stream's error there too. A stream that no one synchronizes must pass
// its errors on, or it would repeat them for ever.
enum class ErrorsOf : std::uint8_t { kStay, kMoveOn };

// Exactly one of the first three members is set.
struct Operation {
  StreamWork work;
  std::shared_ptr<Fence> records;
  std::shared_ptr<Fence> awaits;
  ErrorsOf errors = ErrorsOf::kStay;

  // Returns whether it is done. `error` is the first of its stream; later operations run all the
  // same, so that streams still join.
  bool step(std::optional<Error>& error) const;
};

}  // namespace lockstep
