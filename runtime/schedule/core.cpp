#include "runtime/schedule/core.h"

#include <fmt/core.h>

#include <bit>

namespace lockstep {
namespace {

// Unwinds a kernel that waits for peers which will never come.
struct Cancelled {};

// The error for the exception that is being handled.
Error error_from_kernel() {
  try {
    throw;
  } catch (const KernelError& error) {
    return {error.code(), error.what()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {ErrorCode::kKernelFailed, error.what()};
  } catch (...) {
    return {ErrorCode::kKernelFailed, "it threw something that is not a std::exception"};
  }
}

}  // namespace

void Core::power_on(RunState& run, CoreId id, Token latest) {
  run_ = &run;
  id_ = id;
  registers.power_on(latest);
}

void Core::call_indirectly(const KernelSpec& kernel, const TaskState& task,
                           const KernelContext& context) {
  KernelCall call = context.call();
  std::array<ScalarRecord, kMaxTaskScalars> scalars;
  if (call.has_boundary_scalars()) {
    call = call.resolve(task.frame->place.boundary_scalars, scalars);
    // The validator could not know these values.
    if (const char* misfit = kernel.misfit(call))
      throw KernelError(ErrorCode::kInvalidProgram, misfit);
  }
  const KernelContext resolved(call, context.buffers(), context.block_index(), id_, *this);
  if (run_->kernel_wrapper == nullptr)
    kernel.function(resolved);
  else
    (*run_->kernel_wrapper)(task.number, kernel, resolved);
}

void Core::note_exception() noexcept {
  error_ =
      or_out_of_memory([]() -> Status { return std::unexpected(error_from_kernel()); }).error();
}

void Core::skip_or_run_on_fiber() {
  if (!on_fiber_) {
    if (std::exchange(skips_kernel_, false) || cancelled_) return;
    Status made = or_out_of_memory([this] {
      if (fiber_ != nullptr) return Status();
      fiber_ = std::make_unique<Fiber>([this] {
        const Payload& payload = registers.payload_for(token_);
        call_kernel(kernel_of(*payload.task, payload), *payload.task, payload);
      });
      return Status();
    });
    if (!made) {
      error_ = std::move(made).error();
      return;
    }
    on_fiber_ = true;
  }
  waiting_at_ = Barrier::kNone;
  if (fiber_->resume()) on_fiber_ = false;
}

void Core::wait_at(Barrier barrier) {
  if (!on_fiber_) {
    throw KernelError(ErrorCode::kInvalidProgram,
                      "it waits at a barrier, so it must be registered with waits_for_peers");
  }
  if (!cancelled_) {
    count(PmuCounter::kBarriers);
    waiting_at_ = barrier;
    fiber_->suspend();
  }
  if (cancelled_) throw Cancelled();
}

void Core::add_condition(const Completion& condition) {
  std::uint16_t& count = registers.payload_for(token_).conditions;
  if (count == kMaxConditionsPerBlock) {
    throw KernelError(ErrorCode::kInvalidProgram,
                      fmt::format("it sets over {} completion conditions; divide them among blocks",
                                  kMaxConditionsPerBlock));
  }
  const CompletionCodec& codec = run_->arch.completions;
  std::vector<std::byte>& entries = conditions_[parity(token_)];
  entries.resize((std::size_t{count} + 1) * codec.entry_bytes);
  codec.encode(condition, &entries[std::size_t{count} * codec.entry_bytes]);
  ++count;
}

void Core::defer_until_counter(std::uint32_t* counter, std::uint32_t expected) {
  add_condition({std::bit_cast<std::uintptr_t>(counter), expected, CompletionType::kCounter});
  count(PmuCounter::kCounterWaits);
}

void Core::defer_until_copied(const ElementCopy& copy) {
  // A failed run may have left any of them anywhere.
  if (std::exchange(transfers_run_, run_->number) != run_->number) {
    for (const auto& transfer : transfers_) transfer->is_over.initialize(1);
  }
  // They are tried in turn, so a long stream needs about as many as are ever in flight.
  if (next_transfer_ == transfers_.size()) next_transfer_ = 0;
  if (transfers_.empty() || AtomicAccess::load(transfers_[next_transfer_]->is_over) == 0) {
    transfers_.push_back(std::make_unique<Transfer>());
    std::swap(transfers_.back(), transfers_[next_transfer_]);
  }
  Transfer& transfer = *transfers_[next_transfer_++];
  transfer = {copy};
  add_condition({std::bit_cast<std::uintptr_t>(&transfer), 0, CompletionType::kCopyEvent});
  count(PmuCounter::kAsyncCopies);
  count(PmuCounter::kAsyncCopyBytes,
        (copy.end - copy.begin) * element_bytes(copy.to_layout->dtype));
}

void Core::note_overrun(std::uint64_t elapsed_ns) {
  if (error_) return;
  const auto seconds = [](std::uint64_t ns) { return static_cast<double>(ns) / 1e9; };
  error_ = Error{ErrorCode::kKernelTimeout,
                 fmt::format("it ran for {:.3g} s, past the kernel timeout of {:.3g} s; raise the "
                             "timeout or divide the work into blocks",
                             seconds(elapsed_ns), seconds(run_->kernel_timeout_ns))};
}

void Core::count(PmuCounter counter, std::uint64_t amount) {
  if (run_->has_pmu()) counts_[std::to_underlying(counter)] += amount;
}

void Core::store_counts(std::uint64_t now_ns) {
  constexpr std::uint64_t kSecondNs = 1'000'000'000;
  const std::uint64_t hz = run_->arch.counter_hz;
  const std::uint64_t ns = now_ns - start_ns_;
  count(PmuCounter::kTicks, ns / kSecondNs * hz + ns % kSecondNs * hz / kSecondNs);
  const TaskState& task = *registers.payload_for(token_).task;
  const std::uint32_t operands = task.record->predicate_operands();
  const std::span<const ArgRecord> args = task.frame->args_of(*task.record);
  for (const ArgRecord& arg : args.first(args.size() - operands)) {
    const LayoutRecord& view = task.frame->layouts[arg.layout()];
    const std::uint64_t bytes = std::uint64_t{view.elements} * element_bytes(view.layout.dtype);
    count(PmuCounter::kTensorArgs);
    if (view.contiguous == 0) count(PmuCounter::kStridedArgs);
    if (reads(arg.access())) count(PmuCounter::kViewBytesRead, bytes);
    if (writes(arg.access())) count(PmuCounter::kViewBytesWritten, bytes);
  }
  count(PmuCounter::kScalarArgs, task.record->scalar_count - operands);
  run_->arch.pmu.store(pmu_memory_, std::to_underlying(token_), std::exchange(counts_, {}));
}

void Core::record_event(std::uint64_t now_ns) {
  if (run_->has_pmu()) store_counts(now_ns);
  const Payload& payload = registers.payload_for(token_);
  Status recorded = or_out_of_memory([&] {
    run_->traces[static_cast<std::size_t>(id_)].push_back({payload.task->number, payload.block,
                                                           static_cast<Lane>(payload.lane), id_,
                                                           start_ns_, now_ns});
    return Status();
  });
  if (!recorded && !error_) error_ = std::move(recorded).error();
}

}  // namespace lockstep
