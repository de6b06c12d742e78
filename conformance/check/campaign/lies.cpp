#include "conformance/check/campaign/lies.h"

#include <map>

#include "conformance/check/finding.h"

namespace lockstep::conformance {
namespace {

enum class Kind : std::uint8_t {
  kWritesOutside,
  kWritesInput,
  kSkipsAnElement,
  kReadsOutput,
  kReadsOutside,
  kBlocksShare,
};

struct Chance {
  Kind kind;
  std::uint32_t task;
  std::uint32_t arg;
  // In bytes from the view's first element: one of its elements, and a neighbour of that.
  std::int64_t inside;
  std::int64_t outside;
};

std::byte* first_of(const KernelContext& context, std::uint32_t arg) {
  return context.address(arg, context.call().args[arg].access());
}

// A bit for each kind of access that the task declares to that byte of the argument's buffer.
std::uint32_t accesses_to(const KernelContext& context, std::uint32_t arg, std::int64_t distance) {
  const KernelCall& call = context.call();
  std::uint32_t accesses = 0;
  for (std::uint32_t other = 0; other < call.args.size(); ++other) {
    if (context.buffers()[call.args[other].buffer] != context.buffers()[call.args[arg].buffer])
      continue;
    const Layout& layout = call.view(other).layout;
    const std::int64_t wanted = first_of(context, arg) - first_of(context, other) + distance;
    for (std::uint32_t position = 0; position < call.view(other).elements; ++position) {
      if (static_cast<std::int64_t>(layout.offset_of(position) * element_bytes(layout.dtype)) ==
          wanted)
        accesses |= 1U << std::to_underlying(call.args[other].access());
    }
  }
  return accesses;
}

void add_chances(std::uint32_t task, const KernelSpec& kernel, const KernelContext& context,
                 props::Choices& choices, std::map<Kind, std::vector<Chance>>& chances) {
  const KernelCall& call = context.call();
  const bool is_alone = call.blocks == 1 && std::has_single_bit(call.lane_mask);
  for (std::uint32_t arg = 0; arg < call.args.size(); ++arg) {
    const LayoutRecord& view = call.view(arg);
    if (view.elements == 0) continue;
    const std::int64_t width = element_bytes(view.layout.dtype);
    const auto inside =
        static_cast<std::int64_t>(view.layout.offset_of(choices.below(view.elements))) * width;
    const std::int64_t outside = inside + (choices.percent(50) ? width : -width);
    const auto add = [&](Kind kind) {
      chances[kind].push_back({kind, task, arg, inside, outside});
    };
    const bool has_neighbour = accesses_to(context, arg, outside) == 0;
    const std::uint32_t accesses = accesses_to(context, arg, inside);
    if (has_neighbour) add(Kind::kWritesOutside);
    // With several blocks, what the others compute would depend on the order too.
    if (accesses == 1U << std::to_underlying(Access::kRead) && is_alone) add(Kind::kWritesInput);
    // The copy engine writes after the kernel has returned.
    if (accesses != 1U << std::to_underlying(Access::kWrite) || kernel.name == "copy_async")
      continue;
    add(is_alone ? Kind::kSkipsAnElement : Kind::kBlocksShare);
    if (is_alone) add(Kind::kReadsOutput);
    if (is_alone && has_neighbour) add(Kind::kReadsOutside);
  }
}

void tell(const Chance& lie, const KernelSpec& kernel, const KernelContext& context) {
  std::byte* const element = first_of(context, lie.arg) + lie.inside;
  std::byte* const neighbour = first_of(context, lie.arg) + lie.outside;
  const std::size_t width = element_bytes(context.call().view(lie.arg).layout.dtype);
  const std::vector<std::byte> before(element, element + width);
  const auto flag_of = [](std::byte value) { return std::byte(value != std::byte{0} ? 0x80 : 0); };
  kernel.function(context);
  switch (lie.kind) {
    case Kind::kWritesOutside: *neighbour = std::byte{0}; break;
    case Kind::kWritesInput: *element ^= std::byte{1}; break;
    case Kind::kSkipsAnElement: copy_bytes(element, before); break;
    case Kind::kReadsOutput: *element ^= flag_of(before[width - 1] | before[0]); break;
    case Kind::kReadsOutside: *element ^= flag_of(neighbour[width - 1] | *neighbour); break;
    case Kind::kBlocksShare: std::fill_n(element, width, std::byte{0}); break;
  }
}

std::string_view code_of(Kind kind) {
  switch (kind) {
    case Kind::kWritesOutside: return codes::kStrayWrite;
    case Kind::kWritesInput: return name_of(ErrorCode::kWriteToInput);
    case Kind::kSkipsAnElement: return name_of(ErrorCode::kUnwrittenOutput);
    case Kind::kReadsOutput: return name_of(ErrorCode::kUninitializedRead);
    case Kind::kReadsOutside: return codes::kStrayRead;
    case Kind::kBlocksShare: break;
  }
  return codes::kBlockRace;
}

}  // namespace

std::optional<Lie> choose_lie(Worker& worker, const RunArgs& args, const Orchestrate& orchestrate,
                              RunOptions options, props::Choices& choices) {
  std::map<Kind, std::vector<Chance>> chances;
  options.trace = true;
  options.kernel_wrapper = [&](std::uint32_t task, const KernelSpec& kernel,
                               const KernelContext& context) {
    if (context.block_index() == 0) add_chances(task, kernel, context, choices, chances);
    kernel.function(context);
  };
  if (!worker.run(args, orchestrate, options) || chances.empty()) return std::nullopt;
  const Chance lie =
      choices.pick(std::next(chances.begin(), choices.below(chances.size()))->second);
  return Lie{code_of(lie.kind), number_in_image(lie.task, size32(worker.last_build()->image.tasks)),
             [lie](std::uint32_t task, const KernelSpec& kernel, const KernelContext& context) {
               task == lie.task ? tell(lie, kernel, context) : kernel.function(context);
             }};
}

}  // namespace lockstep::conformance
