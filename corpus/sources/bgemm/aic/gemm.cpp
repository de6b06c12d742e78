#include "../../arguments.h"
#include "pipe_sync.h"

extern "C" __aicore__ __attribute__((always_inline)) void kernel_entry(__gm__ int64_t* args) {
  const float* a = data_at<float>(args, 0);
  const float* b = data_at<float>(args, 1);
  float* product = data_at<float>(args, 2);
  const int64_t side = args[3];
  for (int64_t row = 0; row < side; ++row) {
    for (int64_t column = 0; column < side; ++column) {
      float sum = 0;
      for (int64_t k = 0; k < side; ++k) sum += a[row * side + k] * b[k * side + column];
      product[row * side + column] = sum;
    }
  }
  pipe_sync();
}
