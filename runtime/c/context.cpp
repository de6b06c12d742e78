#include <fmt/core.h>

#include <cstring>

#include "runtime/c/handles.h"

namespace lockstep::c {
namespace {

constexpr std::uint64_t kDefaultRegionBytes = std::uint64_t{256} << 20;

static_assert(LOCKSTEP_F4E2M1 == static_cast<int>(DType::kF4E2M1) &&
              LOCKSTEP_BF16 == static_cast<int>(DType::kBf16) &&
              LOCKSTEP_SCALAR_FLOAT == static_cast<int>(Scalar::Kind::kFloat) &&
              LOCKSTEP_CONTEXT_POISONED == static_cast<int>(ContextState::kPoisoned) &&
              LOCKSTEP_CONTEXT_CLOSED == static_cast<int>(ContextState::kClosed));

template <class Call>
lockstep_status on_context(lockstep_context* context, bool has_pointers, const Call& call) {
  return guarded(context != nullptr ? &context->owner : nullptr, context != nullptr && has_pointers,
                 [&] { return call(context->context); });
}

std::span<const std::byte> bytes_at(const void* data, std::size_t size) {
  return {static_cast<const std::byte*>(data), size};
}

SlotCapacity from_c(const lockstep_capacity& capacity) {
  return {capacity.packet_bytes, capacity.heap_bytes, capacity.state_bytes,
          capacity.definition_bytes};
}

Result<RunTensor> from_c(const lockstep_tensor& given, std::size_t index, Direction direction) {
  const Shape shape =
      given.rank > kMaxRank ? Shape() : Shape::from(std::span(&given.shape[0], given.rank));
  const std::optional<std::uint32_t> elements = element_count(shape);
  if (given.dtype >= kDTypeCount || !elements) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("tensor {} needs a known dtype, 1 to {} dimensions and at most {} elements",
                    index, kMaxRank, kMaxElements));
  }
  RunTensor tensor{.direction = direction,
                   .dtype = static_cast<DType>(given.dtype),
                   .shape = shape,
                   .resident = DeviceAddress{given.address}};
  if (given.host_copy != nullptr) {
    tensor.source = bytes_at(given.host_copy, std::size_t{*elements} * element_bytes(tensor.dtype));
  }
  return tensor;
}

Result<RunArgs> from_c(const lockstep_args& given, std::span<const Direction> directions) {
  if ((given.tensors == nullptr && given.tensor_count != 0) ||
      (given.scalars == nullptr && given.scalar_count != 0)) {
    return fail(ErrorCode::kInvalidArgument, "a list of arguments is null");
  }
  RunArgs args;
  for (std::size_t index = 0; index < given.tensor_count; ++index) {
    // The launch refuses a wrong count or callable.
    Result<RunTensor> tensor =
        from_c(given.tensors[index], index,
               index < directions.size() ? directions[index] : Direction::kIn);
    LOCKSTEP_TRY(tensor);
    args.add(std::move(*tensor));
  }
  for (const lockstep_scalar& scalar : std::span(given.scalars, given.scalar_count)) {
    if (scalar.kind > LOCKSTEP_SCALAR_FLOAT)
      return fail(ErrorCode::kInvalidArgument, "a scalar is of no known kind");
    args.scalar(
        {static_cast<Scalar::Kind>(scalar.kind), std::bit_cast<std::uint64_t>(scalar.value)});
  }
  return args;
}

Status init(LaunchContext& context, const lockstep_config& config) {
  RunOptions options{.threads = config.threads, .aicpu_threads = config.aicpu_threads};
  if (config.seeded != 0) options.seed = config.seed;
  if (config.kernel_timeout_ns != 0) {
    options.kernel_timeout =
        std::chrono::nanoseconds(std::min<std::uint64_t>(config.kernel_timeout_ns, INT64_MAX));
  }
  SlotCapacity capacity = from_c(config.capacity);
  if (capacity == SlotCapacity()) {
    capacity = {kDefaultRegionBytes, kDefaultRegionBytes, kDefaultRegionBytes, kDefaultRegionBytes};
  }
  return context.init(options, {.arch = context.device().arch().id, .capacity = capacity});
}

Status plan(Device& device, std::span<const std::byte> image, lockstep_capacity& plan) {
  const Packet packet(image);
  Result<CheckedPacket> checked = CheckedPacket::check(packet, device.kernels());
  LOCKSTEP_TRY(checked);
  const SlotCapacity needed =
      from_c(plan).covering(SlotCapacity::needed_by(*checked, device.arch()));
  plan = {needed.packet_bytes, needed.heap_bytes, needed.state_bytes, needed.definition_bytes};
  return {};
}

}  // namespace
}  // namespace lockstep::c

using lockstep::LaunchContext;
using lockstep::Status;
namespace c = lockstep::c;

lockstep_status lockstep_context_create(lockstep_device* device, lockstep_context** context) {
  return c::guarded(device, device != nullptr && context != nullptr, [&] {
    *context = nullptr;
    *context = new lockstep_context{*device, LaunchContext(device->device)};
    ++device->contexts;
    return Status();
  });
}

lockstep_status lockstep_context_destroy(lockstep_context* context) {
  const lockstep_status closed = lockstep_close(context);
  if (closed != LOCKSTEP_OK) return closed;
  --context->owner.contexts;
  delete context;
  return LOCKSTEP_OK;
}

int lockstep_context_state(const lockstep_context* context) {
  return context == nullptr ? LOCKSTEP_CONTEXT_CLOSED : static_cast<int>(context->context.state());
}

int lockstep_supported(const lockstep_context* context) {
  return lockstep_context_state(context) < LOCKSTEP_CONTEXT_POISONED ? 1 : 0;
}

lockstep_status lockstep_plan(lockstep_context* context, const void* image, size_t bytes,
                              lockstep_capacity* plan) {
  return c::on_context(context, image != nullptr && plan != nullptr, [&](LaunchContext& open) {
    return c::plan(open.device(), c::bytes_at(image, bytes), *plan);
  });
}

lockstep_status lockstep_init(lockstep_context* context, const lockstep_config* config) {
  return c::on_context(context, true, [&](LaunchContext& open) {
    return c::init(open, config != nullptr ? *config : lockstep_config{});
  });
}

lockstep_status lockstep_prepare_callable(lockstep_context* context, const void* image,
                                          size_t bytes, int32_t* id) {
  if (id != nullptr) *id = -1;
  return c::on_context(
      context, image != nullptr && id != nullptr, [&](LaunchContext& open) -> Status {
        auto callable =
            lockstep::Callable::from_packet(c::bytes_at(image, bytes), open.device().kernels());
        LOCKSTEP_TRY(callable);
        return c::store(open.prepare_callable(std::move(*callable)), id);
      });
}

lockstep_status lockstep_launch(lockstep_context* context, int32_t id, const lockstep_args* args,
                                lockstep_stream stream) {
  return c::on_context(context, args != nullptr, [&](LaunchContext& open) -> Status {
    const lockstep::Callable* callable = open.callable(lockstep::CallableId{id});
    auto converted = c::from_c(*args, callable != nullptr ? callable->directions()
                                                          : std::span<const lockstep::Direction>());
    LOCKSTEP_TRY(converted);
    return open.launch(lockstep::CallableId{id}, *converted, lockstep::StreamId{stream});
  });
}

lockstep_status lockstep_close(lockstep_context* context) {
  return c::on_context(context, true, [](LaunchContext& open) { return open.close(); });
}
