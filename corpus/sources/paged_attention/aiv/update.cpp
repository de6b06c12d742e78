// Folds one page into the running state, which the first page starts and the last normalises.
#include <math.h>

#include "../../arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  const float* page_max = data_at<float>(args, 0);
  const float* page_sum = data_at<float>(args, 1);
  const float* page_out = data_at<float>(args, 2);
  float* max = data_at<float>(args, 3);
  float* sum = data_at<float>(args, 4);
  float* state = data_at<float>(args, 5);
  float* out = data_at<float>(args, 6);
  const bool is_first = args[7] != 0;
  const bool is_last = args[8] != 0;
  const uint32_t width = tensor_at(args, 5).shapes[1];
  for (uint32_t head = 0; head < tensor_at(args, 5).shapes[0]; ++head) {
    const float most = is_first ? page_max[head] : fmaxf(max[head], page_max[head]);
    const float old_share = is_first ? 0 : expf(max[head] - most);
    const float new_share = expf(page_max[head] - most);
    sum[head] = (is_first ? 0 : old_share * sum[head]) + new_share * page_sum[head];
    max[head] = most;
    for (uint32_t at = head * width; at < (head + 1) * width; ++at) {
      state[at] = (is_first ? 0 : old_share * state[at]) + new_share * page_out[at];
      if (is_last) out[at] = state[at] / sum[head];
    }
  }
}
