// Does the job of the step that its scalars point to. It is built for each type of core, with and
// without LOCKSTEP_WAITS; only with it does the object refer to pipes or to sleeping.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "fuzz/sources/modules/descriptors.h"
#include "intrinsic.h"
#include "pipe_sync.h"
#include "pto_async_kernel_api.h"

extern "C" std::uint32_t pto_sim_get_subblock_id();
extern "C" void* pto_sim_get_pipe_shared_state(std::uint64_t key, std::size_t bytes);

namespace lockstep::fuzz::sources {
namespace {

void insist(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

class Invocation {
 public:
  explicit Invocation(std::int64_t* args)
      : args_(args),
        scalars_(std::find(args, args + SPMD_LOCAL_CONTEXT_INDEX, kMark)),
        step_(*from_u64<const ScriptStep*>(scalars_[kStepSlot])),
        block_(get_block_idx(args)),
        lane_(LOCKSTEP_IS_CUBE ? 0 : 1 + get_sub_block_id(args)) {}

  void run() const {
    check_what_it_is_given();
    talk_through_pipes();
    if (step_.job <= Job::kCopy) return compute();
    AsyncCtx context = get_async_ctx(args_);
    insist(async_ctx_is_deferred(context), "a task may defer its completion");
    if (step_.job >= Job::kThrow) return fail(context);
    std::uint32_t* counter = tensor(0).data_as<std::uint32_t>() + step_.counter;
    if (step_.job == Job::kAwait) {
      save_expected_notification_counter(context, counter, step_.amount);
    } else if (step_.job == Job::kRaise) {
      using enum pto::comm::NotifyOp;
      send_notification(counter, static_cast<std::int32_t>(step_.amount),
                        step_.salt % 2 == 0 ? AtomicAdd : Set);
    } else {
      send_notification(counter, 1, pto::comm::NotifyOp::AtomicAdd);
      wait_until([&] { return std::atomic_ref(*counter) == step_.blocks; });
    }
    pipe_sync();
  }

 private:
  [[nodiscard]] const ChipTensor& tensor(std::size_t arg) const {
    return *from_u64<const ChipTensor*>(args_[arg]);
  }

  void check_what_it_is_given() const {
    insist(std::cmp_equal(scalars_ - args_, step_.arguments.size()), "scalars follow the tensors");
    insist(std::cmp_equal(get_block_num(args_), step_.blocks), "it is told the number of blocks");
    insist(pto_sim_get_subblock_id() == (lane_ == 2 ? 1 : 0), "pto-isa is told the lane");
    insist(get_sys_cnt() != 0, "the counter runs");
    std::uint64_t digest = 0;
    for (std::size_t arg = 0; arg < step_.arguments.size(); ++arg) {
      digest = fingerprint(digest, tensor(arg));
    }
    insist(digest == to_u64(scalars_[kFingerprintSlot]), "it sees the descriptors as passed");
  }

  template <class Holds>
  static void wait_until([[maybe_unused]] const Holds& holds) {
#if LOCKSTEP_WAITS
    for (int naps = 0; !holds(); ++naps) {
      insist(naps < 100'000, "its peers get to run");
      usleep(20);
    }
#endif
  }

  // The matrix lane sends each vector lane a word, which is gone from the pipe once it is taken.
  void talk_through_pipes() const {
#if LOCKSTEP_WAITS
    if (step_.kernels[0] == kAbsent) return;
    const std::uint64_t word = fold(step_.salt, block_) | 1;
    for (const std::uint32_t lane : lanes_of(step_)) {
      if (lane == 0 || (lane_ != 0 && lane_ != lane)) continue;
      const std::atomic_ref pipe(*static_cast<std::uint64_t*>(
          pto_sim_get_pipe_shared_state(lane, 8 + step_.salt % 2 * 64)));
      if (lane_ == 0) {
        insist(pipe.exchange(word) == 0, "a pipe is empty, and no other block's");
      } else {
        wait_until([&] { return pipe != 0; });
        insist(pipe.exchange(0) == word, "a pipe joins the lanes of one block");
      }
    }
#endif
  }

  void fail(AsyncCtx& context) const {
    if (block_ + 1 != step_.blocks || lane_ != lanes_of(step_).back()) return;
    auto& performance = *from_u64<Performance*>(scalars_[kPerformanceSlot]);
    if (step_.job <= Job::kThrowOther) performance.before_throwing();
    if (step_.job == Job::kThrow) throw std::runtime_error("as the script says");
    if (step_.job == Job::kThrowOther) throw step_.job;
    CompletionToken token{to_u64(&step_.counter), 0, COMPLETION_ENGINE_SDMA,
                          COMPLETION_TYPE_COUNTER, 0};
    if (step_.job == Job::kAwaitTooMuch) {
      while (register_completion_condition(context, token)) continue;
      return;
    }
    if (step_.salt % 3 == 0) ++token.completion_type;
    if (step_.salt % 3 == 1) ++token.addr;
    if (step_.salt % 3 == 2) token.addr = 0;
    register_completion_condition(context, token);
  }

  [[nodiscard]] std::vector<std::uint8_t> read_all() const {
    std::vector<std::uint8_t> bytes;
    for (std::size_t arg = 0; arg < step_.arguments.size(); ++arg) {
      if (step_.arguments[arg].use != Use::kRead) continue;
      for (std::uint64_t position = 0; position < tensor(arg).numel(); ++position) {
        const std::uint8_t* element = element_at(tensor(arg), position);
        bytes.insert(bytes.end(), element, element + get_element_size(tensor(arg).dtype));
      }
    }
    if (step_.addressed) bytes.push_back(*from_u64<const std::uint8_t*>(scalars_[kAddressSlot]));
    return bytes;
  }

  void compute() const {
    const std::vector<std::uint8_t> read = read_all();
    const std::uint32_t scalars =
        kFixedSlots + step_.padding + (step_.call_scalar != CallScalar::kNone ? 1 : 0);
    std::uint64_t digest = fold(step_.salt, signature(block_, step_.blocks, lane_));
    for (std::uint32_t slot = kGottenSlot; slot < scalars; ++slot) {
      digest = fold(digest, scalars_[slot]);
    }
    for (const std::uint8_t byte : read) digest = fold(digest, byte);

    const std::vector<std::uint32_t> lanes = lanes_of(step_);
    const std::size_t first =
        block_ * lanes.size() + (std::ranges::find(lanes, lane_) - lanes.begin());
    for (std::size_t arg = 0; arg < step_.arguments.size(); ++arg) {
      const Use use = step_.arguments[arg].use;
      if (use < Use::kWrite) continue;
      const std::size_t width = get_element_size(tensor(arg).dtype);
      for (std::size_t at = first; at < tensor(arg).numel(); at += step_.blocks * lanes.size()) {
        std::uint8_t* element = element_at(tensor(arg), at);
        std::uint64_t value = fold(fold(digest, arg), at);
        for (std::size_t byte = 0; use == Use::kUpdate && byte < width; ++byte) {
          value = fold(value, element[byte]);
        }
        std::memcpy(element, &value, width);
        for (std::size_t byte = 0; step_.job == Job::kCopy && !read.empty() && byte < width;
             ++byte) {
          element[byte] = read[(at * width + byte) % read.size()];
        }
      }
    }
  }

  std::int64_t* args_;
  const std::int64_t* scalars_;
  const ScriptStep& step_;
  std::uint32_t block_;
  std::uint32_t lane_;
};

}  // namespace
}  // namespace lockstep::fuzz::sources

extern "C" [[gnu::visibility("default")]] void kernel_entry(std::int64_t* args) {
  lockstep::fuzz::sources::Invocation(args).run();
}
