#include "conformance/check/subject.h"

#include <fmt/core.h>

#include "runtime/base/checksum.h"
#include "runtime/base/random.h"
#include "runtime/device/bindings.h"

namespace lockstep::conformance {
namespace {

Status refuse_aliases(AliasFinder& finder, const RunArgs& args) {
  const std::optional<AliasFinder::Pair> pair = finder.find();
  if (!pair) return {};
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("{} and {} share memory that the run writes; pass the memory once and "
                          "take views of it",
                          in_quotes(args.tensors()[pair->first].name),
                          in_quotes(args.tensors()[pair->second].name)));
}

std::shared_ptr<const HostBuild> build_of(const std::shared_ptr<BuildLease>& lease) {
  return {lease, lease->get()};
}

}  // namespace

Status Subject::copy_arguments(const RunArgs& given) {
  AliasFinder on_host;
  AliasFinder on_device;
  for (std::uint32_t index = 0; index < given.tensors().size(); ++index) {
    RunTensor tensor = given.tensors()[index];
    const bool returned = is_returned(tensor.direction);
    if (const std::optional<DeviceAddress> address = std::exchange(tensor.resident, std::nullopt)) {
      const std::optional<Layout> layout = Layout::dense(tensor.dtype, tensor.shape);
      const std::uint64_t bytes =
          layout ? std::uint64_t{layout->elements()} * element_bytes(tensor.dtype) : 0;
      const bool staged = is_staged(tensor.direction);
      if (Status usable = worker_.device().resident().check_usable({*address, bytes}, staged);
          layout && !usable) {
        return fail(usable.error().code,
                    fmt::format("tensor {}: {}", in_quotes(tensor.name), usable.error().message));
      }
      on_device.add(index, std::to_underlying(*address), bytes, returned);
      const std::span<std::byte> contents = memory_.emplace_back(staged ? bytes : 0);
      if (!contents.empty()) LOCKSTEP_TRY(worker_.copy_from(contents, *address));
      tensor.source = contents;
      tensor.destination = memory_.emplace_back(returned ? bytes : 0);
    } else if (returned) {
      on_host.add(index, std::bit_cast<std::uintptr_t>(tensor.destination.data()),
                  tensor.destination.size(), true);
      tensor.destination = memory_.emplace_back(tensor.destination.size());
    }
    args_.add(std::move(tensor));
  }
  for (const Scalar value : given.scalars()) args_.scalar(value);
  if (options_.declarations == Declarations::kLoose) args_.assume_written();
  LOCKSTEP_TRY(refuse_aliases(on_host, given));
  return refuse_aliases(on_device, given);
}

Result<std::shared_ptr<const HostBuild>> Subject::build() {
  Result<BuildLease> lease = worker_.build(args_, orchestrate_);
  LOCKSTEP_TRY(lease);
  lease_ = std::make_shared<BuildLease>(std::move(*lease));
  return build_of(lease_);
}

std::shared_ptr<const HostBuild> Subject::streamed_graph() const {
  if (const HostBuild* streamed = worker_.last_build())
    return std::make_shared<HostBuild>(*streamed);
  return nullptr;
}

Result<std::shared_ptr<const HostBuild>> Subject::build_elsewhere(const Arch& arch, bool caches) {
  Worker other(arch);
  for (std::size_t position = 0; position < worker_.kernels().size(); ++position)
    LOCKSTEP_TRY(other.register_kernel(worker_.kernels().at(position)));
  if (!caches) other.limit_definition_cache(0);
  Result<BuildLease> lease = other.build(args_, orchestrate_);
  if (lease) return build_of(std::make_shared<BuildLease>(std::move(*lease)));
  if (!is_streamed() || lease.error().code != ErrorCode::kHostElementAccess)
    return std::unexpected(std::move(lease).error());

  // Its tasks depend on results, so they are known only by running it.
  RunOptions options = run_options(first_seed());
  options.aicpu_threads = std::min(options.aicpu_threads, arch.aicpu_threads);
  CheckOptions exact = options_;
  exact.declarations = Declarations::kExact;
  const Questions none;
  Watch watch(arch, exact, nullptr, none);
  if (options_.declarations == Declarations::kExact) options.kernel_wrapper = watch.wrapper();
  LOCKSTEP_TRY(other.run(args_, orchestrate_, options));
  return std::make_shared<HostBuild>(*other.last_build());
}

RunOptions Subject::run_options(std::uint64_t seed) const {
  RunOptions options = options_.run;
  options.seed = seed;
  options.threads = 0;
  options.poison = Random(seed).next();
  options.trace = is_streamed();
  return options;
}

Status Subject::run(std::uint64_t seed, KernelWrapper wrapper) {
  RunOptions options = run_options(seed);
  options.kernel_wrapper = std::move(wrapper);
  LOCKSTEP_TRY(is_streamed() ? worker_.run(args_, orchestrate_, options)
                             : worker_.run(args_, *lease_, options));
  return {};
}

std::pair<Status, Observations> Subject::watch(const FlatGraph* graph, const Questions& questions) {
  Watch watch(worker_.arch(), options_, graph, questions);
  Status status = run(first_seed(), watch.wrapper());
  return {std::move(status), watch.finish()};
}

std::uint64_t Subject::results_checksum() const {
  std::uint64_t sum = 0;
  for (const RunTensor& tensor : args_.tensors())
    sum = Random(sum ^ checksum(tensor.destination)).next();
  return sum;
}

}  // namespace lockstep::conformance
