#include "runtime/build/host_elements.h"

#include <fmt/core.h>

#include "runtime/base/checksum.h"
#include "runtime/graph/definition.h"

namespace lockstep {
namespace {

std::uint64_t key_of(const ArgRecord& element) {
  return std::uint64_t{element.buffer} << 32 | element.offset;
}

// Whether a task of the image, at any depth, makes an access that conflicts with this one.
bool any_task_conflicts(const Image& image,
                        std::span<const std::shared_ptr<const Definition>> callees,
                        std::uint32_t buffer, std::int64_t offset, Access access) {
  for (const TaskRecord& task : image.tasks) {
    const std::span<const ArgRecord> args = image.args_of(task);
    for (std::uint32_t index = 0; index < args.size(); ++index) {
      const ArgRecord& arg = args[index];
      if (arg.buffer != buffer || offset < arg.offset || !(writes(access) || writes(arg.access())))
        continue;
      const std::int64_t distance = offset - arg.offset;
      if (task.kind == TaskKind::kGraph) {
        const Definition& callee = *callees[task.call()];
        if (distance < callee.view.image.buffers[index].elements &&
            any_task_conflicts(callee.view.image, callee.callees, index, distance, access)) {
          return true;
        }
      } else if (const LayoutRecord& view = image.layouts[arg.layout()];
                 task.kind != TaskKind::kAllocation && distance < view.extent &&
                 Footprint(view.layout).next_member(distance) == distance) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

void HostElements::begin(const RunArgs& args, const ResidentReader& read_resident) {
  args_ = &args;
  read_resident_ = &read_resident;
  if (!set_.empty()) set_.clear();
  unanswered_gets_ = 0;
}

void HostElements::note_unanswered_get() {
  constexpr std::uint32_t kMostUnansweredGets = 1U << 20;
  // Not at every later get, since destructors may make some.
  if (++unanswered_gets_ % kMostUnansweredGets == 0) throw Abandoned();
}

Result<ArgRecord> HostElements::locate(const Tensor& element, Access access) {
  Buffers& buffers = recorder_.buffers();
  if (!buffers.is_usable(element)) return std::unexpected(buffers.why_unusable(element));
  const ArgRecord record = buffers.record_of(element, access);
  if (element.layout().elements() != 1) {
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("takes one element, not {}",
                            buffers.describe_elements(record.buffer, element.layout().elements(),
                                                      record.offset)));
  }
  if (recorder_.image().elements.size() == kMaxSectionRecords) {
    return fail(ErrorCode::kInvalidProgram, "is one too many for a run");
  }
  return record;
}

Status HostElements::check_no_task_is_in_the_way(const ArgRecord& element) {
  if (recorder_.dependencies().producers_for(element).empty()) return {};
  // A call is ordered by its whole boundary, of which its nodes may touch only part.
  if (!recorder_.callees().empty() &&
      !any_task_conflicts(recorder_.image().view(), recorder_.callees(), element.buffer,
                          element.offset, element.access())) {
    return {};
  }
  const bool sets = writes(element.access());
  return fail(
      ErrorCode::kHostElementAccess,
      fmt::format("{} {}, which an earlier task {}. No task runs until the orchestration ends: {}, "
                  "or use the streaming runtime",
                  sets ? "writes" : "reads",
                  recorder_.buffers().describe_elements(element.buffer, 1, element.offset),
                  sets ? "uses" : "writes",
                  sets ? "set it first, fill it with a task" : "use a predicate or a second run"));
}

Result<std::uint64_t> HostElements::read_staged(const ArgRecord& element) {
  const RunTensor& tensor = args_->tensors()[element.buffer];
  std::uint64_t bits = 0;
  const std::span<std::byte> bytes =
      std::as_writable_bytes(std::span(&bits, 1)).first(element_bytes(tensor.dtype));
  const std::uint64_t start = element.offset * bytes.size();
  const auto of_element = [&](std::string_view why) {
    return fmt::format("reads {}{}",
                       recorder_.buffers().describe_elements(element.buffer, 1, element.offset),
                       why);
  };
  if (fits_within(start, bytes.size(), tensor.source.size())) {
    copy_bytes(bytes.data(), tensor.source.subspan(start, bytes.size()));
  } else if (tensor.resident && *read_resident_) {
    const Status read = (*read_resident_)(bytes, *tensor.resident + start);
    if (!read) return fail(read.error().code, of_element(": " + read.error().message));
  } else {
    return fail(ErrorCode::kInvalidArgument,
                of_element(", whose contents the build was not given"));
  }
  recorder_.image().elements.push_back(
      {bits, element.buffer, element.offset, ElementRecord::Kind::kAssumed});
  return bits;
}

Result<Scalar> HostElements::get(const Tensor& element) {
  Result<ArgRecord> record = locate(element, Access::kRead);
  LOCKSTEP_TRY(record);
  if (!recorder_.buffers().can_read(*record)) {
    return std::unexpected(recorder_.buffers().why_unreadable(*record));
  }
  if (TaskSink* sink = recorder_.sink()) {
    recorder_.note_element_wait(*record);
    const std::byte* address = sink->await_element(*record);
    return address != nullptr ? decode_element(address, element.dtype()) : Scalar();
  }
  LOCKSTEP_TRY(check_no_task_is_in_the_way(*record));
  const BufferRecord& buffer = recorder_.image().buffers[record->buffer];
  const auto set = set_.find(key_of(*record));
  Result<std::uint64_t> bits = set != set_.end()             ? set->second
                               : is_staged(buffer.direction) ? read_staged(*record)
                                                             : buffer.fill_bits;
  LOCKSTEP_TRY(bits);
  return decode_element(bytes_of(*bits).data(), element.dtype());
}

Status HostElements::set(const Tensor& element, Scalar value) {
  Result<ArgRecord> record = locate(element, Access::kWrite);
  LOCKSTEP_TRY(record);
  Buffers& buffers = recorder_.buffers();
  if (!buffers.can_write(*record)) return std::unexpected(buffers.why_unwritable(*record));
  const std::optional<std::uint64_t> bits = encode_element(value, element.dtype());
  if (!bits) {
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("writes {} to {}, which is not a value of {}", to_string(value),
                            buffers.describe_elements(record->buffer, 1, record->offset),
                            name_of(element.dtype())));
  }
  if (TaskSink* sink = recorder_.sink()) {
    buffers.mark_written(*record);
    recorder_.note_element_wait(*record);
    if (std::byte* address = sink->await_element(*record))
      copy_bytes(address, bytes_of(*bits).first(element_bytes(element.dtype())));
    return {};
  }
  LOCKSTEP_TRY(check_no_task_is_in_the_way(*record));
  buffers.mark_written(*record);
  set_[key_of(*record)] = *bits;
  recorder_.image().elements.push_back(
      {*bits, record->buffer, record->offset, ElementRecord::Kind::kSet});
  return {};
}

}  // namespace lockstep
