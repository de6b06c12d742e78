// Three calls of one graph, which computes (a + b + x) * (a + b + y) in two variants.
#include "pto_orchestration_api.h"

namespace {

enum { FUNC_ADD, FUNC_ADD_SCALAR, FUNC_MUL };

void layer(const GraphTaskArgs& call, int variant) {
  const ChipTensor& a = call.tensor(0).ref();
  TensorCreateInfo like_a(a.shapes, a.ndims, DataType::FLOAT32);

  CoreTaskArgs args;
  args.add_input(a, call.tensor(1).ref());
  args.add_output(like_a);
  args.set_dependencies(&a.owner_task_id, 1);
  const ChipTensor& sum = rt_submit_aiv_task(FUNC_ADD, args).get_ref(0);

  args.reset();
  args.add_inout(sum);
  rt_submit_dummy_task(args);

  args.reset();
  args.add_input(sum);
  args.add_output(like_a);
  if (variant == 0) {
    args.add_scalar(call.scalar(0));
  } else {
    args.add_scalar(100.0F);
  }
  args.set_allow_early_resolve(true);
  const TaskOutputTensors left = rt_submit_aiv_task(FUNC_ADD_SCALAR, args);

  args.reset();
  args.add_input(sum);
  args.add_output(like_a);
  args.add_scalar(call.scalar(variant == 0 ? 1 : 0));
  const TaskOutputTensors right = rt_submit_aiv_task(FUNC_ADD_SCALAR, args);

  args.reset();
  args.add_input(left.get_ref(0), right.get_ref(0));
  args.add_output(call.tensor(2).ref());
  rt_submit_aiv_task(FUNC_MUL, args);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void aicpu_orchestration_entry(
    const ChipTaskArgs& run) {
  const ChipTensor& a = run.tensor(0).ref();
  TensorCreateInfo like_a(a.shapes, a.ndims, DataType::FLOAT32);
  CoreTaskArgs copy;
  copy.add_input(a);
  copy.add_output(like_a);
  copy.add_scalar(0.0F);
  const TaskOutputTensors seeded = rt_submit_aiv_task(FUNC_ADD_SCALAR, copy);

  const float scalars[3][2] = {{1, 2}, {4, 0}, {5, 6}};
  for (int index = 0; index < 3; ++index) {
    GraphTaskArgs call;
    call.add_input(seeded.get_ref(0), run.tensor(1).ref());
    call.add_output(run.tensor(2 + index).ref());
    call.add_scalar(scalars[index][0], scalars[index][1]);
    rt_submit_graph(&layer, call, index % 2);
  }
}
