#include "props/run/lowering.h"

#include "props/program/signature.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

struct Uses {
  const Scope* home = nullptr;
  bool seen = false;
  bool is_made = false;
};

void note_uses(const Step& step, const Scope& scope, std::vector<Uses>& uses) {
  const auto of = [&](const View& view) -> Uses& { return uses[std::to_underlying(view.tensor)]; };
  const auto* kernel = std::get_if<KernelTask>(&step);
  const Signature* signature = kernel != nullptr ? signature_of(*kernel) : nullptr;
  const View* output = nullptr;
  if (signature != nullptr && !kernel->predicate && kernel->args.size() == signature->arg_count &&
      signature->accesses[signature->arg_count - 1] == Access::kWrite) {
    output = &kernel->args.back();
  }
  for_each_view(step, [&](const View& view) {
    if (&view != output) of(view).seen = true;
  });
  if (output != nullptr && !std::exchange(of(*output).seen, true)) {
    of(*output).is_made = output->ops.empty() && of(*output).home == &scope;
  }
  // A `no_dep` argument would wait for the task that made its tensor.
  if (const Task* task = step_as<Task>(step)) {
    for (const std::uint32_t arg : task->no_dep) of(task->args[arg]).is_made = false;
  }
}

void note_scope(const Body& body, const Scope& scope, std::vector<Uses>& uses) {
  for (const TensorIndex index : scope.tensors) {
    const Tensor& tensor = body.tensor(index);
    if (tensor.direction == Direction::kTemp &&
        std::holds_alternative<std::monostate>(tensor.contents)) {
      uses[std::to_underlying(index)].home = &scope;
    }
  }
  for (const Step& step : scope.steps) {
    if (const auto* inner = std::get_if<Scope>(&step)) {
      note_scope(body, *inner, uses);
    } else {
      note_uses(step, scope, uses);
    }
  }
}

void check_padding(const Signature& signature, const KernelContext& context) {
  const KernelCall& call = context.call();
  bool intact = call.args.size() == kMaxTaskTensors && call.scalars.size() == kMaxTaskScalars;
  for (std::size_t arg = signature.arg_count; intact && arg < kMaxTaskTensors; ++arg) {
    const std::size_t own = arg % signature.arg_count;
    const Access access = signature.accesses[own];
    intact = context.address(arg, access) == context.address(own, access) &&
             call.view(arg).layout == call.view(own).layout;
  }
  for (std::size_t at = signature.scalar_count; intact && at < kMaxTaskScalars; ++at) {
    intact = context.scalar<std::uint64_t>(at) == padding_scalar(at);
  }
  if (!intact) throw KernelError(ErrorCode::kKernelFailed, "its arguments did not all arrive");
}

}  // namespace

std::vector<bool> made_by_kernels(const Body& body, const Lowering& lowering) {
  if (!lowering.kernel_outputs) return {};
  std::vector<Uses> uses(body.params.size() + body.tensors.size());
  note_scope(body, body.root, uses);
  std::vector<bool> made(uses.size());
  for (std::size_t tensor = 0; tensor < uses.size(); ++tensor) made[tensor] = uses[tensor].is_made;
  return made;
}

std::string padded_name(std::string_view kernel) { return "padded " + std::string(kernel); }

void register_padded_kernels(KernelTable& kernels) {
  for (const Signature& signature : kSignatures) {
    const KernelSpec* plain = kernels.spec(kernels.find(signature.name));
    invariant(plain != nullptr, "the table has the built-in kernels");
    const auto function = [plain, &signature](const KernelContext& context) {
      check_padding(signature, context);
      const std::uint32_t times = signature.kernel == Kernel::kAwait ? kMaxConditionsPerBlock : 1;
      for (std::uint32_t time = 0; time < times; ++time) plain->function(context);
    };
    const Result<KernelId> added = kernels.add(
        {padded_name(signature.name), plain->core, function, std::nullopt, plain->waits_for_peers});
    invariant(added.has_value(), "the table has no padded kernels yet");
  }
}

}  // namespace lockstep::props
