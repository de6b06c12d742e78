#include "fuzz/sources/modules/mistakes.h"

#include <thread>

namespace lockstep::fuzz::sources {
namespace {

using Dims = std::array<std::uint32_t, 6>;
constexpr Dims kOnes{1, 1, 1, 1, 1, 1};

// A mistake fills `args`, or edits `tensor`, and a task is then submitted with them.
struct Scene {
  const ChipTaskArgs& run;
  // Of kCounters elements.
  ChipTensor tensor;
  // Picks among the variants of a mistake.
  std::uint32_t dice;
  CoreTaskArgs args;
  MixedKernels kernels{.aiv0_kernel_id = kBare};
  TensorCreateInfo request{kOnes.data(), 1};
  PTO2TaskId id = PTO2TaskId::invalid();

  [[nodiscard]] bool heads() const { return dice % 2 == 0; }

  // In each way that a tensor can be used.
  void use(const ChipTensor& bad) {
    GraphTaskArgs call;
    call.add_input(bad);
    args.add_inout(bad);
    switch (dice / 4 % 6) {
      case 0: rt_submit_aiv_task(kBare, args); break;
      case 1: rt_submit_dummy_task(args); break;
      case 2: rt_submit_graph([](const GraphTaskArgs&) {}, call); break;
      case 3: std::ignore = get_tensor_data(bad, bad.ndims, Dims{}.data()); break;
      case 4: set_tensor_data(bad, bad.ndims, Dims{}.data(), 0); break;
      default:
        args.reset();
        test(&bad, bad.ndims);
        rt_submit_aiv_task(kBare, args);
    }
  }
  void test(const ChipTensor* operand, std::uint32_t rank, PredicateOp op = PredicateOp::EQ) {
    args.set_predicate({{operand, rank, {}}, op, 0});
  }
  [[nodiscard]] ChipTensor square() const { return tensor.reshape(Dims{4, 4}.data(), 2); }

  // It is found out even when the layer has forgotten the temporary's name.
  void use_after_scope(std::uint32_t later_scopes) {
    const std::vector<TensorCreateInfo> many(lockstep_pto::kTaskTensors, request);
    PTO2_SCOPE(PTO2ScopeMode::MANUAL) { tensor = alloc_tensors(request).get_ref(0); }
    for (std::uint32_t scope = 0; scope < later_scopes; ++scope) {
      PTO2_SCOPE(PTO2ScopeMode::MANUAL) { alloc_tensors(many.data(), lockstep_pto::kTaskTensors); }
    }
    use(tensor);
  }
};

void call_itself(const GraphTaskArgs& args) { rt_submit_graph(call_itself, args); }

struct Mistake {
  const char* phrase;
  void (*make)(Scene&);
  ErrorCode code = ErrorCode::kInvalidProgram;
};

constexpr ErrorCode kOutside = ErrorCode::kViewOutOfBounds;

constexpr auto kOfTensors = std::to_array<Mistake>({
    {"does not fit dimension 0",
     [](Scene& s) { s.use(s.heads() ? s.tensor.slice(0, 3, 17) : s.tensor.slice(0, 3, 2)); },
     kOutside},
    {"2:5 does not fit dimension 1",
     [](Scene& s) { s.use(s.square().view(Dims{4, 3}.data(), Dims{0, 2}.data()).slice(7, 0, 1)); },
     kOutside},
    {"takes bytes",
     [](Scene& s) {
       s.tensor.start_offset = s.heads() ? kCounters : ~std::uint64_t{0} / 4 + 1;
       s.use(s.tensor);
     },
     kOutside},
    {"it has no dimension 1",
     [](Scene& s) { s.use(s.heads() ? s.tensor.slice(1, 0, 1) : s.tensor.transpose(0, 1)); }},
    {"a step must be positive", [](Scene& s) { s.use(s.tensor.slice(0, 0, 1, 0)); }},
    {"name each dimension once",
     [](Scene& s) { s.use(s.square().permute(Dims{0, s.heads() ? 0U : 2U}.data())); }},
    {"only a contiguous view",
     [](Scene& s) { s.use(s.square().transpose(1, 0).reshape(Dims{16}.data(), 1)); }},
    {"keep the number of elements", [](Scene& s) { s.use(s.tensor.reshape(Dims{15}.data(), 1)); }},
    {"needs a known dtype and 1 to 5",
     [](Scene& s) {
       s.tensor.ndims = s.heads() ? 0 : 6;
       always_assert(s.tensor.numel() == 0);
       s.use(s.tensor);
     }},
    {"needs a known dtype and 1 to 5",
     [](Scene& s) {
       s.tensor.dtype = DataType::DATA_TYPE_NUM;
       always_assert(s.tensor.nbytes() == 0 && *get_dtype_name(s.tensor.dtype) == 'U');
       s.use(s.tensor);
     }},
    {"never given a value", [](Scene& s) { s.use(ChipTensor()); }},
    {"lies in none of the run's tensors",
     [](Scene& s) { s.use(make_tensor_external(&s.dice, kOnes.data(), 1)); }},
    {"out0\", after its scope closed", [](Scene& s) { s.use_after_scope(s.dice % 3); }},
    {"after its scope closed", [](Scene& s) { s.use_after_scope(s.dice % 8 == 0 ? 520 : 1); }},
    {"has 2 indices", [](Scene& s) { std::ignore = get_tensor_data(s.tensor, 2, kOnes.data()); }},
    {"needs a tensor and a known operator",
     [](Scene& s) { s.heads() ? s.test(nullptr, 1) : s.test(&s.tensor, 1, PredicateOp{7}); }},
    {"must take a whole element",
     [](Scene& s) {
       s.heads() ? void(s.tensor.dtype = DataType::INT32) : void(++s.tensor.buffer.addr);
       s.test(&s.tensor, 1);
     }},
    {"needs a known dtype, 1 to 5",
     [](Scene& s) {
       s.request = {kOnes.data(), s.heads() ? 0U : 6U};
       if (s.dice % 3 == 0) alloc_tensors(s.request);
       s.args.add_output(s.request);
     }},
});

constexpr auto kOfArguments = std::to_array<Mistake>({
    {"a tensor was added after a scalar",
     [](Scene& s) {
       s.args.add_scalar(1.5F);
       s.heads() ? s.args.add_input(s.tensor) : s.args.add_output(s.request);
       s.args.set_task_timing_slot(-1);
     }},
    {"too many tensors",
     [](Scene& s) {
       while (!s.args.has_error)
         s.heads() ? s.args.add_input(s.tensor) : s.args.add_output(s.request);
     }},
    {"too many scalars",
     [](Scene& s) { s.args.add_scalars_i32(std::array<std::int32_t, 17>{}.data(), 17); }},
    {"only add_output takes", [](Scene& s) { s.args.add_inout(s.request); }},
    {"a negative count",
     [](Scene& s) {
       s.heads() ? s.args.add_scalars(nullptr, -1) : s.args.add_scalars_i32(nullptr, -1);
     }},
    {"reaches outside the other scalars",
     [](Scene& s) {
       s.args.copy_scalars_from(GraphTaskArgs(), s.dice % 3 == 0 ? -1 : 0,
                                s.dice % 3 == 1 ? -1 : 1);
     }},
    {"was given no array", [](Scene& s) { s.args.set_dependencies(nullptr, 1); }},
    {"was called twice",
     [](Scene& s) {
       s.args.set_dependencies(&s.id, 1);
       s.args.set_dependencies(&s.id, 1);
     }},
    {"waits for an invalid id", [](Scene& s) { s.args.set_dependencies(&s.id, 1); }},
    {"more ids than",
     [](Scene& s) {
       CoreTaskArgsWithDeps<1> args;
       args.add_dep(s.id);
       args.add_dep_wait(s.id);
       rt_submit_dummy_task(args);
     }},
    {"a timing slot", [](Scene& s) { s.args.set_task_timing_slot(s.heads() ? -1 : 16); }},
    {"no kernel with id 9", [](Scene& s) { s.kernels.aic_kernel_id = 9; }},
    {"is a kernel for AIV cores", [](Scene& s) { s.kernels.aic_kernel_id = kVector; }},
    {"is an address in",
     [](Scene& s) {
       while (s.args.tensor_count() < lockstep_pto::kTaskTensors) s.args.add_input(s.tensor);
       s.args.add_scalar(s.tensor.buffer.addr);
     }},
});

constexpr auto kOfControl = std::to_array<Mistake>({
    {"a graph call allocates nothing",
     [](Scene& s) {
       GraphTaskArgs call;
       call.add_output(s.request);
       rt_submit_graph([](const GraphTaskArgs&) {}, call);
     }},
    {"nest too deep", [](Scene&) { call_itself({}); }},
    {"with no scope open",
     [](Scene&) {
       while (!rt_is_fatal()) rt_scope_end();
     }},
    {"inside a manual one",
     [](Scene& s) {
       PTO2_SCOPE(PTO2ScopeMode::MANUAL) {
         PTO2_SCOPE() { rt_submit_dummy_task(s.args); }
       }
     }},
    {"reports fatal error 9",
     [](Scene& s) {
       s.heads() ? rt_report_fatal(PTO2_ERROR_EXPLICIT_ORCH_FATAL)
                 : rt_report_fatal(9, "%u", s.dice);
     }},
    {"assertion failed at", [](Scene& s) { always_assert(s.tensor.ndims == 0); }},
    {"it asks for tensor", [](Scene& s) { s.run.tensor(s.heads() ? -1 : s.run.tensor_count()); }},
    {"it asks for scalar 1, but there are 1", [](Scene& s) { s.run.scalar(s.run.scalar_count()); }},
    {"it asks for new output 0", [](Scene& s) { rt_submit_dummy_task(s.args).get_ref(0); }},
    {"is only a request",
     [](Scene& s) {
       s.args.add_output(s.request);
       s.args.tensor(0);
     }},
    {"not a std::exception", [](Scene& s) { throw s.dice; }},  // NOLINT(misc-throw-*)
    {"on the entry's thread",
     [](Scene&) {
       std::exception_ptr thrown;
       std::thread([&thrown] {
         LOG_ERROR("this is dropped, as it belongs to no run");
         try {
           rt_scope_end();
         } catch (const AssertionError&) {
           thrown = std::current_exception();
         }
       }).join();
       std::rethrow_exception(thrown);
     }},
});

// After a failure nothing is done, and nothing waits for ever.
void go_on_regardless(Scene& scene, const ChipTensor& counters, Performance& performance) {
  CoreTaskArgs args;
  args.add_output(scene.request);
  const TaskOutputTensors outputs = rt_submit_aic_task(kCube, args);
  set_tensor_data(counters, 1, kOnes.data(), 7);
  rt_report_fatal(1, "the first failure is the one reported");
  if (!outputs.empty() || outputs.task_id().is_valid() ||
      get_tensor_data(counters, 1, kOnes.data()) != 0 ||
      rt_submit_graph([](const GraphTaskArgs&) {}, GraphTaskArgs()).task_id.is_valid()) {
    performance.complaint = "a call did something after the run had failed";
  }
  while (scene.dice % 128 == 1) SPIN_WAIT_HINT();
  while (scene.dice % 128 == 2) std::ignore = get_tensor_data(counters, 1, kOnes.data());
}

}  // namespace

void make_mistake(std::uint64_t choice, const ChipTaskArgs& run, const ChipTensor& counters,
                  Performance& performance) {
  std::vector<Mistake> all(kOfTensors.begin(), kOfTensors.end());
  all.insert(all.end(), kOfArguments.begin(), kOfArguments.end());
  all.insert(all.end(), kOfControl.begin(), kOfControl.end());
  const Mistake& mistake = all[choice % all.size()];
  performance.mistake = {mistake.code, {mistake.phrase}};
  Scene scene{run, counters, static_cast<std::uint32_t>(choice >> 32)};
  mistake.make(scene);
  rt_submit_task(scene.kernels, scene.args);
  if (rt_is_fatal()) go_on_regardless(scene, counters, performance);
}

}  // namespace lockstep::fuzz::sources
