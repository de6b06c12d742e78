#include "runtime/worker/staging.h"

#include <fmt/core.h>

#include <bit>

#include "runtime/base/sanitizers.h"

namespace lockstep {

Status Staging::check(const RunTensor& tensor, const BufferRecord& buffer) const {
  LOCKSTEP_TRY(tensor.check_against(buffer));
  if (tensor.resident) {
    return resident_.check_usable({*tensor.resident, buffer.bytes()}, is_staged(tensor.direction));
  }
  const auto check_size = [&](std::size_t bytes) -> Status {
    if (bytes == buffer.bytes()) return {};
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{}{} takes {} bytes, but its data has {}", name_of(tensor.dtype),
                            to_string(tensor.shape), buffer.bytes(), bytes));
  };
  if (is_staged(tensor.direction)) LOCKSTEP_TRY(check_size(tensor.source.size()));
  return is_returned(tensor.direction) ? check_size(tensor.destination.size()) : Status();
}

void Staging::copy_ahead(std::span<const RunTensor> tensors, const Image& image,
                         const std::function<bool(const RunTensor&)>& is_final) {
  if (tensors.size() != image.argument_count) return;
  copied_ahead_.assign(tensors.size(), false);
  std::uint64_t offset = 0;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const RunTensor& tensor = tensors[index];
    if (tensor.resident) continue;
    const std::uint64_t bytes = image.buffers[index].bytes();
    if (offset + bytes >= arena_.size()) return;
    if (is_staged(tensor.direction) && tensor.source.size() == bytes && is_final(tensor)) {
      mark_live(arena_.bytes().subspan(offset, bytes));
      copy_bytes(arena_.bytes().data() + offset, tensor.source);
      copied_ahead_[index] = true;
    }
    offset += align_up(bytes, kCacheLine);
  }
}

Status Staging::stage(std::span<const RunTensor> tensors, const Image& image,
                      std::optional<std::uint64_t> poison_seed) {
  if (tensors.size() != image.argument_count) {
    return fail(ErrorCode::kInvalidArgument, fmt::format("the packet takes {} tensors, not {}",
                                                         image.argument_count, tensors.size()));
  }
  std::uint64_t arena_bytes = 0;
  aliases_.clear();
  for (std::uint32_t index = 0; index < tensors.size(); ++index) {
    const RunTensor& tensor = tensors[index];
    if (const Status status = check(tensor, image.buffers[index]); !status) {
      return fail(status.error().code,
                  fmt::format("tensor {}: {}", image.buffer_name(index), status.error().message));
    }
    if (tensor.resident) continue;
    arena_bytes += align_up(image.buffers[index].bytes(), kCacheLine);
    if (is_returned(tensor.direction)) {
      aliases_.add(index, std::bit_cast<std::uintptr_t>(tensor.destination.data()),
                   tensor.destination.size(), true);
    }
  }
  if (const auto pair = aliases_.find()) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{} and {} would be copied back over each other; pass the memory once "
                            "and take views of it",
                            image.buffer_name(pair->first), image.buffer_name(pair->second)));
  }
  if (arena_bytes >= arena_.size()) {
    release();
    // One byte more, so that even an empty tensor has an address inside.
    Result<Allocation> grown = memory_.allocate(arena_bytes + 1, MemoryUse::kTensor);
    LOCKSTEP_TRY(grown);
    arena_ = std::move(*grown);
  }

  mark_dead(arena_.bytes());
  regions_.clear();
  std::uint64_t offset = 0;
  for (std::uint32_t index = 0; index < tensors.size(); ++index) {
    const RunTensor& tensor = tensors[index];
    const std::uint64_t bytes = image.buffers[index].bytes();
    regions_.push_back({tensor.resident.value_or(arena_.region().base + offset), bytes});
    if (tensor.resident) continue;
    mark_live(arena_.bytes().subspan(offset, bytes));
    if (is_staged(tensor.direction)) {
      // The device hears of a copy made ahead only now, so that faults are injected in run order.
      const bool is_there = index < copied_ahead_.size() && copied_ahead_[index];
      LOCKSTEP_TRY(
          memory_.copy_in(regions_.back().base, tensor.source.first(is_there ? 0 : bytes)));
    } else if (poison_seed) {
      poison(arena_.bytes().subspan(offset, bytes), *poison_seed + index + 1);
    }
    offset += align_up(bytes, kCacheLine);
  }
  return {};
}

Status Staging::copy_back(std::span<const RunTensor> tensors) {
  results_.assign(tensors.size(), {});
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (!is_returned(tensors[index].direction)) continue;
    if (tensors[index].resident) {
      resident_.mark_written(regions_[index]);
      continue;
    }
    Result<std::span<const std::byte>> fetched = memory_.fetch(regions_[index]);
    LOCKSTEP_TRY(fetched);
    results_[index] = *fetched;
  }
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    copy_bytes(tensors[index].destination.data(), results_[index]);
  }
  return {};
}

}  // namespace lockstep
