// The arguments of runs, tasks and graph calls.
#pragma once

#include "run.h"

struct CoreTaskPredicate {
  struct {
    const ChipTensor* tensor = nullptr;
    uint32_t ndims = 0;
    uint32_t indices[MAX_TENSOR_DIMS] = {};
  } operand;
  PredicateOp op = PredicateOp::NONE;
  int64_t target = 0;
};

struct MixedKernels {
  int32_t aic_kernel_id = INVALID_KERNEL_ID;
  int32_t aiv0_kernel_id = INVALID_KERNEL_ID;
  int32_t aiv1_kernel_id = INVALID_KERNEL_ID;
};

namespace lockstep_pto {

class TensorHandle {
 public:
  explicit TensorHandle(const Descriptor* tensor) : tensor_(tensor) {}
  const ChipTensor& ref() const { return *static_cast<const ChipTensor*>(tensor_); }

 private:
  const Descriptor* tensor_;
};

inline void check_index(const char* what, int64_t index, int64_t count, Site site) {
  if (index >= 0 && index < count) return;
  char claim[96];
  std::snprintf(claim, sizeof(claim), "it asks for %s %lld, but there are %lld", what,
                static_cast<long long>(index), static_cast<long long>(count));
  fail_assertion(claim, site);
}

class LaunchSpec {
 public:
  void set_block_num(int16_t blocks) { blocks_ = blocks; }
  void set_core_num(int16_t blocks) { blocks_ = blocks; }
  void set_require_sync_start(bool together) { sync_start_ = together; }
  int16_t block_num() const { return blocks_; }
  int16_t core_num() const { return blocks_; }
  bool require_sync_start() const { return sync_start_; }

 private:
  int16_t blocks_ = 1;
  bool sync_start_ = false;
};

// Tensors, requests and dependencies are held by address until the task is submitted.
template <int kTensors, int kScalars>
class Arguments {
 public:
  LaunchSpec launch_spec;
  bool has_error = false;
  const char* error_msg = nullptr;

  // Spelled out, so that `{}` does not clear the arrays.
  Arguments() {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  template <class... Tensors>
  void add_input(Tensors&&... tensors) {
    (add(static_cast<Tensors&&>(tensors), Tag::kInput), ...);
  }
  template <class... Tensors>
  void add_inout(Tensors&&... tensors) {
    (add(static_cast<Tensors&&>(tensors), Tag::kInOut), ...);
  }
  template <class... Tensors>
  void add_no_dep(Tensors&&... tensors) {
    (add(static_cast<Tensors&&>(tensors), Tag::kNoDep), ...);
  }
  template <class... TensorsOrRequests>
  void add_output(TensorsOrRequests&&... outputs) {
    (add(static_cast<TensorsOrRequests&&>(outputs), Tag::kOutputExisting), ...);
  }

  template <class... Values>
  void add_scalar(const Values&... values) {
    static_assert(((std::is_arithmetic_v<Values> || std::is_enum_v<Values>) && ...),
                  "a scalar is a number or an enum");
    (push_scalar(to_u64(values), origin_of(values)), ...);
  }
  void add_scalars(const uint64_t* values, int count) {
    if (count < 0) misuse("add_scalars was given a negative count");
    for (int index = 0; index < count; ++index) add_scalar(values[index]);
  }
  void add_scalars_i32(const int32_t* values, int count) {
    if (count < 0) misuse("add_scalars_i32 was given a negative count");
    for (int index = 0; index < count; ++index) add_scalar(values[index]);
  }
  template <int kOtherTensors, int kOtherScalars>
  void copy_scalars_from(const Arguments<kOtherTensors, kOtherScalars>& other, int from,
                         int count) {
    if (from < 0 || count < 0 || count > other.scalar_count() - from) {
      return misuse("copy_scalars_from reaches outside the other scalars");
    }
    for (int index = from; index < from + count; ++index) {
      const uint64_t* origin = other.for_runtime().origins[index];
      push_scalar(other.scalar(index),
                  kOtherScalars == kTaskScalars ? origin : &other.scalar(index));
    }
  }

  void set_dependencies(const PTO2TaskId* ids, uint32_t count) {
    if (count != 0 && ids == nullptr) return misuse("set_dependencies was given no array");
    if (count != 0 && dependency_count_ != 0) return misuse("set_dependencies was called twice");
    dependencies_ = ids;
    dependency_count_ = count;
  }
  void set_predicate(const CoreTaskPredicate& predicate) {
    predicate_ = {
        predicate.operand.tensor, predicate.operand.ndims, {}, predicate.op, predicate.target};
    memcpy(predicate_.indices, predicate.operand.indices, sizeof(predicate_.indices));
  }
  void set_allow_early_resolve(bool allowed = true) { early_resolve_ = allowed; }
  void set_task_timing_slot(int32_t slot) {
    if (slot < 0 || slot > 15) misuse("a timing slot is from 0 to 15");
  }
  // Lockstep's dumps need no marks.
  template <class... Marked>
  void dump(const Marked&... /*marked*/) {}

  // Keeps `launch_spec`.
  void reset() {
    tensor_count_ = scalar_count_ = 0;
    dependency_count_ = 0;
    predicate_.op = PredicateOp::NONE;
    early_resolve_ = has_error = false;
    error_msg = nullptr;
  }

  int32_t tensor_count() const { return tensor_count_; }
  int32_t scalar_count() const { return scalar_count_; }
  TensorHandle tensor(int32_t index, Site site = Site::here()) const {
    check_index("tensor", index, tensor_count_, site);
    if (tensors_[index].tensor == nullptr) fail_assertion("that tensor is only a request", site);
    return TensorHandle(tensors_[index].tensor);
  }
  const uint64_t& scalar(int32_t index, Site site = Site::here()) const {
    check_index("scalar", index, scalar_count_, site);
    return scalars_[index];
  }

  TaskArguments for_runtime() const {
    return {tensors_,
            scalars_,
            origins_,
            dependencies_,
            predicate_.op != PredicateOp::NONE ? &predicate_ : nullptr,
            error_msg,
            static_cast<uint32_t>(tensor_count_),
            static_cast<uint32_t>(scalar_count_),
            dependency_count_,
            launch_spec.block_num(),
            launch_spec.require_sync_start(),
            early_resolve_};
  }

 protected:
  void misuse(const char* why) {
    if (!has_error) error_msg = why;
    has_error = true;
  }

  const PTO2TaskId* dependencies_ = nullptr;
  uint32_t dependency_count_ = 0;

 private:
  template <class T>
  void add(T&& argument, Tag tag) {
    static_assert(std::is_lvalue_reference_v<T>,
                  "a tensor is held by address until the task is submitted: give it a name");
    if (scalar_count_ != 0) return misuse("a tensor was added after a scalar");
    if (tensor_count_ == kTensors) return misuse("it has too many tensors");
    if constexpr (std::is_base_of_v<Request, std::decay_t<T>>) {
      if (tag != Tag::kOutputExisting) return misuse("only add_output takes a TensorCreateInfo");
      tensors_[tensor_count_++] = {nullptr, &argument, Tag::kOutput};
    } else {
      tensors_[tensor_count_++] = {&argument, nullptr, tag};
    }
  }

  template <class T>
  static const uint64_t* origin_of(const T& value) {
    if constexpr (std::is_same_v<T, uint64_t>) return &value;
    return nullptr;
  }

  void push_scalar(uint64_t bits, const uint64_t* origin) {
    if (scalar_count_ == kScalars) return misuse("it has too many scalars");
    origins_[scalar_count_] = origin;
    scalars_[scalar_count_++] = bits;
  }

  TensorArg tensors_[kTensors];
  uint64_t scalars_[kScalars];
  const uint64_t* origins_[kScalars];
  int32_t tensor_count_ = 0;
  int32_t scalar_count_ = 0;
  Predicate predicate_{};
  bool early_resolve_ = false;
};

}  // namespace lockstep_pto

using CoreTaskArgs =
    lockstep_pto::Arguments<lockstep_pto::kTaskTensors, lockstep_pto::kTaskScalars>;
using GraphTaskArgs = lockstep_pto::Arguments<128, 64>;

// Holds its dependencies by value.
template <size_t kMostDependencies = 16>
class CoreTaskArgsWithDeps : public CoreTaskArgs {
 public:
  CoreTaskArgsWithDeps() {}

  template <class... Ids>
  void add_dep(Ids... ids) {
    (push_dependency(ids), ...);
  }
  // A temporary lives as long as any task uses it, so no edge needs to retain one.
  template <class... Ids>
  void add_dep_wait(Ids... ids) {
    add_dep(ids...);
  }

 private:
  using CoreTaskArgs::set_dependencies;

  void push_dependency(PTO2TaskId id) {
    if (dependency_count_ == kMostDependencies) {
      return misuse("add_dep was given more ids than CoreTaskArgsWithDeps<N> holds");
    }
    dependencies_ = ids_;
    ids_[dependency_count_++] = id;
  }

  PTO2TaskId ids_[kMostDependencies];
};

// A run's tensors and scalars, which are numbered separately.
class ChipTaskArgs {
 public:
  using Site = lockstep_pto::Site;

  explicit ChipTaskArgs(const lockstep_pto::Table& table) : table_(table) {}

  int32_t tensor_count() const { return table_.tensor_count; }
  int32_t scalar_count() const { return table_.scalar_count; }
  lockstep_pto::TensorHandle tensor(int32_t index, Site site = Site::here()) const {
    lockstep_pto::check_index("tensor", index, tensor_count(), site);
    return lockstep_pto::TensorHandle(&table_.tensors[index]);
  }
  const uint64_t& scalar(int32_t index, Site site = Site::here()) const {
    lockstep_pto::check_index("scalar", index, scalar_count(), site);
    return table_.scalars[index];
  }

 private:
  const lockstep_pto::Table& table_;
};

// The descriptors outlive this object, and last as long as their scope.
class TaskOutputTensors {
 public:
  using Site = lockstep_pto::Site;

  TaskOutputTensors() : outputs_{PTO2TaskId::invalid(), 0, {}} {}
  // Submits a task.
  TaskOutputTensors(lockstep_pto::Work work, const MixedKernels& kernels, const CoreTaskArgs& args,
                    Site site)
      : TaskOutputTensors() {
    const int32_t ids[] = {kernels.aic_kernel_id, kernels.aiv0_kernel_id, kernels.aiv1_kernel_id};
    const lockstep_pto::TaskArguments arguments = args.for_runtime();
    const lockstep_pto::Table& table = lockstep_pto::table();
    table.submit(table.run, work, ids, &arguments, site, &outputs_);
  }

  PTO2TaskId task_id() const { return outputs_.id; }
  uint32_t size() const { return outputs_.count; }
  bool empty() const { return outputs_.count == 0; }
  const ChipTensor& get_ref(uint32_t index, Site site = Site::here()) const {
    lockstep_pto::check_index("new output", index, outputs_.count, site);
    return lockstep_pto::TensorHandle(outputs_.tensors[index]).ref();
  }

 private:
  lockstep_pto::Outputs outputs_;
};
