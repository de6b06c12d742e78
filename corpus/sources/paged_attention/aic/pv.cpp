// partial = weights @ v
#include "../../arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  const uint16_t* weights = data_at<uint16_t>(args, 0);
  const uint16_t* v = data_at<uint16_t>(args, 1);
  float* partial = data_at<float>(args, 2);
  const uint32_t tokens = tensor_at(args, 1).shapes[0];
  const uint32_t width = tensor_at(args, 1).shapes[1];
  for (uint32_t head = 0; head < tensor_at(args, 0).shapes[0]; ++head) {
    for (uint32_t d = 0; d < width; ++d) {
      float sum = 0;
      for (uint32_t token = 0; token < tokens; ++token) {
        sum += widen(weights[head * tokens + token]) * widen(v[token * width + d]);
      }
      *partial++ = sum;
    }
  }
}
