// Loads whole rows through a narrower view, and masks what is past its end.
#include <math.h>

#include "../../arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  const float* scores = data_at<float>(args, 0);
  uint16_t* weights = data_at<uint16_t>(args, 1);
  float* maxima = data_at<float>(args, 2);
  float* sums = data_at<float>(args, 3);
  const float scale = from_u64<float>(args[4]);
  const uint32_t tokens = args[5];
  const uint32_t valid = tensor_at(args, 0).shapes[1];
  for (uint32_t head = 0; head < tensor_at(args, 0).shapes[0]; ++head) {
    float row[256];
    float most = -INFINITY;
    for (uint32_t token = 0; token < tokens; ++token) row[token] = scale * scores[head * tokens + token];
    for (uint32_t token = valid; token < tokens; ++token) row[token] = -INFINITY;
    for (uint32_t token = 0; token < tokens; ++token) most = fmaxf(most, row[token]);
    maxima[head] = most;
    sums[head] = 0;
    for (uint32_t token = 0; token < tokens; ++token) {
      weights[head * tokens + token] = narrow(expf(row[token] - most));
      sums[head] += widen(weights[head * tokens + token]);
    }
  }
}
