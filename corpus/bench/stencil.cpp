// The stencil of runtime/bench/task_lists.cpp: 256 steps over a ring of 64 cells, in two rows.
#include "pto_orchestration_api.h"

extern "C" __attribute__((visibility("default"))) void aicpu_orchestration_entry(
    const ChipTaskArgs& run) {
  const ChipTensor& cells = run.tensor(0).ref();
  const auto cell = [&](uint32_t number) {
    const uint32_t shape[] = {1};
    const uint32_t offset[] = {number * 16};
    return cells.view(shape, offset);
  };
  for (uint32_t step = 0; step < 256; ++step) {
    PTO2_SCOPE() {
      const uint32_t source = step % 2 * 64;
      for (uint32_t x = 0; x < 64; ++x) {
        const ChipTensor own = cell(source + x);
        const ChipTensor next = cell(source + (x + 1) % 64);
        const ChipTensor out = cell(64 - source + x);
        CoreTaskArgs args;
        args.add_input(own, next);
        args.add_output(out);
        rt_submit_aiv_task(0, args);
      }
    }
  }
}
