// An orchestration that carries out the script which its scalar points to.
#include <atomic>
#include <deque>
#include <span>

#include "aicpu/cache_maintenance.h"
#include "fuzz/sources/modules/descriptors.h"
#include "fuzz/sources/modules/mistakes.h"

namespace lockstep::fuzz::sources {
namespace {

std::uint32_t rank_of(const Sizes& sizes) { return static_cast<std::uint32_t>(sizes.size()); }

ChipTensor changed(const ChipTensor& tensor, const ViewChange& change) {
  const Sizes& numbers = change.numbers;
  switch (change.kind) {
    using enum ViewChange::Kind;
    case kSlice: return tensor.slice(numbers[0], numbers[1], numbers[2], numbers[3]);
    case kBox: return tensor.view(numbers.data(), &numbers[tensor.ndims]);
    case kTranspose: return tensor.transpose(numbers[0], numbers[1]);
    case kPermute: return tensor.permute(numbers.data());
    default: return tensor.reshape(numbers.data(), rank_of(numbers));
  }
}

class Performer {
 public:
  explicit Performer(const ChipTaskArgs& run)
      : run_(run), performance_(*from_u64<Performance*>(run.scalar(0))) {
    for (std::int32_t index = 0; index < run.tensor_count(); ++index) {
      buffers_.push_back(run.tensor(index).ref());
    }
  }

  void perform() {
    LOG_DEBUG("%zu steps", performance_.script.steps.size());
    always_assert(rt_available_aiv_count() == 2 * rt_available_cluster_count());
    perform(performance_.script.steps);
    rt_orchestration_done();
  }

 private:
  // The top level, or one repetition of a graph's body.
  struct Body {
    const GraphTaskArgs* call = nullptr;
    std::vector<PTO2TaskId> tasks;
  };
  // What an argument list holds by address.
  struct Held {
    std::deque<ChipTensor> tensors;
    std::deque<TensorCreateInfo> requests;
    std::vector<PTO2TaskId> dependencies;
    std::uint64_t fingerprint = 0;
    std::uint64_t address = 0;
  };

  void perform(std::span<const ScriptStep> steps) {
    for (const ScriptStep& step : steps) {
      switch (step.kind) {
        using enum ScriptStep::Kind;
        case kScope: open_scope(step); break;
        case kCall: call(step); break;
        case kGet: get(step); break;
        case kSet:
          set_tensor_data(describe(step.element.view), rank_of(step.element.index),
                          step.element.index.data(), step.salt);
          break;
        case kPoll: poll(step); break;
        case kMistake: make_mistake(step.salt, run_, buffers_[0], performance_); break;
        default: submit(step);
      }
    }
  }

  [[nodiscard]] ChipTensor describe(const ScriptView& view) const {
    ChipTensor tensor = buffers_[view.buffer];
    if (const std::optional<Recast>& recast = view.recast) {
      tensor = make_tensor_external(from_u64<void*>(tensor.buffer.addr + recast->base_byte),
                                    recast->shape.data(), rank_of(recast->shape),
                                    static_cast<DataType>(recast->dtype));
      tensor.start_offset = recast->start;
      tensor.version = static_cast<std::int32_t>(recast->base_byte);
      std::ranges::copy(recast->strides, tensor.strides);
    }
    for (const ViewChange& change : view.changes) tensor = changed(tensor, change);
    tensor.manual_dep |= view.manual_dep;
    return tensor;
  }

  // Where the order is not inferred, the step names all that came before it.
  template <class Args>
  void add_tensors_and_dependencies(const ScriptStep& step, Args& args, Held& held) const {
    bool is_loose = step.is_fence || manual_scopes_ != 0;
    for (const ScriptArgument& argument : step.arguments) {
      ChipTensor& tensor = held.tensors.emplace_back();
      if (const std::optional<Fresh>& fresh = argument.fresh) {
        TensorCreateInfo& request = held.requests.emplace_back();
        request = {fresh->shape.data(), rank_of(fresh->shape), static_cast<DataType>(fresh->dtype),
                   fresh->manual_dep};
        if (fresh->initial_bits) request.set_initial_value(*fresh->initial_bits);
        args.add_output(request);
        init_tensor_from_create_info(tensor, request, nullptr, request.buffer_size_bytes());
      } else {
        tensor = describe(argument.view);
        if (argument.tag == Tag::kInput) args.add_input(tensor);
        if (argument.tag == Tag::kOutput) args.add_output(tensor);
        if (argument.tag == Tag::kInOut) args.add_inout(tensor);
        if (argument.tag == Tag::kNoDep) args.add_no_dep(tensor);
        is_loose |= argument.tag == Tag::kNoDep || tensor.manual_dep;
      }
      held.fingerprint = fingerprint(held.fingerprint, tensor);
    }
    if (step.addressed) held.address = to_u64(element_at(held.tensors[*step.addressed], 0));
    if (step.kind == ScriptStep::Kind::kAllocation) return;

    const bool is_on_counter = step.job >= Job::kRaise && step.job <= Job::kMeet;
    if (step.waits_for_all || (is_loose && !is_on_counter))
      held.dependencies = bodies_.back().tasks;
    // A node may name a task of the top level too.
    if (fence_.is_valid()) held.dependencies.push_back(fence_);
    args.set_dependencies(held.dependencies.data(),
                          static_cast<std::uint32_t>(held.dependencies.size()));
  }

  void add_scalars(const ScriptStep& step, const Held& held, CoreTaskArgs& args) const {
    const std::array<std::uint64_t, kFixedSlots> fixed{
        kMark, to_u64(&step), to_u64(&performance_), held.fingerprint, held.address, gotten_};
    args.add_scalars(fixed.data(), kFixedSlots);
    for (std::uint32_t index = 0; index < step.padding; ++index) args.add_scalar(index + 1);
    if (step.call_scalar == CallScalar::kNone) return;
    const GraphTaskArgs& call = *bodies_.back().call;
    const std::int32_t last = call.scalar_count() - 1;
    if (step.call_scalar == CallScalar::kForwarded) args.add_scalar(call.scalar(last));
    if (step.call_scalar == CallScalar::kDerived) args.add_scalar(call.scalar(last) + 1);
    if (step.call_scalar == CallScalar::kCopied) {
      CoreTaskArgs between;
      between.copy_scalars_from(call, last, 1);
      args.copy_scalars_from(between, 0, 1);
    }
  }

  void submit(const ScriptStep& step) {
    const GraphTaskArgs* call = bodies_.back().call;
    if (step.only_at_first && call->scalar(call->scalar_count() - 1) != 0) return;
    CoreTaskArgs args;
    Held held;
    add_tensors_and_dependencies(step, args, held);
    args.set_allow_early_resolve(step.early_resolve);
    TaskOutputTensors outputs;
    if (step.kind == ScriptStep::Kind::kKernels) {
      add_scalars(step, held, args);
      args.launch_spec.set_core_num(static_cast<std::int16_t>(step.blocks));
      args.launch_spec.set_block_num(args.launch_spec.core_num());
      args.launch_spec.set_require_sync_start(step.sync_start);
      args.set_task_timing_slot(static_cast<std::int32_t>(step.salt % 16));
      if (const std::optional<ScriptPredicate>& predicate = step.predicate) {
        CoreTaskPredicate test{{&held.tensors.emplace_back(describe(predicate->element.view)),
                                rank_of(predicate->element.index)},
                               static_cast<PredicateOp>(std::to_underlying(predicate->test) + 1),
                               predicate->target};
        std::ranges::copy(predicate->element.index, test.operand.indices);
        args.set_predicate(test);
      }
      outputs = rt_submit_task({step.kernels[0], step.kernels[1], step.kernels[2]}, args);
    } else {
      outputs =
          step.kind == ScriptStep::Kind::kDummy ? rt_submit_dummy_task(args) : alloc_tensors(args);
    }
    for (std::uint32_t index = 0; index < outputs.size(); ++index) {
      buffers_.push_back(outputs.get_ref(index));
      always_assert(buffers_.back().owner_task_id == outputs.task_id());
    }
    bodies_.back().tasks.push_back(outputs.task_id());
    if (step.is_fence) fence_ = outputs.task_id();
  }

  void open_scope(const ScriptStep& step) {
    const std::size_t outer = buffers_.size();
    manual_scopes_ += step.is_manual ? 1 : 0;
    PTO2_SCOPE(step.is_manual ? PTO2ScopeMode::MANUAL : PTO2ScopeMode::AUTO) { perform(step.body); }
    manual_scopes_ -= step.is_manual ? 1 : 0;
    buffers_.resize(outer);
  }

  void call(const ScriptStep& step) {
    const std::size_t outer = buffers_.size();
    const auto body = [&](const GraphTaskArgs& args, std::uint64_t /*salt*/) {
      bodies_.push_back({&args});
      // A body that returns with a scope open has it closed.
      if (step.is_manual) rt_scope_begin(PTO2ScopeMode::MANUAL);
      manual_scopes_ += step.is_manual ? 1 : 0;
      perform(step.body);
      manual_scopes_ -= step.is_manual ? 1 : 0;
      bodies_.pop_back();
      buffers_.resize(outer);
    };
    for (std::uint64_t repetition = 0; repetition < step.repeats; ++repetition) {
      GraphTaskArgs args;
      Held held;
      add_tensors_and_dependencies(step, args, held);
      for (std::uint32_t index = 0; index < step.padding; ++index) args.add_scalar(index);
      args.add_scalar(repetition);
      const PTO2TaskId id = rt_submit_graph(GRAPH_KEY("body"), body, args, step.salt).task_id;
      bodies_.back().tasks.push_back(id);
    }
  }

  void get(const ScriptStep& step) {
    ChipTensor tensor = describe(step.element.view);
    const Sizes& index = step.element.index;
    if (!step.through_pointer) {
      gotten_ = get_tensor_data(tensor, rank_of(index), index.data());
      return;
    }
    const Sizes ones(index.size(), 1);
    tensor = tensor.view(ones.data(), index.data());
    gotten_ = 0;
    std::memcpy(&gotten_, element_at(tensor, 0), tensor.nbytes());
  }

  void poll(const ScriptStep& step) {
    auto* counters = buffers_[0].data_as<std::uint32_t>();
    cache_invalidate_range(counters, buffers_[0].nbytes());
    if (step.releases) {
      std::atomic_ref(counters[*step.releases]).store(1);
      cache_flush_range(counters, buffers_[0].nbytes());
    }
    while (std::atomic_ref(counters[step.counter]) < step.amount && !rt_is_fatal()) {
      SPIN_WAIT_HINT();
    }
  }

  const ChipTaskArgs& run_;
  Performance& performance_;
  std::vector<ChipTensor> buffers_;
  std::deque<Body> bodies_{1};
  std::uint32_t manual_scopes_ = 0;
  PTO2TaskId fence_ = PTO2TaskId::invalid();
  std::uint64_t gotten_ = 0;
};

}  // namespace
}  // namespace lockstep::fuzz::sources

extern "C" {

[[gnu::visibility("default")]] PTO2OrchestrationConfig aicpu_orchestration_config(
    const ChipTaskArgs& run) {
  const auto& performance = *from_u64<lockstep::fuzz::sources::Performance*>(run.scalar(0));
  return {run.tensor_count() + run.scalar_count() + performance.script.missing_arguments};
}

[[gnu::visibility("default")]] void aicpu_orchestration_entry(const ChipTaskArgs& run) {
  lockstep::fuzz::sources::Performer(run).perform();
}

}  // extern "C"
