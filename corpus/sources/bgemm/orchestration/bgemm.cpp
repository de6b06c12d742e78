// C += A @ B, on square matrices that are stored tile by tile.
#include "pto_orchestration_api.h"

#define FUNC_GEMM 0
#define FUNC_ADD 1

extern "C" {

__attribute__((visibility("default"))) PTO2OrchestrationConfig aicpu_orchestration_config(
    const ChipTaskArgs&) {
  return PTO2OrchestrationConfig{.expected_arg_count = 5};
}

__attribute__((visibility("default"))) void aicpu_orchestration_entry(const ChipTaskArgs& run) {
  const ChipTensor& a = run.tensor(0).ref();
  const ChipTensor& b = run.tensor(1).ref();
  const ChipTensor& c = run.tensor(2).ref();
  const uint32_t grid = static_cast<uint32_t>(run.scalar(0));
  const uint32_t side = static_cast<uint32_t>(run.scalar(1));
  LOG_INFO("bgemm: %u x %u tiles", grid, grid);

  const uint32_t tile_shape[1] = {side * side};
  const auto tile = [&](const ChipTensor& matrix, uint32_t row, uint32_t column) {
    const uint32_t offset[1] = {(row * grid + column) * side * side};
    return matrix.view(tile_shape, offset);
  };
  TensorCreateInfo product_request(tile_shape, 1, DataType::FLOAT32);

  for (uint32_t m = 0; m < grid; ++m) {
    for (uint32_t n = 0; n < grid; ++n) {
      PTO2_SCOPE() {
        ChipTensor c_tile = tile(c, m, n);
        for (uint32_t k = 0; k < grid; ++k) {
          ChipTensor a_tile = tile(a, m, k);
          ChipTensor b_tile = tile(b, k, n);
          CoreTaskArgs gemm;
          gemm.add_input(a_tile, b_tile);
          gemm.add_output(product_request);
          gemm.add_scalar(side);
          const TaskOutputTensors product = rt_submit_aic_task(FUNC_GEMM, gemm);

          CoreTaskArgs add;
          add.add_inout(c_tile);
          add.add_input(product.get_ref(0));
          rt_submit_aiv_task(FUNC_ADD, add);
        }
      }
    }
  }
}

}  // extern "C"
