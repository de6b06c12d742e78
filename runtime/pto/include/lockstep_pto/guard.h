// Catches exceptions inside the object that threw them, whose C++ library may not be Lockstep's.
#pragma once

#include <cstring>
#include <exception>

#include "abi.h"

// Weak, so that an object may be made of several sources.
#define LOCKSTEP_PTO_EXPORT extern "C" __attribute__((visibility("default"), weak))

namespace lockstep_pto {

template <class Call>
bool guarded(Thrown* thrown, const Call& call) {
  const auto keep = [thrown](const char* text) {
    std::strncpy(thrown->text, text, sizeof(thrown->text) - 1);
    thrown->text[sizeof(thrown->text) - 1] = '\0';
    return false;
  };
  try {
    call();
    return true;
  } catch (const std::exception& error) {
    return keep(error.what());
  } catch (...) {
    return keep("something that is not a std::exception");
  }
}

}  // namespace lockstep_pto

LOCKSTEP_PTO_EXPORT bool lockstep_pto_run_kernel_v1(void* entry, std::int64_t* args,
                                                    lockstep_pto::Thrown* thrown) {
  return lockstep_pto::guarded(thrown,
                               [&] { reinterpret_cast<void (*)(std::int64_t*)>(entry)(args); });
}
