// One decode step of attention over a paged cache. The page table decides what is submitted.
#include "pto_orchestration_api.h"

enum { FUNC_QK, FUNC_SOFTMAX, FUNC_PV, FUNC_UPDATE };

extern "C" __attribute__((visibility("default"))) void build_paged_attention_graph(
    const ChipTaskArgs& run) {
  const ChipTensor& query_arg = run.tensor(0).ref();
  const ChipTensor& key_arg = run.tensor(1).ref();
  const ChipTensor& page_table = run.tensor(3).ref();
  const int32_t* lengths = run.tensor(4).ref().data_as<int32_t>();
  const uint32_t batch = query_arg.shapes[0];
  const uint32_t heads = query_arg.shapes[1];
  const uint32_t width = query_arg.shapes[2];
  const uint32_t page_size = key_arg.shapes[1];

  // All four are used as matrices.
  const auto as_rows = [&](int32_t index) {
    const ChipTensor& tensor = run.tensor(index).ref();
    const uint32_t shape[2] = {static_cast<uint32_t>(tensor.numel() / width), width};
    return make_tensor_external(tensor.data_as<void>(), shape, 2, tensor.dtype);
  };
  const ChipTensor query = as_rows(0), keys = as_rows(1), values = as_rows(2), out = as_rows(5);

  const uint32_t state_shape[2] = {heads, width};
  const uint32_t page_shape[2] = {page_size, width};
  const uint32_t score_shape[2] = {heads, page_size};
  TensorCreateInfo state(state_shape, 2), per_head(&heads, 1), scores(score_shape, 2);
  TensorCreateInfo weights(score_shape, 2, DataType::BFLOAT16);

  for (uint32_t sequence = 0; sequence < batch; ++sequence) {
    const uint32_t length = lengths[sequence];
    const uint32_t pages = (length + page_size - 1) / page_size;
    PTO2_SCOPE() {
      const uint32_t first_row[2] = {sequence * heads, 0};
      const ChipTensor q = query.view(state_shape, first_row);
      const ChipTensor result = out.view(state_shape, first_row);
      // Undefined until the first page's update writes them.
      const TaskOutputTensors running = alloc_tensors(state, per_head, per_head);

      for (uint32_t page = 0; page < pages; ++page) {
        PTO2_SCOPE_GUARD();
        const uint32_t entry[2] = {sequence, page};
        const uint32_t page_row[2] = {get_tensor_data<int32_t>(page_table, 2, entry) * page_size, 0};
        const ChipTensor k = keys.view(page_shape, page_row);
        const ChipTensor v = values.view(page_shape, page_row);

        CoreTaskArgs args;
        args.add_input(q, k);
        args.add_output(scores);
        const ChipTensor& s = rt_submit_aic_task(FUNC_QK, args).get_ref(0);

        // The view's shape only says how many tokens are valid.
        const uint32_t valid_shape[2] = {heads, std::min(page_size, length - page * page_size)};
        const uint32_t origin[2] = {0, 0};
        const ChipTensor valid = s.view(valid_shape, origin);
        args.reset();
        args.add_input(valid);
        args.add_output(weights, per_head, per_head);
        args.add_scalar(run.scalar(0), page_size);
        const TaskOutputTensors softmax = rt_submit_aiv_task(FUNC_SOFTMAX, args);

        args.reset();
        args.add_input(softmax.get_ref(0), v);
        args.add_output(state);
        const TaskOutputTensors partial = rt_submit_aic_task(FUNC_PV, args);

        args.reset();
        args.add_input(softmax.get_ref(1), softmax.get_ref(2), partial.get_ref(0));
        args.add_inout(running.get_ref(1), running.get_ref(2), running.get_ref(0), result);
        args.add_scalar(page == 0, page + 1 == pages);
        rt_submit_aiv_task(FUNC_UPDATE, args);
      }
    }
  }
}
