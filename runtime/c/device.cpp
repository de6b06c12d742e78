#include "runtime/c/handles.h"
#include "runtime/kernel/builtins.h"

namespace {

using lockstep::CapturedGraphId;
using lockstep::DeviceAddress;
using lockstep::DriverCall;
using lockstep::ErrorCode;
using lockstep::EventId;
using lockstep::Status;
using lockstep::StreamId;
using lockstep::c::guarded;
using lockstep::c::store;

static_assert(LOCKSTEP_CALL_ALLOCATE == static_cast<int>(DriverCall::kAllocate) &&
              LOCKSTEP_CALL_COPY == static_cast<int>(DriverCall::kCopy) &&
              LOCKSTEP_CALL_CREATE == static_cast<int>(DriverCall::kCreate) &&
              LOCKSTEP_CALL_ENQUEUE == static_cast<int>(DriverCall::kEnqueue) &&
              LOCKSTEP_CALL_RELEASE == static_cast<int>(DriverCall::kRelease));

template <class Call>
lockstep_status on_device(lockstep_device* device, bool has_pointers, const Call& call) {
  return guarded(device, device != nullptr && has_pointers, [&] { return call(device->device); });
}

template <class Call>
lockstep_status on_streams(lockstep_device* device, bool has_pointers, const Call& call) {
  return on_device(device, has_pointers,
                   [&](lockstep::Device& open) { return call(open.streams()); });
}

}  // namespace

lockstep_status lockstep_device_open(const lockstep_device_config* config,
                                     lockstep_device** device) {
  return guarded(nullptr, device != nullptr, [&]() -> Status {
    *device = nullptr;
    const lockstep_device_config given = config != nullptr ? *config : lockstep_device_config{};
    const lockstep::Arch* arch =
        given.arch != nullptr ? lockstep::find_arch(given.arch) : lockstep::architectures().front();
    if (arch == nullptr) return lockstep::fail(ErrorCode::kInvalidArgument, "no such chip");
    lockstep::DeviceOptions options;
    if (given.memory_bytes != 0) options.memory_bytes = given.memory_bytes;
    if (given.should_fail != nullptr) {
      options.faults = [given](DriverCall call) {
        return given.should_fail(given.user, static_cast<int>(call)) != 0;
      };
    }
    std::unique_ptr<lockstep_device> opened(new lockstep_device{lockstep::Device(*arch, options)});
    LOCKSTEP_TRY(lockstep::register_builtins(opened->device.kernels()));
    *device = opened.release();
    return {};
  });
}

lockstep_status lockstep_device_close(lockstep_device* device) {
  return guarded(device, device != nullptr, [&]() -> Status {
    if (device->contexts != 0)
      return lockstep::fail(ErrorCode::kInvalidState,
                            "the device has contexts; destroy them first");
    delete device;
    return {};
  });
}

lockstep_status lockstep_malloc(lockstep_device* device, uint64_t bytes, uint64_t* address) {
  return on_device(device, address != nullptr,
                   [&](auto& open) { return store(open.malloc(bytes), address); });
}

lockstep_status lockstep_free(lockstep_device* device, uint64_t address) {
  return on_device(device, true, [&](auto& open) { return open.free(DeviceAddress{address}); });
}

lockstep_status lockstep_copy_to(lockstep_device* device, uint64_t destination, const void* source,
                                 size_t bytes) {
  return on_device(device, source != nullptr || bytes == 0, [&](lockstep::Device& open) {
    return open.copy_to(DeviceAddress{destination}, {static_cast<const std::byte*>(source), bytes});
  });
}

lockstep_status lockstep_copy_from(lockstep_device* device, void* destination, uint64_t source,
                                   size_t bytes) {
  return on_device(device, destination != nullptr || bytes == 0, [&](lockstep::Device& open) {
    return open.copy_from({static_cast<std::byte*>(destination), bytes}, DeviceAddress{source});
  });
}

lockstep_status lockstep_stream_create(lockstep_device* device, lockstep_stream* stream) {
  return on_streams(device, stream != nullptr,
                    [&](auto& streams) { return store(streams.create_stream(), stream); });
}

lockstep_status lockstep_stream_destroy(lockstep_device* device, lockstep_stream stream) {
  return on_streams(device, true, [&](auto& streams) { return streams.destroy(StreamId{stream}); });
}

lockstep_status lockstep_stream_synchronize(lockstep_device* device, lockstep_stream stream) {
  return on_streams(device, true,
                    [&](auto& streams) { return streams.synchronize(StreamId{stream}); });
}

lockstep_status lockstep_stream_wait(lockstep_device* device, lockstep_stream stream,
                                     lockstep_event event) {
  return on_streams(device, true,
                    [&](auto& streams) { return streams.wait(StreamId{stream}, EventId{event}); });
}

lockstep_status lockstep_event_create(lockstep_device* device, lockstep_event* event) {
  return on_streams(device, event != nullptr,
                    [&](auto& streams) { return store(streams.create_event(), event); });
}

lockstep_status lockstep_event_destroy(lockstep_device* device, lockstep_event event) {
  return on_streams(device, true, [&](auto& streams) { return streams.destroy(EventId{event}); });
}

lockstep_status lockstep_event_record(lockstep_device* device, lockstep_event event,
                                      lockstep_stream stream) {
  return on_streams(device, true, [&](auto& streams) {
    return streams.record(EventId{event}, StreamId{stream});
  });
}

lockstep_status lockstep_event_query(lockstep_device* device, lockstep_event event, int* reached) {
  return on_streams(device, reached != nullptr,
                    [&](auto& streams) { return store(streams.query(EventId{event}), reached); });
}

lockstep_status lockstep_capture_begin(lockstep_device* device, lockstep_stream stream) {
  return on_streams(device, true,
                    [&](auto& streams) { return streams.begin_capture(StreamId{stream}); });
}

lockstep_status lockstep_capture_end(lockstep_device* device, lockstep_stream stream,
                                     lockstep_graph* graph) {
  return on_streams(device, graph != nullptr, [&](auto& streams) {
    return store(streams.end_capture(StreamId{stream}), graph);
  });
}

lockstep_status lockstep_graph_launch(lockstep_device* device, lockstep_graph graph,
                                      lockstep_stream stream) {
  return on_streams(device, true, [&](auto& streams) {
    return streams.launch(CapturedGraphId{graph}, StreamId{stream});
  });
}

lockstep_status lockstep_graph_destroy(lockstep_device* device, lockstep_graph graph) {
  return on_streams(device, true,
                    [&](auto& streams) { return streams.destroy(CapturedGraphId{graph}); });
}
