#include "../../arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  float* sum = data_at<float>(args, 0);
  const float* term = data_at<float>(args, 1);
  for (uint32_t at = 0; at < tensor_at(args, 0).shapes[0]; ++at) sum[at] += term[at];
}
