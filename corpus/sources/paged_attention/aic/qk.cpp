// scores = q @ k.T
#include "../../arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  const uint16_t* q = data_at<uint16_t>(args, 0);
  const uint16_t* k = data_at<uint16_t>(args, 1);
  float* scores = data_at<float>(args, 2);
  const uint32_t width = tensor_at(args, 0).shapes[1];
  for (uint32_t head = 0; head < tensor_at(args, 0).shapes[0]; ++head) {
    for (uint32_t token = 0; token < tensor_at(args, 1).shapes[0]; ++token) {
      float sum = 0;
      for (uint32_t d = 0; d < width; ++d) sum += widen(q[head * width + d]) * widen(k[token * width + d]);
      *scores++ = sum;
    }
  }
}
