/* Kernel mode from C. docs/kernel-mode.md has the contract and an example.
 *
 * Every function that returns lockstep_status gives LOCKSTEP_OK or a negative code, and no
 * exception leaves any of them. Unless said otherwise, a failure changes nothing. Use a device, and
 * all that was made from it, from one thread at a time. */
#ifndef LOCKSTEP_RUNTIME_C_LOCKSTEP_H
#define LOCKSTEP_RUNTIME_C_LOCKSTEP_H

/* NOLINTBEGIN(modernize-deprecated-headers,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t lockstep_status;
enum {
  LOCKSTEP_OK = 0,
  /* The program is at fault. */
  LOCKSTEP_INVALID_PROGRAM = -5,
  LOCKSTEP_SYNC_START_TOO_WIDE = -7,
  LOCKSTEP_HOST_ELEMENT_ACCESS = -8,
  LOCKSTEP_VIEW_OUT_OF_BOUNDS = -20,
  LOCKSTEP_UNINITIALIZED_READ = -21,
  LOCKSTEP_UNWRITTEN_OUTPUT = -22,
  LOCKSTEP_WRITE_TO_INPUT = -23,
  /* The run failed. */
  LOCKSTEP_DEADLOCK = -100,
  LOCKSTEP_KERNEL_FAILED = -110,
  LOCKSTEP_KERNEL_TIMEOUT = -111,
  /* The call failed. */
  LOCKSTEP_DEVICE_FAULT = -1000,
  LOCKSTEP_STREAM_IN_USE = -1002,
  LOCKSTEP_INVALID_STATE = -1003,
  LOCKSTEP_INVALID_ARGUMENT = -1004,
  LOCKSTEP_OUT_OF_MEMORY = -1010,
  LOCKSTEP_INVALID_PACKET = -1011,
  LOCKSTEP_ILLEGAL_IN_CAPTURE = -1012,
  LOCKSTEP_IO_ERROR = -1013
};

/* For example "invalid-state"; "ok" for success and "unknown" for no code of ours. */
const char* lockstep_status_name(lockstep_status status);

/* Devices. */

typedef struct lockstep_device lockstep_device;

enum {
  LOCKSTEP_CALL_ALLOCATE,
  LOCKSTEP_CALL_COPY,
  LOCKSTEP_CALL_CREATE,
  LOCKSTEP_CALL_ENQUEUE,
  LOCKSTEP_CALL_RELEASE
};

/* All zero gives the defaults. */
typedef struct lockstep_device_config {
  /* "a2a3" or "a5". */
  const char* arch;
  uint64_t memory_bytes;
  /* For testing error paths: asked before each driver call, which fails if it returns non-zero. */
  int (*should_fail)(void* user, int call);
  void* user;
} lockstep_device_config;

/* The device has the built-in kernels. `config` may be null. */
lockstep_status lockstep_device_open(const lockstep_device_config* config,
                                     lockstep_device** device);
/* Refused while the device has contexts. Work that is still enqueued never runs. */
lockstep_status lockstep_device_close(lockstep_device* device);
/* The message of the latest failure on the device or its contexts. Valid until the next call. */
const char* lockstep_last_error(const lockstep_device* device);

/* Each waits for all streams first. */
lockstep_status lockstep_malloc(lockstep_device* device, uint64_t bytes, uint64_t* address);
lockstep_status lockstep_free(lockstep_device* device, uint64_t address);
lockstep_status lockstep_copy_to(lockstep_device* device, uint64_t destination, const void* source,
                                 size_t bytes);
lockstep_status lockstep_copy_from(lockstep_device* device, void* destination, uint64_t source,
                                   size_t bytes);

/* Streams, events and capture. A handle is never 0 and is never reused. */

typedef uint64_t lockstep_stream;
typedef uint64_t lockstep_event;
typedef uint64_t lockstep_graph;

lockstep_status lockstep_stream_create(lockstep_device* device, lockstep_stream* stream);
lockstep_status lockstep_stream_destroy(lockstep_device* device, lockstep_stream stream);
/* Gives the first failure of the work that it waited for. */
lockstep_status lockstep_stream_synchronize(lockstep_device* device, lockstep_stream stream);
lockstep_status lockstep_stream_wait(lockstep_device* device, lockstep_stream stream,
                                     lockstep_event event);
lockstep_status lockstep_event_create(lockstep_device* device, lockstep_event* event);
lockstep_status lockstep_event_destroy(lockstep_device* device, lockstep_event event);
lockstep_status lockstep_event_record(lockstep_device* device, lockstep_event event,
                                      lockstep_stream stream);
lockstep_status lockstep_event_query(lockstep_device* device, lockstep_event event, int* reached);

lockstep_status lockstep_capture_begin(lockstep_device* device, lockstep_stream stream);
/* Ends the capture even if it then has no graph to give. */
lockstep_status lockstep_capture_end(lockstep_device* device, lockstep_stream stream,
                                     lockstep_graph* graph);
lockstep_status lockstep_graph_launch(lockstep_device* device, lockstep_graph graph,
                                      lockstep_stream stream);
lockstep_status lockstep_graph_destroy(lockstep_device* device, lockstep_graph graph);

/* Contexts. */

typedef struct lockstep_context lockstep_context;

enum {
  LOCKSTEP_CONTEXT_NEW,
  LOCKSTEP_CONTEXT_COLLECTING,
  LOCKSTEP_CONTEXT_READY,
  LOCKSTEP_CONTEXT_POISONED,
  LOCKSTEP_CONTEXT_CLOSING,
  LOCKSTEP_CONTEXT_CLOSED
};

/* The bytes of each region of a context's slot. */
typedef struct lockstep_capacity {
  uint64_t packet_bytes;
  uint64_t heap_bytes;
  uint64_t state_bytes;
  uint64_t definition_bytes;
} lockstep_capacity;

/* All zero gives the defaults. */
typedef struct lockstep_config {
  /* If all zero, 256 MiB each, which the host backs only as it is used. */
  lockstep_capacity capacity;
  uint32_t threads;
  uint32_t aicpu_threads;
  /* Non-zero selects the seeded executor. */
  uint32_t seeded;
  uint64_t seed;
  uint64_t kernel_timeout_ns;
} lockstep_config;

enum {
  LOCKSTEP_F32,
  LOCKSTEP_F16,
  LOCKSTEP_I32,
  LOCKSTEP_I16,
  LOCKSTEP_I8,
  LOCKSTEP_U8,
  LOCKSTEP_BF16,
  LOCKSTEP_I64,
  LOCKSTEP_U64,
  LOCKSTEP_U16,
  LOCKSTEP_U32,
  LOCKSTEP_BOOL,
  LOCKSTEP_F8E4M3,
  LOCKSTEP_F8E8M0,
  LOCKSTEP_F4E2M1
};

/* Dense and row-major, in memory from lockstep_malloc. Its direction is the callable's. */
typedef struct lockstep_tensor {
  uint64_t address;
  uint32_t dtype;
  uint32_t rank;
  uint32_t shape[5];
  /* Optional: the same contents on the host, for an orchestration that reads elements. */
  const void* host_copy;
} lockstep_tensor;

enum { LOCKSTEP_SCALAR_SIGNED, LOCKSTEP_SCALAR_UNSIGNED, LOCKSTEP_SCALAR_FLOAT };

typedef struct lockstep_scalar {
  uint32_t kind;
  union {
    int64_t as_signed;
    uint64_t as_unsigned;
    double as_float;
  } value;
} lockstep_scalar;

typedef struct lockstep_args {
  const lockstep_tensor* tensors;
  uint32_t tensor_count;
  const lockstep_scalar* scalars;
  uint32_t scalar_count;
} lockstep_args;

lockstep_status lockstep_context_create(lockstep_device* device, lockstep_context** context);
/* Closes it first, and keeps it if that fails. */
lockstep_status lockstep_context_destroy(lockstep_context* context);
/* A LOCKSTEP_CONTEXT_ value; LOCKSTEP_CONTEXT_CLOSED for null. */
int lockstep_context_state(const lockstep_context* context);

/* Non-zero unless the context is null or can never launch again. */
int lockstep_supported(const lockstep_context* context);
/* Raises each size in `plan` to what this callable image needs. Start from zero, and call it for
 * each image that the context will launch. */
lockstep_status lockstep_plan(lockstep_context* context, const void* image, size_t bytes,
                              lockstep_capacity* plan);
/* Makes the streams and events, then allocates and seals the slot. `config` may be null. */
lockstep_status lockstep_init(lockstep_context* context, const lockstep_config* config);
/* A callable image is a packet, as `lockstep pack` writes it. It is copied. On failure, *id is -1.
 */
lockstep_status lockstep_prepare_callable(lockstep_context* context, const void* image,
                                          size_t bytes, int32_t* id);
/* LOCKSTEP_OK means enqueued. A failure midway through enqueueing poisons the context. */
lockstep_status lockstep_launch(lockstep_context* context, int32_t id, const lockstep_args* args,
                                lockstep_stream stream);
/* After a failure the context is closing, and closing it again releases what is left. */
lockstep_status lockstep_close(lockstep_context* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-deprecated-headers,readability-identifier-naming) */

#endif
