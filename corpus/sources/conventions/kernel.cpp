#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../arguments.h"
#include "common/platform_config.h"
#include "intrinsic.h"
#include "operations.h"
#include "pto_async_kernel_api.h"

// Names that the headers must leave to pto-isa and to kernels.
struct Shape {};
struct Stride {};
struct Tile {};
struct half {};
static_assert(PLATFORM_PROF_SYS_CNT_FREQ == 50'000'000 || PLATFORM_PROF_SYS_CNT_FREQ == 1'000'000'000);
#if defined(SPIN_WAIT_HINT) || defined(dcci) || defined(ENABLE_PROFILING) || !defined(__CPU_SIM)
#error "the macros are not the reference's"
#endif

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  const ChipTensor& source = tensor_at(args, 0);
  float* from = data_at<float>(args, 0);
  int32_t* counters = data_at<int32_t>(args, 0);
  float* to = data_at<float>(args, 1);
  const int64_t n = args[3];
  const int32_t block = get_block_idx(args);
#ifdef __DAV_CUBE__
  const int32_t lane = 0;
#else
  const int32_t lane = 1 + get_sub_block_id(args);
#endif
  const auto each = [&](auto value) {
    for (int64_t at = 0; at < static_cast<int64_t>(source.numel()); ++at) to[at] = value(at);
  };
  switch (args[2]) {
    case COPY: return each([&](int64_t at) { return from[at]; });
    case ACCUMULATE: return each([&](int64_t at) { return to[at] + from[at]; });
    case ADD_NUMBER: return each([&](int64_t at) { return from[at] + n; });
    case MASKED_EXP: return each([&](int64_t at) { return expf(from[at]) * float(at < n); });
    case STAMP: to[16 * (3 * block + lane)] = 10 * block + lane; return;
    case DESCRIBE:
      to[0] = source.start_offset;
      to[1] = source.ndims;
      to[2] = source.shapes[0];
      to[3] = static_cast<int>(source.dtype);
      to[4] = source.data_as<uint8_t>()[source.start_offset * get_element_size(source.dtype)];
      return;
    case SUM_SCALARS:
      to[0] = 0;
      for (int slot = 3; slot < 18; ++slot) to[0] += args[slot];
      return;
    case STORE_AT: *reinterpret_cast<float*>(n) = 5; return;
    case LOAD_AT: to[0] = *reinterpret_cast<float*>(n); return;
    case WRITE_FROM: from[0] = n; return;
    case FOLLOW_INDEX: to[0] = reinterpret_cast<uint8_t*>(to)[int64_t{counters[0]} << 60]; return;
    case BARRIER:
      __atomic_add_fetch(counters, 1, __ATOMIC_ACQ_REL);
      while (__atomic_load_n(counters, __ATOMIC_ACQUIRE) < get_block_num(args)) {
      }
      to[16 * block] = __atomic_load_n(counters, __ATOMIC_ACQUIRE);
      return;
    case WAIT_FOR_GO:
      __atomic_store_n(&counters[1 + block], 1, __ATOMIC_RELEASE);
      while (__atomic_load_n(counters, __ATOMIC_ACQUIRE) == 0) {
      }
      return;
    case AWAIT: {
      AsyncCtx context = get_async_ctx(args);
      return save_expected_notification_counter(context, counters, n);
    }
    case NOTIFY: return send_notification(counters, n, pto::comm::NotifyOp::AtomicAdd);
    case FREQUENCY: to[0] = PLATFORM_PROF_SYS_CNT_FREQ; return;
    case THROW: throw n;
    case CRASH: puts("about to crash"); abort();
    case EXIT: exit(0);
    case SPIN:
      for (const uint64_t start = get_sys_cnt(); get_sys_cnt() >= start;) {
      }
  }
}
