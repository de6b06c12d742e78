// All that crosses between users' objects and Lockstep. They may come from different compilers and
// carry different C++ libraries, so it is plain data and C functions, and no exception crosses.
// Any change here needs new names for the two exported functions.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the spellings that existing sources use.
enum class DataType : std::uint8_t {
  FLOAT32,
  FLOAT16,
  INT32,
  INT16,
  INT8,
  UINT8,
  BFLOAT16,
  INT64,
  UINT64,
  UINT16,
  UINT32,
  BOOL,
  FP8E4M3FN,
  FP8E8M0,
  FP4E2M1,
  DATA_TYPE_NUM,
};

enum class AddressSpace : std::uint8_t { HOST, DEVICE };
enum class PredicateOp : std::uint8_t { NONE, EQ, NE, GT, LT, GE, LE };

constexpr int MAX_TENSOR_DIMS = 5;
constexpr std::int32_t INVALID_KERNEL_ID = -1;
// NOLINTEND(readability-identifier-naming)

struct PTO2TaskId {
  std::uint64_t raw;

  static constexpr PTO2TaskId invalid() { return {~std::uint64_t{0}}; }
  static constexpr PTO2TaskId make(std::uint8_t ring, std::uint32_t local) {
    return {std::uint64_t{ring} << 32 | local};
  }
  constexpr bool is_valid() const { return raw != invalid().raw; }
  constexpr bool is_invalid() const { return !is_valid(); }
  constexpr std::uint8_t ring() const { return static_cast<std::uint8_t>(raw >> 32); }
  constexpr std::uint32_t local() const { return static_cast<std::uint32_t>(raw); }
  constexpr bool operator==(const PTO2TaskId& other) const { return raw == other.raw; }
  constexpr bool operator!=(const PTO2TaskId& other) const { return raw != other.raw; }
};

namespace lockstep_pto {

constexpr int kTaskTensors = 32;
constexpr int kTaskScalars = 16;
constexpr int kKernelSlots = 50;
constexpr int kLocalContextSlot = 48;
constexpr int kGlobalContextSlot = 49;
constexpr std::uint32_t kMostConditions = 64;

struct Site {
  const char* file;
  std::uint32_t line;

  static constexpr Site here(const char* file = __builtin_FILE(),
                             std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
};

// The first view operation that went wrong. It is refused when a task uses the result.
struct ViewFault {
  enum class Kind : std::uint8_t { kNone, kBounds, kDimension, kStep, kOrder, kStrided, kCount };

  Kind kind;
  std::uint32_t dim;
  std::uint32_t size;
  std::uint64_t start;
  std::uint64_t end;
};

// The fields of ChipTensor.
struct alignas(64) Descriptor {
  struct {
    std::uint64_t addr;
    std::uint64_t size;
  } buffer;
  PTO2TaskId owner_task_id;
  std::uint64_t start_offset;
  std::int32_t version;
  std::uint32_t ndims;
  DataType dtype;
  bool manual_dep;
  bool is_contiguous;
  AddressSpace address_space;
  std::uint32_t shapes[MAX_TENSOR_DIMS];
  std::uint32_t strides[MAX_TENSOR_DIMS];
  ViewFault view_fault;
};
static_assert(sizeof(Descriptor) == 128);

// The fields of TensorCreateInfo.
struct Request {
  std::uint64_t initial_value;
  bool has_initial_value;
  bool manual_dep;
  DataType dtype;
  std::uint32_t ndims;
  std::uint32_t shapes[MAX_TENSOR_DIMS];
};

enum class Tag : std::uint8_t { kInput, kOutput, kInOut, kOutputExisting, kNoDep };

// It has a request if its tag is kOutput, and otherwise a tensor.
struct TensorArg {
  const Descriptor* tensor;
  const Request* request;
  Tag tag;
};

struct Predicate {
  const Descriptor* tensor;
  std::uint32_t ndims;
  std::uint32_t indices[MAX_TENSOR_DIMS];
  PredicateOp op;
  std::int64_t target;
};

// Borrowed for one call.
struct TaskArguments {
  const TensorArg* tensors;
  const std::uint64_t* scalars;
  // Where each scalar was copied from, or null. It shows which ones a graph body only forwards.
  const std::uint64_t* const* origins;
  const PTO2TaskId* dependencies;
  const Predicate* predicate;
  // Null unless the arguments were put together wrongly.
  const char* misuse;
  std::uint32_t tensor_count;
  std::uint32_t scalar_count;
  std::uint32_t dependency_count;
  std::int32_t blocks;
  bool sync_start;
  bool early_resolve;
};

enum class Work : std::uint8_t { kKernels, kDummy, kAllocation };

struct Outputs {
  PTO2TaskId id;
  std::uint32_t count;
  const Descriptor* tensors[kTaskTensors];
};

enum class LogLevel : std::uint8_t { kDebug, kInfo, kTiming, kWarn, kError, kNothing };

// One run, as its orchestration sees it. Each function takes `run` first. Those that return a bool
// give false when the orchestration is waiting for something that can never happen.
struct Table {
  void* run;
  const Descriptor* tensors;
  const std::uint64_t* scalars;
  std::int32_t tensor_count;
  std::int32_t scalar_count;
  LogLevel least_logged;

  void (*submit)(void*, Work, const std::int32_t* kernels, const TaskArguments*, Site, Outputs*);
  // The tasks submitted between these two are the nodes of one call. `key` is what the reference
  // would look the Definition up by.
  void (*begin_graph)(void*, std::uint64_t key, const TaskArguments*, Site);
  PTO2TaskId (*end_graph)(void*, bool body_returned);
  void (*begin_scope)(void*, bool manual, Site);
  void (*end_scope)(void*);
  bool (*get)(void*, const Descriptor*, std::uint32_t rank, const std::uint32_t* index, Site,
              std::uint64_t* bits);
  void (*set)(void*, const Descriptor*, std::uint32_t rank, const std::uint32_t* index, Site,
              std::uint64_t bits);
  bool (*poll)(void*, Site);
  std::int32_t (*clusters)(void*);
  void (*expect_arguments)(void*, std::int32_t count);
  void (*fatal)(void*, std::int32_t code, const char* text, Site);
  bool (*is_fatal)(void*);
  void (*log)(void*, LogLevel, const char* text, Site);
};

struct Condition {
  std::uint64_t counter;
  std::uint32_t expected;
};

// What a block leaves for its task's completion to wait for.
struct Conditions {
  enum class Fault : std::uint8_t { kNone, kTooMany, kNotACounter };

  std::uint32_t count;
  Fault fault;
  Condition entries[kMostConditions];
};

// Both context slots of a kernel's arguments point to it.
struct BlockContext {
  std::int32_t block_index;
  std::int32_t block_count;
  std::int32_t sub_block_id;
  Conditions* conditions;
};

// What an exception said.
struct Thrown {
  char text[1024];
};

// The types of lockstep_pto_run_kernel_v1 and lockstep_pto_orchestrate_v1, which the headers put in
// users' objects. They return false if the entry threw.
using RunKernel = bool (*)(void* entry, std::int64_t* args, Thrown*);
using RunOrchestration = bool (*)(void* entry, void* config, const Table*, Thrown*);

}  // namespace lockstep_pto
