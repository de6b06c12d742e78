// The bytes that cross from host to device. docs/packets.md describes them.
//
// A packet is a PacketHeader, one Region per run argument, an ImageHeader and the image's sections.
// Stored packets must keep opening, so no field here ever moves or changes meaning; reserved fields
// are zero.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "arch/arch.h"
#include "runtime/tensor/comparison.h"
#include "runtime/tensor/direction.h"
#include "runtime/tensor/layout.h"
#include "runtime/tensor/scalar.h"

namespace lockstep {

inline constexpr std::array kPacketMagic{'L', 'O', 'C', 'K', 'S', 'T', 'E', 'P'};
inline constexpr std::uint32_t kPacketVersion = 1;

// The builder and the validator share these limits.
inline constexpr std::uint32_t kMaxTaskTensors = 32;
inline constexpr std::uint32_t kMaxTaskScalars = 16;
inline constexpr std::uint32_t kMaxCallTensors = 128;
inline constexpr std::uint32_t kMaxCallScalars = 64;
inline constexpr std::uint32_t kMaxBlocks = 1U << 24;
inline constexpr std::uint32_t kMaxNameBytes = 1024;
inline constexpr std::uint32_t kMaxSectionRecords = 1U << 29;
inline constexpr std::uint64_t kMaxHeapBytes = std::uint64_t{1} << 40;
inline constexpr std::uint64_t kHeapAlignment = 64;
inline constexpr std::uint64_t kSectionAlignment = 8;

// An address in a device's own address space. Zero is null.
enum class DeviceAddress : std::uint64_t {};
enum class DeviceId : std::uint32_t {};
// Counts the seals that a device has made. Zero means unbound.
enum class Generation : std::uint64_t {};
// A hash of a Definition's contents.
enum class DefinitionId : std::uint64_t {};

constexpr DeviceAddress operator+(DeviceAddress address, std::uint64_t bytes) {
  return DeviceAddress{static_cast<std::uint64_t>(address) + bytes};
}

struct Region {
  DeviceAddress base;
  std::uint64_t bytes;

  friend bool operator==(const Region&, const Region&) = default;
};

// Names one sealed slot and the memory that belongs to it.
struct SlotIdentity {
  ArchId arch;
  DeviceId device;
  Generation generation;
  Region packet;
  Region heap;
  Region state;
  Region definitions;

  friend bool operator==(const SlotIdentity&, const SlotIdentity&) = default;
};

struct PacketHeader {
  std::array<char, 8> magic;
  // Of the rest of this header and the argument regions.
  std::uint64_t header_checksum;
  std::uint32_t version;
  std::uint32_t argument_count;
  std::uint64_t packet_bytes;
  std::uint64_t image_checksum;
  // All zero, like the argument regions, until the packet is bound at launch.
  SlotIdentity slot;
};

inline constexpr std::size_t kSectionSlots = 14;

struct ImageHeader {
  std::uint64_t heap_bytes;
  // Records per section, in the order of for_each_section(); the rest are reserved.
  std::array<std::uint32_t, kSectionSlots> counts;
};

// A piece of the text section.
struct TextRecord {
  std::uint32_t offset;
  std::uint32_t length;
};

// A Definition is this header and then an image, whose run arguments are the buffers that a call
// binds. The definitions section holds them back to back, each after those that it calls.
struct DefinitionHeader {
  DefinitionId id;
  // This header included.
  std::uint64_t bytes;
  TextRecord name;
  std::uint32_t argument_count;
  std::uint32_t scalar_count;
};

// Run arguments come first, then temporaries in rising heap order.
struct BufferRecord {
  std::uint64_t heap_offset;
  // The element that a temporary starts with, if it is filled.
  std::uint64_t fill_bits;
  TextRecord name;
  std::uint32_t elements;
  DType dtype;
  Direction direction;
  std::uint8_t filled;
  std::uint8_t reserved;

  [[nodiscard]] std::uint64_t bytes() const {
    return std::uint64_t{elements} * element_bytes(dtype);
  }
};

// Views share their layouts, and what follows from a layout is worked out once.
struct LayoutRecord {
  Layout layout;
  std::uint32_t elements;
  std::uint32_t extent;
  std::uint32_t contiguous;

  [[nodiscard]] static LayoutRecord of(const Layout& layout) {
    return {layout, layout.elements(), static_cast<std::uint32_t>(layout.extent()),
            layout.is_contiguous() ? 1U : 0U};
  }
};

struct ArgRecord {
  std::uint32_t buffer;
  std::uint32_t offset;
  // The layout's index, above three bits of access.
  std::uint32_t layout_and_access;

  [[nodiscard]] static ArgRecord of(std::uint32_t buffer, std::uint32_t offset,
                                    std::uint32_t layout, Access access) {
    return {buffer, offset, layout << 3 | static_cast<std::uint32_t>(access)};
  }
  [[nodiscard]] std::uint32_t layout() const { return layout_and_access >> 3; }
  [[nodiscard]] Access access() const { return static_cast<Access>(layout_and_access & 7); }
};

struct ScalarRecord {
  std::uint64_t bits;
  Scalar::Kind kind;
  // In a Definition: `bits` is the index of one of the call's scalars.
  std::uint8_t from_boundary;
  std::array<std::uint8_t, 6> reserved;

  [[nodiscard]] static ScalarRecord of(Scalar value) { return {value.bits(), value.kind(), 0, {}}; }
  [[nodiscard]] Scalar value() const { return {kind, bits}; }
  [[nodiscard]] const ScalarRecord& resolve(const ScalarRecord* boundary) const {
    return from_boundary != 0 ? boundary[bits] : *this;
  }
};

struct CallRecord {
  DefinitionId definition;
  // Where the Definition's heap lies in the caller's. Calls that cannot overlap may share bytes.
  std::uint64_t heap_offset;
};

// An element that the orchestration touched.
struct ElementRecord {
  enum class Kind : std::uint8_t {
    // It read these bits. The graph depends on them, so a run on other contents is refused.
    kAssumed,
    // They are stored before any task runs.
    kSet,
  };

  std::uint64_t bits;
  std::uint32_t buffer;
  std::uint32_t offset;
  Kind kind;
  std::array<std::uint8_t, 7> reserved;
};

// The cores of a cluster.
enum class Lane : std::uint8_t { kAic, kAiv0, kAiv1 };
inline constexpr std::uint32_t kLanes = 3;

enum class TaskKind : std::uint8_t {
  kKernel,
  // Waits and is waited for, and uses no core.
  kDummy,
  // A call of a Definition. It has one argument per buffer of that, giving where the buffer starts.
  kGraph,
  // What the kernel, dummy and allocation tasks of a body become in its Definition.
  kGraphNode,
  // Made by inference to stand for many producers.
  kJoin,
  kAllocation,
};

// Whether a task of the top level adds to the host-visible completion count.
constexpr bool is_counted(TaskKind kind) { return kind <= TaskKind::kGraph; }

inline constexpr std::uint16_t kNoKernel = 0xFFFF;

// Each task's arguments, scalars and producers directly follow those of the task before.
struct TaskRecord {
  std::uint32_t first_arg;
  std::uint32_t first_scalar;
  std::uint32_t first_edge;
  std::uint32_t edge_count;
  // For a graph call, its index in the calls section instead.
  std::uint32_t blocks;
  // Per lane, an index into the kernel section or kNoKernel.
  std::array<std::uint16_t, kLanes> kernels;
  TaskKind kind;
  std::uint8_t arg_count;
  std::uint8_t scalar_count;
  // Unless kAlways, the last argument and the last scalar are its operands, and not the kernels'.
  Comparison predicate;
  std::uint8_t sync_start;
  std::uint8_t reserved;

  [[nodiscard]] std::uint32_t call() const { return blocks; }
  [[nodiscard]] std::uint32_t predicate_operands() const {
    return predicate == Comparison::kAlways ? 0 : 1;
  }

  // For a task with kernels.
  [[nodiscard]] std::uint32_t first_lane() const {
    return kernels[0] != kNoKernel ? 0 : kernels[1] != kNoKernel ? 1 : 2;
  }
  // Bit n is set when lane n has a kernel.
  [[nodiscard]] std::uint32_t lane_mask() const {
    return (kernels[0] != kNoKernel ? 1U : 0U) | (kernels[1] != kNoKernel ? 2U : 0U) |
           (kernels[2] != kNoKernel ? 4U : 0U);
  }
};

// No padding, so that equal records have equal bytes.
template <class T, std::size_t kBytes>
inline constexpr bool kIsPinned = sizeof(T) == kBytes && alignof(T) <= kSectionAlignment &&
                                  std::has_unique_object_representations_v<T>;

static_assert(kIsPinned<Region, 16> && offsetof(Region, bytes) == 8);
static_assert(kIsPinned<SlotIdentity, 80> && offsetof(SlotIdentity, device) == 4 &&
              offsetof(SlotIdentity, generation) == 8 && offsetof(SlotIdentity, packet) == 16 &&
              offsetof(SlotIdentity, heap) == 32 && offsetof(SlotIdentity, state) == 48 &&
              offsetof(SlotIdentity, definitions) == 64);
static_assert(kIsPinned<PacketHeader, 120> && offsetof(PacketHeader, header_checksum) == 8 &&
              offsetof(PacketHeader, version) == 16 &&
              offsetof(PacketHeader, argument_count) == 20 &&
              offsetof(PacketHeader, packet_bytes) == 24 &&
              offsetof(PacketHeader, image_checksum) == 32 && offsetof(PacketHeader, slot) == 40);
static_assert(kIsPinned<ImageHeader, 64> && offsetof(ImageHeader, counts) == 8);
static_assert(kIsPinned<TextRecord, 8> && offsetof(TextRecord, length) == 4);
static_assert(kIsPinned<BufferRecord, 32> && offsetof(BufferRecord, fill_bits) == 8 &&
              offsetof(BufferRecord, name) == 16 && offsetof(BufferRecord, elements) == 24 &&
              offsetof(BufferRecord, dtype) == 28 && offsetof(BufferRecord, direction) == 29 &&
              offsetof(BufferRecord, filled) == 30);
static_assert(kIsPinned<Layout, 44> && offsetof(Layout, rank) == 1 &&
              offsetof(Layout, sizes) == 4 && offsetof(Layout, strides) == 24);
static_assert(kIsPinned<LayoutRecord, 56> && offsetof(LayoutRecord, elements) == 44 &&
              offsetof(LayoutRecord, extent) == 48 && offsetof(LayoutRecord, contiguous) == 52);
static_assert(kIsPinned<ArgRecord, 12> && offsetof(ArgRecord, offset) == 4 &&
              offsetof(ArgRecord, layout_and_access) == 8);
static_assert(kIsPinned<ScalarRecord, 16> && offsetof(ScalarRecord, kind) == 8 &&
              offsetof(ScalarRecord, from_boundary) == 9);
static_assert(kIsPinned<DefinitionHeader, 32> && offsetof(DefinitionHeader, bytes) == 8 &&
              offsetof(DefinitionHeader, name) == 16 &&
              offsetof(DefinitionHeader, argument_count) == 24 &&
              offsetof(DefinitionHeader, scalar_count) == 28);
static_assert(kIsPinned<CallRecord, 16> && offsetof(CallRecord, heap_offset) == 8);
static_assert(kIsPinned<ElementRecord, 24> && offsetof(ElementRecord, buffer) == 8 &&
              offsetof(ElementRecord, offset) == 12 && offsetof(ElementRecord, kind) == 16);
static_assert(kIsPinned<TaskRecord, 32> && offsetof(TaskRecord, first_scalar) == 4 &&
              offsetof(TaskRecord, first_edge) == 8 && offsetof(TaskRecord, edge_count) == 12 &&
              offsetof(TaskRecord, blocks) == 16 && offsetof(TaskRecord, kernels) == 20 &&
              offsetof(TaskRecord, kind) == 26 && offsetof(TaskRecord, arg_count) == 27 &&
              offsetof(TaskRecord, scalar_count) == 28 && offsetof(TaskRecord, predicate) == 29 &&
              offsetof(TaskRecord, sync_start) == 30);

}  // namespace lockstep
