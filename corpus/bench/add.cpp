#include "../sources/arguments.h"

extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  *data_at<uint32_t>(args, 2) = *data_at<uint32_t>(args, 0) + *data_at<uint32_t>(args, 1);
}
