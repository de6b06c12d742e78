#include "runtime/pto/settlement.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/scope_exit.h"
#include "runtime/pto/first_affected.h"

namespace lockstep::pto {
namespace {

// The same device, without the caller's instruments or faults.
RunOptions plain(const RunOptions& options) {
  return {.seed = options.seed,
          .threads = options.threads,
          .aicpu_threads = options.aicpu_threads,
          .kernel_timeout = options.kernel_timeout,
          .runtime = options.runtime,
          .rings = options.rings};
}

// What depends on the poison, as it ends a sentence; nothing if the trials agree. `base` succeeded.
std::optional<std::string> find_effect(const RunArgs& args, const Trial& base, const Trial& other,
                                       const Trial* again = nullptr) {
  if (!other.report) {
    const std::string& message = other.report.error().message;
    return fmt::format("whether the run fails ({})", message.substr(0, message.find('\n')));
  }
  if (const std::optional<Elements> elements = find_difference(args, base, other, again)) {
    return describe(*elements, args);
  }
  return std::nullopt;
}

// Races, unordered float sums and clocks make runs differ too, so the poison is blamed only for
// what a seeded schedule otherwise repeats.
Status find_dependence(Executable& executable, RunOptions options, std::uint64_t buffers,
                       const Poisoning& poisoning) {
  options.seed = options.seed.value_or(1);
  options.threads = 0;
  const RunArgs& args = executable.callers();
  const Trial base = Trial::run(executable, {}, options);
  LOCKSTEP_TRY(base.report);
  const Trial again = Trial::run(executable, {}, options);
  LOCKSTEP_TRY(again.report);
  const auto effect_below = [&](std::uint64_t buffer) {
    return find_effect(args, base, Trial::run(executable, poisoning.below(buffer), options),
                       &again);
  };
  std::optional<std::string> effect = effect_below(kAllStrong.strong_below);
  if (!effect) return {};

  // Poisoning the buffers below `harmless` has no effect, and those below `harmful` has.
  std::uint64_t harmless = 0;
  std::uint64_t harmful = std::max(buffers, executable.observed().buffers);
  while (harmful - harmless > 1) {
    // An OUT tensor is the likelier cause, and they are few.
    const std::uint64_t arguments = args.tensors().size();
    const std::uint64_t middle = harmless < arguments && arguments < harmful
                                     ? arguments
                                     : harmless + (harmful - harmless) / 2;
    if (std::optional<std::string> found = effect_below(middle)) {
      effect = std::move(found);
      harmful = middle;
    } else {
      harmless = middle;
    }
  }

  const std::string reader = find_first_affected(executable, poisoning.below(harmless), options);
  const Observations& observed = executable.observed();
  const std::string name = in_quotes(observed.watched_name);
  return fail(
      ErrorCode::kUninitializedRead,
      fmt::format(
          "{} reads elements of {} that nothing has written, and they decide {}. {}",
          reader.empty() ? "something that is not given it as a tensor" : reader, name, *effect,
          observed.watched_is_output
              ? fmt::format("An OUT tensor is not copied to the device: declare {} INOUT to "
                            "start from the caller's values, or write the elements first",
                            name)
              : "A temporary starts undefined: write the elements first"));
}

bool seems_partly_unwritten(const RunArgs& args, const Trial& mild, const Trial& strong) {
  for (std::size_t argument = 0; argument < mild.tensors.size(); ++argument) {
    const RunTensor& tensor = args.tensors()[argument];
    if (tensor.direction != Direction::kOut) continue;
    for (std::size_t at = 0; at < tensor.destination.size() / element_bytes(tensor.dtype); ++at) {
      if (mild.kept_poison(tensor, argument, at) && strong.kept_poison(tensor, argument, at))
        return true;
    }
  }
  return false;
}

// `strong` is null if nothing was undefined.
std::vector<Elements> copy_back(const RunArgs& args, const Trial& mild, const Trial* strong) {
  std::vector<Elements> unwritten;
  for (std::size_t argument = 0; argument < mild.tensors.size(); ++argument) {
    const RunTensor& tensor = args.tensors()[argument];
    if (tensor.direction != Direction::kOut) {
      copy_bytes(tensor.destination.data(), mild.tensors[argument]);
      continue;
    }
    const std::size_t width = element_bytes(tensor.dtype);
    Elements kept{argument};
    for (std::uint32_t at = 0; at < tensor.destination.size() / width; ++at) {
      if (mild.kept_poison(tensor, argument, at) && strong->kept_poison(tensor, argument, at)) {
        kept.add(at);
      } else {
        std::memcpy(&tensor.destination[at * width], mild.element(argument, tensor.dtype, at),
                    width);
      }
    }
    if (kept.count != 0) unwritten.push_back(kept);
  }
  return unwritten;
}

}  // namespace

Result<Settlement> run_and_settle(Executable& executable, const RunOptions& options,
                                  const Execute& first) {
  const RunArgs& args = executable.callers();
  Trial mild = Trial::run(executable, {}, options, first);
  LOCKSTEP_TRY(mild.report);
  Settlement settlement{.observed = executable.observed()};

  std::optional<Trial> strong;
  if (settlement.observed.has_undefined_temporary ||
      std::ranges::count(args.tensors(), Direction::kOut, &RunTensor::direction) != 0) {
    Monitor* monitor = executable.kernels().monitor();
    const abi::LogLevel logged = std::exchange(executable.least_logged, abi::LogLevel::kNothing);
    if (monitor != nullptr) monitor->probing = true;
    const ScopeExit restore([&] {
      executable.least_logged = logged;
      if (monitor != nullptr) monitor->probing = false;
    });
    const auto run_under = [&](const Poisoning& poisoning) -> Result<Trial> {
      Trial trial = Trial::run(executable, poisoning, plain(options));
      if (find_effect(args, mild, trial)) {
        LOCKSTEP_TRY(
            find_dependence(executable, plain(options), settlement.observed.buffers, poisoning));
      }
      return trial;
    };
    Result<Trial> second = run_under(kAllStrong);
    LOCKSTEP_TRY(second);
    LOCKSTEP_TRY(second->report);
    strong = *std::move(second);
    if (seems_partly_unwritten(args, mild, *strong)) {
      LOCKSTEP_TRY(run_under({.strong_below = kAllStrong.strong_below, .is_scrambled = true}));
    }
    for (const Contrary& contrary : settlement.observed.contraries) {
      LOCKSTEP_TRY(run_under({.strong_below = kAllStrong.strong_below, .contrary = &contrary}));
    }
  }
  settlement.unwritten = copy_back(args, mild, strong ? &*strong : nullptr);
  settlement.report = std::move(*mild.report);
  return settlement;
}

}  // namespace lockstep::pto
