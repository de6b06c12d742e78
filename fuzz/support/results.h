#pragma once

#include <source_location>
#include <string>
#include <utility>

#include "runtime/base/error.h"

namespace lockstep::fuzz {

// The value of a step that no input can make fail.
template <class T>
T certain(Result<T> result, std::source_location site = std::source_location::current()) {
  if (!result) abort_on_broken_invariant(to_string(result.error()).c_str(), site);
  return *std::move(result);
}

// "success", or the error.
template <class T>
std::string outcome_text(const Result<T>& result) {
  return result ? "success" : to_string(result.error());
}

}  // namespace lockstep::fuzz
