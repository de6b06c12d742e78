#include "../sources/arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  const float* left = data_at<float>(args, 0);
  const float* right = data_at<float>(args, 1);
  float* out = data_at<float>(args, 2);
  const uint64_t count = tensor_at(args, 0).numel();
  for (uint64_t at = 0; at < count; ++at) out[at] = left[at] + right[at];
}
