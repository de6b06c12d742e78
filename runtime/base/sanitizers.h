// For #if: whether this build has ASan, and TSan.
#pragma once

#if defined(__has_feature)
#define LOCKSTEP_ASAN __has_feature(address_sanitizer)
#define LOCKSTEP_TSAN __has_feature(thread_sanitizer)
#else
#define LOCKSTEP_ASAN __SANITIZE_ADDRESS__
#define LOCKSTEP_TSAN __SANITIZE_THREAD__
#endif
