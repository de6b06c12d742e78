// In each of 16 slices of 1 MiB, adds the input 20 times to a sum, and samples the result.
#include "pto_orchestration_api.h"

extern "C" __attribute__((visibility("default"))) void aicpu_orchestration_entry(
    const ChipTaskArgs& run) {
  const uint32_t length[] = {1 << 18};
  const uint32_t one[] = {1};
  const uint32_t start[] = {0};
  const TensorCreateInfo like_slice(length, 1, DataType::FLOAT32);
  for (uint32_t index = 0; index < 16; ++index) {
    const uint32_t offset[] = {index * length[0]};
    const ChipTensor slice = run.tensor(0).ref().view(length, offset);
    CoreTaskArgs args;
    args.add_input(slice, slice);
    args.add_output(like_slice);
    const ChipTensor sum = rt_submit_aiv_task(0, args).get_ref(0);
    for (int round = 2; round < 20; ++round) {
      args.reset();
      args.add_input(sum, slice);
      args.add_inout(sum);
      rt_submit_aiv_task(0, args);
    }
    const ChipTensor first = sum.view(one, start);
    const ChipTensor sample = run.tensor(1).ref().view(one, &index);
    args.reset();
    args.add_input(first, first);
    args.add_output(sample);
    rt_submit_aiv_task(0, args);
  }
}
