// An entry for each way in which existing sources use the interface, and for some mistakes.
#include "pto_arg_with_deps.h"
// In this order on purpose.
#include "aicpu/cache_maintenance.h"
#include "operations.h"
#include "pto_orchestration_api.h"
#include "runtime.h"

// Names that the headers must leave to orchestrations.
constexpr uint64_t PLATFORM_PROF_SYS_CNT_FREQ = 1;
uint64_t get_sys_cnt_aicpu() { return 0; }
double cycles_to_us(uint64_t cycles) { return cycles; }

namespace {

enum { AIV, AIC, PIPE_AIC, PIPE_AIV };
enum Tag { INPUT, INOUT, OUTPUT, NO_DEP };

struct Tensors {
  explicit Tensors(const ChipTaskArgs& run)
      : a(run.tensor(0).ref()), x(run.tensor(1).ref()), out(run.tensor(2).ref()), flags(run.tensor(3).ref()) {}

  const ChipTensor &a, &x, &out, &flags;
};

ChipTensor part(const ChipTensor& tensor, uint32_t start, uint32_t size, bool manual_dep = false) {
  return tensor.view(&size, &start, manual_dep);
}

const ChipTensor& temporary(uint32_t size, DataType dtype = DataType::FLOAT32) {
  return alloc_tensors(TensorCreateInfo(&size, 1, dtype)).get_ref(0);
}

void add(CoreTaskArgs& args, const ChipTensor& tensor, Tag tag) {
  if (tag == INPUT) args.add_input(tensor);
  if (tag == INOUT) args.add_inout(tensor);
  if (tag == OUTPUT) args.add_output(tensor);
  if (tag == NO_DEP) args.add_no_dep(tensor);
}

PTO2TaskId submit(Operation operation, const ChipTensor& from, const ChipTensor& to, uint64_t n = 0,
                  Tag from_tag = INPUT, Tag to_tag = INOUT, int16_t blocks = 1) {
  CoreTaskArgs args;
  add(args, from, from_tag);
  add(args, to, to_tag);
  args.add_scalar(operation, n);
  args.launch_spec.set_block_num(blocks);
  return rt_submit_aiv_task(AIV, args).task_id();
}

template <class T = float>
T get(const ChipTensor& tensor, uint32_t index) {
  return get_tensor_data<T>(tensor, 1, &index);
}
template <class T>
void set(const ChipTensor& tensor, uint32_t index, T value) {
  set_tensor_data(tensor, 1, &index, value);
}

void add_number(const GraphTaskArgs& call, bool doubles) {
  CoreTaskArgs args;
  args.add_input(call.tensor(0).ref());
  args.add_output(call.tensor(1).ref());
  args.add_scalar(ADD_NUMBER);
  if (doubles) {
    args.add_scalar(2 * call.scalar(0));
  } else {
    args.add_scalar(call.scalar(0));
  }
  rt_submit_aiv_task(AIV, args);
}

// x[i] = a[1] + i + 1, or with twice i + 1, for i below 3.
void call_three_times(const Tensors& t, bool doubles) {
  for (uint32_t index = 0; index < 3; ++index) {
    const ChipTensor from = part(t.a, 1, 1), to = part(t.x, index, 1);
    GraphTaskArgs call;
    call.add_input(from);
    call.add_output(to);
    call.add_scalar(index + 1);
    rt_submit_graph(GRAPH_KEY("add number"), add_number, call, doubles);
  }
}

}  // namespace

#define ENTRY(name)                                                         \
  static void name##_with(const Tensors& t, const ChipTaskArgs& run);       \
  extern "C" void name(const ChipTaskArgs& run) { name##_with(Tensors(run), run); } \
  static void name##_with(const Tensors& t, const ChipTaskArgs& run)

extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs&) { return {7}; }

ENTRY(write_first_inout) {
  const ChipTensor& sum = temporary(8);
  submit(COPY, t.a, sum);
  submit(ACCUMULATE, t.a, sum);
  submit(COPY, sum, t.out);
}

ENTRY(accumulate_zeros_into_out) { submit(ACCUMULATE, part(t.x, 0, 8), t.out); }

ENTRY(masked_garbage) {
  const ChipTensor& tile = temporary(8);
  submit(COPY, part(t.a, 0, 1), tile);
  submit(MASKED_EXP, tile, t.out, 1);
}

ENTRY(garbage_reaches_a_result) {
  const ChipTensor &harmless = temporary(8), &fresh = temporary(8), &relay = temporary(8);
  submit(MASKED_EXP, harmless, part(t.x, 0, 8), 0);
  submit(COPY, part(t.a, 0, 4), fresh);
  submit(COPY, fresh, relay);
  submit(COPY, relay, t.out);
}

ENTRY(garbage_as_an_index) { submit(FOLLOW_INDEX, temporary(1, DataType::INT32), t.x); }

ENTRY(partly_written_out) {
  submit(COPY, part(t.a, 0, 2), t.out, 0, INPUT, OUTPUT);
  set(t.x, 0, get(t.a, 3));
}

ENTRY(orchestration_writes) {
  set(t.a, 0, 40.0F);
  set(t.out, 1, t.a.data_as<float>()[0] + get(t.a, 2));
  submit(NOTHING, t.a, t.a, 0, INOUT, OUTPUT);
  submit(COPY, part(t.a, 0, 1), t.x);
}

ENTRY(kernel_writes_an_in_tensor) { submit(WRITE_FROM, t.a, t.x, 9, INOUT); }
ENTRY(kernel_writes_an_input) { submit(WRITE_FROM, t.x, t.flags, 9, INPUT); }

ENTRY(scalars_of_the_run) {
  set(t.x, 0, static_cast<float>(static_cast<int64_t>(run.scalar(0))));
  set(t.x, 1, from_u64<float>(run.scalar(1)));
  set(t.x, 2, static_cast<float>(run.scalar(2)));
}

ENTRY(edited_descriptors) {
  // The bytes of a[2:], and a scratch tensor that is carved up by hand.
  const uint32_t shape[2] = {3, 8};
  const ChipTensor bytes = make_tensor_external(t.a.data_as<float>() + 2, shape, 2, DataType::UINT8);
  submit(DESCRIBE, bytes.slice(0, 1, 3).slice(1, 3, 4), t.x);
  const ChipTensor& scratch = temporary(16);
  const uint32_t size = 8;
  const TensorCreateInfo request(&size, 1);
  ChipTensor carved;
  init_tensor_from_create_info(carved, request, scratch.data_as<void>(), scratch.buffer.size);
  carved.start_offset = 8;
  carved.owner_task_id = scratch.owner_task_id;
  submit(COPY, t.a, carved);
  submit(COPY, part(scratch, 8, 8), t.out);
  const uint32_t third_byte[2] = {0, 3};
  set(t.flags, 0, int32_t{get_tensor_data<uint8_t>(bytes, 2, third_byte)});
}

ENTRY(sixteen_scalars_and_an_address) {
  CoreTaskArgs args;
  args.add_input(t.a);
  args.add_inout(t.x);
  args.add_scalar(SUM_SCALARS, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 1000);
  rt_submit_aiv_task(AIV, args);
  submit(STORE_AT, t.a, t.x, t.x.buffer.addr + sizeof(float));
}

ENTRY(address_of_a_set_input) {
  set(t.a, 1, 9.0f);
  submit(LOAD_AT, t.a, t.x, t.a.buffer.addr + sizeof(float));
}

ENTRY(graph_reads_a_and_sets_x) {
  rt_submit_graph(1, [&](const GraphTaskArgs&) {
    submit(NOTHING, t.a, t.flags);
    set(t.x, 0, 1.0f);
  }, GraphTaskArgs());
}

ENTRY(mix_stamps) {
  CoreTaskArgs args;
  args.add_input(t.a);
  args.add_inout(t.x);
  args.add_scalar(STAMP);
  args.launch_spec.set_core_num(rt_available_cluster_count() / 12);
  args.launch_spec.set_require_sync_start(true);
  MixedKernels kernels;
  kernels.aic_kernel_id = AIC;
  kernels.aiv0_kernel_id = kernels.aiv1_kernel_id = AIV;
  rt_submit_task(kernels, args);
}

ENTRY(pipes) {
  for (uint32_t task = 0; task < 2; ++task) {
    const ChipTensor sums = part(t.x, task * 640, 640);
    CoreTaskArgs args;
    args.add_inout(sums);
    args.launch_spec.set_block_num(40);
    rt_submit_task({PIPE_AIC, PIPE_AIV, PIPE_AIV}, args);
  }
}

ENTRY(blocks_meet_without_sync_start) { submit(BARRIER, t.flags, t.x, 0, INOUT, INOUT, 4); }

ENTRY(polls_running_blocks) {
  submit(WAIT_FOR_GO, t.flags, t.x, 0, INOUT, INOUT, 3);
  int32_t* flags = t.flags.data_as<int32_t>() + t.flags.start_offset;
  for (int block = 0; block < 3; ++block) {
    while (__atomic_load_n(&flags[1 + block], __ATOMIC_ACQUIRE) == 0 && !rt_is_fatal()) {
      cache_invalidate_range(&flags[1 + block], sizeof(int32_t));
      SPIN_WAIT_HINT();
    }
  }
  __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
}

ENTRY(waits_through_a_dummy) {
  const PTO2TaskId copy = submit(COPY, t.a, t.out);
  const uint32_t one = 1;
  TensorCreateInfo token(&one, 1), seeded(&one, 1);
  seeded.set_initial_value(77.0F);
  CoreTaskArgs args;
  args.add_output(token, seeded);
  args.set_dependencies(&copy, 1);
  const TaskOutputTensors dummy = rt_submit_dummy_task(args);
  get(dummy.get_ref(0), 0);
  set(t.x, 0, t.out.data_as<float>()[7] + get(dummy.get_ref(1), 0));
}

ENTRY(predicates) {
  submit(NOTIFY, t.flags, t.x, 1, INOUT);
  for (uint32_t target = 0; target < 2; ++target) {
    const ChipTensor from = part(t.a, 5, 1), to = part(t.out, target, 1);
    CoreTaskPredicate predicate;
    predicate.operand.tensor = &t.flags;
    predicate.operand.ndims = 1;
    predicate.op = PredicateOp::GT;
    predicate.target = target;
    CoreTaskArgs args;
    args.add_input(from);
    args.add_output(to);
    args.add_scalar(COPY);
    args.set_predicate(predicate);
    args.dump(from);
    rt_submit_aiv_task(AIV, args);
  }
}

// Neither 0 nor any small positive value passes these.
void copy_if(const Tensors& t, const ChipTensor& operand, PredicateOp op, int64_t target) {
  submit(NOTHING, operand, operand);
  CoreTaskArgs args;
  args.add_input(t.a);
  args.add_output(t.x);
  args.add_scalar(COPY);
  args.set_predicate({{&operand, 1, {}}, op, target});
  rt_submit_aiv_task(AIV, args);
}
ENTRY(predicate_on_a_new_temporary) { copy_if(t, temporary(1, DataType::INT32), PredicateOp::EQ, 1); }
ENTRY(predicate_on_an_out_tensor) { copy_if(t, t.out, PredicateOp::LT, 0); }

void call_itself(const GraphTaskArgs& call) { rt_submit_graph(call_itself, call); }
ENTRY(graph_calls_itself) { call_itself({}); }

ENTRY(manual_order) {
  PTO2TaskId last = PTO2TaskId::invalid();
  for (int round = 0; round < 9; ++round) {
    PTO2_SCOPE(PTO2ScopeMode::MANUAL) {
      if (round == 1) continue;
      if (round == 4) break;
      CoreTaskArgsWithDeps<> args;
      args.add_input(t.a);
      args.add_inout(t.x);
      args.add_scalar(ACCUMULATE);
      if (last.is_valid()) args.add_dep(last);
      last = rt_submit_aiv_task(AIV, args).task_id();
    }
  }
  // Disjoint writes through one whole tensor.
  for (uint64_t index : {8, 9}) submit(STORE_AT, t.a, part(t.x, 8, 2, true), t.x.buffer.addr + 4 * index);
}

ENTRY(manual_race) {
  PTO2_SCOPE_GUARD(PTO2ScopeMode::MANUAL);
  submit(ADD_NUMBER, t.a, t.x, 1);
  submit(ADD_NUMBER, t.a, t.x, 2);
}

ENTRY(deferred_completion) {
  submit(AWAIT, t.flags, part(t.x, 0, 8), 2, NO_DEP);
  submit(COPY, part(t.x, 0, 8), t.out);
  submit(NOTIFY, t.flags, part(t.x, 8, 1), run.scalar(0) == 0 ? 1 : 2, NO_DEP);
}

ENTRY(forwarded_scalar) { call_three_times(t, false); }
ENTRY(derived_scalar) { call_three_times(t, true); }

ENTRY(graph_of_views) {
  // The call's tags order a manual body, and a node sees the offset of the whole buffer.
  void (*body)(const GraphTaskArgs&) = [](const GraphTaskArgs& call) {
    PTO2_SCOPE(PTO2ScopeMode::MANUAL) { submit(DESCRIBE, part(call.tensor(0).ref(), 1, 2), call.tensor(1).ref()); }
  };
  submit(COPY, t.a, t.out);
  for (uint32_t index = 0; index < 2; ++index) {
    const ChipTensor from = part(t.out, 2 * index, 4), to = part(t.x, 5 * index, 5);
    GraphTaskArgs call;
    call.add_input(from);
    call.add_inout(to);
    rt_submit_graph(body, call);
  }
}

ENTRY(nested_graphs) {
  GraphTaskArgs call;
  call.add_input(t.a);
  call.add_input(t.x);
  static const Tensors* captured;
  captured = &t;
  rt_submit_graph(+[](const GraphTaskArgs&) { call_three_times(*captured, false); }, call);
  submit(COPY, part(t.x, 0, 8), t.out);
}

ENTRY(long_stream) {
  for (int round = 0; round < 40000; ++round) {
    PTO2_SCOPE_GUARD();
    const ChipTensor& one = temporary(1);
    submit(COPY, part(t.a, 1, 1), one);
    submit(ACCUMULATE, one, part(t.x, round % 8, 1));
  }
}

ENTRY(depends_on_the_chip) { submit(FREQUENCY, t.a, t.x); }
ENTRY(view_out_of_bounds) { submit(COPY, part(t.a, 6, 4), t.x); }
ENTRY(tensor_after_scalar) {
  CoreTaskArgs args;
  args.add_scalar(1);
  args.add_input(t.a);
  rt_submit_aiv_task(AIV, args).get_ref(0);
}
ENTRY(temporary_after_its_scope) {
  rt_scope_begin();
  const ChipTensor& gone = temporary(8);
  rt_scope_end();
  temporary(8);
  submit(COPY, t.a, gone);
}
ENTRY(foreign_memory) {
  static float mine[8];
  submit(COPY, t.a, make_tensor_external(mine, t.a.shapes, 1));
}
ENTRY(unknown_kernel) { rt_submit_aic_task(9, CoreTaskArgs()); }
ENTRY(wrong_core) { rt_submit_aic_task(AIV, CoreTaskArgs()); }
ENTRY(reports_fatal) {
  rt_report_fatal(PTO2_ERROR_INVALID_ARGS, "case %d is unknown", 3);
  // Reads give 0 from now on.
  while (get(t.a, 1) != 1) {
  }
}
ENTRY(asserts) { always_assert(run.tensor_count() == 0); }
ENTRY(missing_argument) { run.tensor(4); }
ENTRY(follows_a_temporary) { *temporary(1).data_as<volatile float>() = 1; }
ENTRY(never_returns) {
  while (get(t.a, 1) == 1) {
  }
}

ENTRY(kernel_throws) { submit(THROW, t.a, t.x); }
ENTRY(kernel_crashes) {
  submit(NOTHING, t.a, t.x);
  submit(CRASH, t.a, t.x);
}
ENTRY(kernel_exits) { submit(EXIT, t.a, t.x); }
ENTRY(kernel_spins) { submit(SPIN, t.a, t.x); }
