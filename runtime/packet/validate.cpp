#include "runtime/packet/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "runtime/packet/record_rules.h"

namespace lockstep {
namespace {

using rules::Broken;
using rules::check_each;

// Whether the sums are still within the limit, which keeps every later sum from wrapping.
bool add_callee(Census& census, const Census& callee) {
  census.tasks += callee.tasks;
  census.frames += callee.frames;
  census.buffers += callee.buffers;
  census.boundary_scalars += callee.boundary_scalars;
  census.clusters = std::max(census.clusters, callee.clusters);
  return std::max({census.tasks, census.frames, census.buffers, census.boundary_scalars}) <=
         kMaxSectionRecords;
}

// Checks images one by one, callees first, and adds them to a linkage.
class Linker {
 public:
  Linker(const KernelTable& kernels, Linkage& linkage) : kernels_(kernels), linkage_(linkage) {}

  Status add_definitions(std::span<const std::byte> section) {
    while (!section.empty()) {
      const std::size_t index = linkage_.images.size();
      const Result<DefinitionView> definition = open_definition(section);
      const Status added =
          definition ? add_definition(*definition) : std::unexpected(definition.error());
      if (!added)
        return fail(added.error().code,
                    fmt::format("Definition {}: {}", index, added.error().message));
      section = section.subspan(definition->header->bytes);
    }
    return {};
  }

  Status add(const DefinitionView& view) {
    const Image& image = view.image;
    LinkedImage linked{view, {}, size32(linkage_.kernels), size32(linkage_.calls)};
    linked.census = {.tasks = size32(image.tasks),
                     .frames = 1,
                     .buffers = size32(image.buffers),
                     .boundary_scalars = linked.scalar_count()};
    LOCKSTEP_TRY(link_kernels(image));
    Result<std::uint64_t> temporaries_end = rules::check_data(linked);
    LOCKSTEP_TRY(temporaries_end);
    LOCKSTEP_TRY(link_calls(linked, *temporaries_end));
    LOCKSTEP_TRY(rules::check_tasks(linked, linkage_));
    linkage_.images.push_back(linked);
    return {};
  }

  Status add_definition(const DefinitionView& definition) {
    const auto refuse = [](const char* rule) { return fail(ErrorCode::kInvalidPacket, rule); };
    const DefinitionHeader& header = *definition.header;
    if (header.argument_count > kMaxCallTensors || header.scalar_count > kMaxCallScalars) {
      return refuse("it takes too many tensors or scalars");
    }
    if (!rules::is_name(definition.image, header.name)) {
      return refuse("its name is too long or outside the text");
    }
    if (!definition.image.elements.empty() || !definition.image.definitions.empty()) {
      return refuse("it has elements or Definitions of its own");
    }
    LOCKSTEP_TRY(add(definition));
    if (!index_by_id_.emplace(header.id, size32(linkage_.images) - 1).second) {
      return refuse("its id is that of an earlier one");
    }
    return {};
  }

 private:
  Status link_kernels(const Image& image) {
    return check_each("kernel", image.kernels, [&](TextRecord name, std::uint32_t index) -> Broken {
      if (index >= kNoKernel) return "too many kernels";
      if (!rules::is_name(image, name)) return "its name is too long or outside the text";
      linkage_.kernels.push_back(kernels_.spec(kernels_.find(image.text_of(name))));
      return nullptr;
    });
  }

  Status link_calls(LinkedImage& caller, std::uint64_t temporaries_end) {
    const Image& image = caller.image;
    Census& census = caller.census;
    std::uint64_t heap_used = temporaries_end;
    const auto link = [&](const CallRecord& call, std::uint32_t /*index*/) -> Broken {
      const auto found = index_by_id_.find(call.definition);
      if (found == index_by_id_.end()) return "no earlier Definition has its id";
      const LinkedImage& callee = linkage_.images[found->second];
      if (call.heap_offset < temporaries_end || call.heap_offset % kHeapAlignment != 0 ||
          !fits_within(call.heap_offset, callee.image.heap_bytes, image.heap_bytes)) {
        return "its Definition's heap is misaligned, or outside the caller's spare heap";
      }
      heap_used = std::max(heap_used, call.heap_offset + callee.image.heap_bytes);
      linkage_.calls.push_back(
          {found->second, census.tasks, census.frames, census.buffers, census.boundary_scalars});
      return add_callee(census, callee.census) ? nullptr : "the calls expand to too much";
    };
    LOCKSTEP_TRY(check_each("call", image.calls, link));
    if (heap_used == image.heap_bytes) return {};
    return fail(ErrorCode::kInvalidPacket, "the temporaries do not fill the heap");
  }

  const KernelTable& kernels_;
  Linkage& linkage_;
  std::map<DefinitionId, std::uint32_t> index_by_id_;
};

}  // namespace

Status link_definitions(std::span<const DefinitionView> definitions, const KernelTable& kernels,
                        Linkage& linkage) {
  Linker linker(kernels, linkage);
  for (const DefinitionView& definition : definitions)
    LOCKSTEP_TRY(linker.add_definition(definition));
  return {};
}

Result<CheckedPacket> CheckedPacket::check(const Packet& packet, const KernelTable& kernels) {
  Result<PacketView> view = open_packet(packet.bytes());
  LOCKSTEP_TRY(view);
  CheckedPacket checked(packet.bytes(), *view);
  Linker linker(kernels, checked.linkage_);
  LOCKSTEP_TRY(linker.add_definitions(view->image.definitions));
  LOCKSTEP_TRY(linker.add({nullptr, view->image}));
  return checked;
}

Status CheckedPacket::check_kernels_are_registered() const {
  for (const LinkedImage& linked : linkage_.images.values()) {
    const auto kernels = linkage_.kernels_of(linked);
    const auto missing = std::ranges::find(kernels, nullptr);
    if (missing == kernels.end()) continue;
    const TextRecord name = linked.image.kernels[missing - kernels.begin()];
    return fail(ErrorCode::kInvalidPacket,
                fmt::format("the packet needs kernel {}, which is not registered",
                            in_quotes(linked.image.text_of(name))));
  }
  return {};
}

Status CheckedPacket::check_fits(const Arch& arch) const {
  if (census().clusters > arch.clusters) {
    return fail(ErrorCode::kSyncStartTooWide,
                fmt::format("the packet starts blocks on {} clusters at once, and {} has {}",
                            census().clusters, arch.name, arch.clusters));
  }
  return {};
}

}  // namespace lockstep
