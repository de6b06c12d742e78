#pragma once

#include <stdexcept>
#include <utility>

#include "runtime/base/error.h"

namespace lockstep::bench {

// Any error ends the benchmarks.
template <class T>
T or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(to_string(result.error()));
  return *std::move(result);
}

}  // namespace lockstep::bench
